package judge

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// ledger keeps what the two sides call the same things. "Want" is the application's side, "got" the environment's.
type ledger struct {
	given    map[string]bool // values that nothing generated: the starting state's, and those that the client sent
	moments  map[int64]bool  // the times among them, however they are spelled
	startIDs map[string]bool
	drifting map[string]bool // members whose numbers change by themselves
	standIns []string        // the application's side has these in place of secrets

	types    []model.TypeInfo
	made     map[string][]*serial // integer ids that the environment's writes gave out
	serials  map[string][]*serial // by the application's id
	texts    map[string]string    // other generated values, from want to got
	taken    map[string]bool      // the got side of those that are ids
	starting map[string][]string  // the long keys of texts by their beginnings, longest first
	mapped   int
}

// serial is an integer id. It means something only for its type, as other types count too.
type serial struct {
	want, got string // want is empty until an answer shows it
	field     string
	of        *model.TypeInfo
}

func emptyLedger() *ledger {
	return &ledger{
		given: map[string]bool{}, moments: map[int64]bool{}, startIDs: map[string]bool{},
		made: map[string][]*serial{}, serials: map[string][]*serial{}, starting: map[string][]string{},
		texts: map[string]string{}, taken: map[string]bool{},
	}
}

// unpaired returns a ledger that knows what was given, and of no generated value.
func (l *ledger) unpaired() *ledger {
	next := emptyLedger()
	next.given, next.moments, next.startIDs, next.drifting, next.types = l.given, l.moments, l.startIDs,
		l.drifting, l.types
	return next
}

func newLedger(r *replica.Replica, start *interp.World, origin string) *ledger {
	l := emptyLedger()
	if origin != r.Manifest.Origin {
		l.pairText(origin, r.Manifest.Origin)
	}
	if r.Model == nil {
		for _, tool := range r.Manifest.Tools {
			for _, exchange := range r.Exchanges(tool) {
				eachScalar(exchange.Response.JSON, "", func(_, text string) { l.give(text) })
			}
		}
		return l
	}
	l.types = r.Model.Summary.Types
	entities, documents := r.Model.Contents(start)
	for _, entity := range entities {
		eachScalar(entity.Fields, "", func(field, text string) {
			l.give(text)
			l.startIDs[text] = l.startIDs[text] || isIDField(field)
		})
		l.startIDs[entity.ID] = true
	}
	for _, document := range documents {
		eachScalar(document.Value, "", func(_, text string) { l.give(text) })
	}
	return l
}

func eachScalar(v *jsontree.Value, field string, visit func(field, text string)) {
	if v.IsScalar() {
		visit(field, v.Text())
	}
	for i, item := range v.Items() {
		if v.Kind() == jsontree.Object {
			field = v.Names()[i]
		}
		eachScalar(item, field, visit)
	}
}

func (l *ledger) give(text string) {
	l.given[text] = true
	if at, ok := readClock(text); ok {
		l.moments[at.UnixMilli()] = true
	}
}

// forgetSince drops the starting state's times that the compared recording's own clock gave. There are
// such when a model is compared with the recording that it was learned from.
func (l *ledger) forgetSince(first, last time.Time) {
	for text := range l.given {
		if at, ok := readClock(text); ok && !first.IsZero() && at.After(first) && !at.After(last) {
			delete(l.given, text)
			delete(l.moments, at.UnixMilli())
		}
	}
}

// noteChanges remembers the integer ids of the entities that a write made.
func (l *ledger) noteChanges(changes []interp.Change) {
	for _, change := range changes {
		i := slices.IndexFunc(l.types, func(t model.TypeInfo) bool { return t.CollectionTemplate == change.Type })
		if change.Before != nil || i < 0 {
			continue
		}
		of := &l.types[i]
		for field, value := range change.After.Members() {
			refers := slices.ContainsFunc(of.Relations, func(r model.RelationInfo) bool { return r.Field == field })
			if isInteger(value.Text()) &&
				(field == of.IDField || isIDField(field) && !refers && len(words.Split(field)) == 1) {
				l.made[value.Text()] = append(l.made[value.Text()], &serial{got: value.Text(), field: field, of: of})
			}
		}
	}
}

// pairSerial matches an id of the application to one that the environment gave out and no answer has shown yet.
func (l *ledger) pairSerial(want, got, field string) {
	for _, s := range slices.Backward(l.made[got]) {
		if s.want == "" && (s.field == field || isIDField(field) && l.about(s, field)) {
			s.want, l.serials[want] = want, append(l.serials[want], s)
			if want != got {
				l.mapped++
			}
			return
		}
	}
}

// shortestWithin is the length from which a generated value is also replaced within longer texts.
const shortestWithin = 8

func (l *ledger) pairText(want, got string) {
	if _, known := l.texts[want]; !known && len(want) >= shortestWithin {
		alike := append(l.starting[want[:shortestWithin]], want)
		slices.SortStableFunc(alike, func(a, b string) int { return len(b) - len(a) })
		l.starting[want[:shortestWithin]] = alike
	}
	l.texts[want] = got
}

// about reports whether a name, of a field or a route, speaks of a serial's type.
func (l *ledger) about(s *serial, name string) bool {
	own := words.Stems(s.of.Name)
	if len(own) > 0 && slices.ContainsFunc(words.Stems(name),
		func(word string) bool { return words.Akin(word, own[len(own)-1]) }) {
		return true
	}
	return slices.ContainsFunc(l.types, func(t model.TypeInfo) bool {
		return slices.ContainsFunc(t.Relations, func(r model.RelationInfo) bool {
			return r.To == s.of.Name && words.Affinity(r.Field, name) > 0.8
		})
	})
}

// serialFor returns the environment's id for an integer,
// which stands under a field or route word and in a wider context.
func (l *ledger) serialFor(text, field, context string, isID bool) string {
	candidates := l.serials[text]
	bare := field == "" || len(words.Split(field)) == 1 && isIDField(field)
	for _, s := range slices.Backward(candidates) {
		if l.about(s, field) || bare && l.about(s, context) {
			return s.got
		}
	}
	if len(candidates) == 1 && isID && !l.startIDs[text] {
		return candidates[0].got
	}
	return text
}

// replace puts the environment's generated values in place of the application's, anywhere in a text.
func (l *ledger) replace(text string) string {
	if got, paired := l.texts[text]; paired {
		return got
	}
	var replaced strings.Builder
	from := 0
	for at := 0; at+shortestWithin <= len(text); at++ {
		alike := l.starting[text[at:at+shortestWithin]]
		if i := slices.IndexFunc(alike, func(want string) bool { return strings.HasPrefix(text[at:], want) }); i >= 0 {
			replaced.WriteString(text[from:at] + l.texts[alike[i]])
			from = at + len(alike[i])
			at = from - 1
		}
	}
	return replaced.String() + text[from:]
}

// translate returns a recorded call as the same client would have made it to the environment.
func (l *ledger) translate(recorded *manifest.Call) *manifest.Call {
	call := *recorded
	call.Path, call.Query, call.Document = slices.Clone(call.Path), slices.Clone(call.Query), l.replace(call.Document)
	segments := strings.Split(strings.TrimPrefix(call.Tool.PathTemplate, "/"), "/")
	for i, p := range call.Tool.Params {
		collection := ""
		if p.Index > 0 && p.Index <= len(segments) {
			collection = segments[p.Index-1]
		}
		call.Path[i] = l.translateText(call.Path[i], collection, call.Tool.Name, true)
	}
	for i, q := range call.Query {
		call.Query[i].Value = l.translateText(q.Value, q.Name, call.Tool.Name, isIDField(q.Name))
	}
	call.Body = l.translateValue(call.Body, "", call.Tool.Name)
	return &call
}

func (l *ledger) translateValue(v *jsontree.Value, field, context string) *jsontree.Value {
	switch v.Kind() {
	case jsontree.String:
		return jsontree.NewString(l.translateText(v.Text(), field, context, isIDField(field)))
	case jsontree.Number:
		if number, err := jsontree.Parse([]byte(l.translateText(v.Text(), field, context, field == "" ||
			isIDField(field)))); err == nil {
			return number
		}
	case jsontree.Array:
		items := make([]*jsontree.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = l.translateValue(item, field, context)
		}
		return jsontree.NewArray(items...)
	case jsontree.Object:
		object := jsontree.NewObject()
		for name, member := range v.Members() {
			inner := name
			if operators.Has(name) {
				inner = field
			}
			object = object.With(l.translateName(name, field), l.translateValue(member, inner, field+" "+context))
		}
		return object
	}
	return v
}

// operators stand between a field and its value in filter objects.
var operators = words.NewSet("eq ne neq in nin any all not equal equals equalTo")

func (l *ledger) translateName(name, field string) string {
	if isInteger(name) {
		return l.serialFor(name, field, "", true)
	}
	return l.replace(name)
}

func (l *ledger) translateText(text, field, context string, isID bool) string {
	if got, paired := l.texts[text]; paired {
		return got
	}
	l.give(text)
	if isInteger(text) {
		return l.serialFor(text, field, context, isID)
	}
	// In "task_id = 7" or "tasks/7" the word before a number says what it counts.
	parts, before := pieces.FindAllString(l.replace(text), -1), ""
	for i, part := range parts {
		switch got, paired := l.texts[part]; {
		case paired:
			parts[i] = got
		case isInteger(part):
			parts[i] = l.serialFor(part, cmp.Or(before, field), context, isID || isIDField(before))
		case part == "id" && before != "":
			before += "_id"
		case len(part) > 1 && !operators.Has(part):
			before = part
			l.give(part)
		}
	}
	return strings.Join(parts, "")
}

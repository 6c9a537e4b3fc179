package capture

import (
	"errors"
	"io"
	"path"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// mostNesting is how many layers of JSON inside a string are read as JSON. Deeper ones are read as text.
const mostNesting = 4

// place is what the surroundings of a value say about it.
type place struct {
	name   string // what the value is: its member's name, or what a pair, a parent or GraphQL calls it
	member string // the nearest member's own name
	owner  string // the id of the nearest object that has one, or else the request's path

	loose     bool // the name is only a hint, so the value must look the part
	asked     bool // under a name to redact
	kept      bool // under a name to keep
	paging    bool // under a name for a position in a list
	outermost bool // a member of the body itself
	inQuery   bool
	holdsJSON bool // a string whose content is walked next
	depth     int
	nesting   int               // how many strings it is inside
	bound     map[string]string // the arguments that the GraphQL variables here are bound to
}

// rootOf is the place of a record's bodies, which the last word of its path names, as in /api-keys/7.
func rootOf(r *Record) place {
	at := place{owner: r.Path, loose: true}
	for segment := range strings.SplitSeq(strings.TrimSuffix(r.Path, path.Ext(r.Path)), "/") {
		if segment != "" && !strings.ContainsAny(segment, "0123456789") {
			at.name = segment
		}
	}
	return at
}

func (at place) unnamed() place {
	at.name, at.member = "", ""
	return at
}

// hides reports whether even a common word is a secret in this place.
func (s *secrets) hides(at place) bool {
	return at.asked || s.kind(at.name) >= tokenName || s.secrecy(at.name) > notSecret
}

// below returns the place of a member.
func (s *secrets) below(at place, name string) place {
	if at.asked {
		return at
	}
	child := at
	child.name, child.member, child.loose, child.bound = name, name, false, nil
	child.asked, child.kept = s.asked.has(name), s.kept.has(name) || at.kept
	child.paging = s.secrecy(name) == position || at.paging && s.secrecy(name) == faintlySecret
	child.outermost, child.depth = at.depth == 0, at.depth+1
	if argument := at.bound[name]; argument != "" {
		return s.called(child, argument, false)
	}
	if parent := s.secrecy(at.name); parent > notSecret && s.secrecy(name) == notSecret && !child.asked {
		if isPairValue(name) || parent == passwordSecret && passwordParts[nameKey(name)] {
			child.name, child.loose = at.name, at.loose || parent != passwordSecret
		} else if secretParts[nameKey(name)] {
			child.name, child.loose = at.name, true
		}
	}
	return child
}

// called gives a place the name that something beside it states, if that name matters.
func (s *secrets) called(at place, name string, loose bool) place {
	if at.asked || name == "" || len(name) > 80 {
		return at
	}
	at.asked, at.kept = s.asked.has(name), s.kept.has(name) || at.kept
	at.paging = at.paging || s.secrecy(name) == position
	if s.hides(place{name: name, asked: at.asked}) {
		at.name, at.loose, at.outermost = name, loose, false
	}
	return at
}

var (
	pairNames     = seq.Words("name key field fieldname id label title type path property attribute param variable")
	pairValues    = seq.Words("value values val stringvalue string_value")
	passwordParts = seq.Words("first second new old current confirm plain plaintext raw")
	secretParts   = seq.Words("key hash sha1 plain plaintext raw")
	ownerNames    = seq.Words("id _id uuid uid guid")
)

func isPairValue(name string) bool { return pairValues[strings.ToLower(name)] }

type scalarChange = func(at place, v *jsontree.Value) *jsontree.Value

// mapScalars applies change to each string and number, those of JSON and GraphQL inside strings included. Finding
// secrets and replacing them share it, so that the two agree on what a value is called.
func (s *secrets) mapScalars(v *jsontree.Value, at place, change scalarChange) *jsontree.Value {
	switch v.Kind() {
	case jsontree.Number:
		return change(at, v)
	case jsontree.String:
		return s.mapString(v, at, change)
	case jsontree.Object:
		return s.mapMembers(v, at, change)
	}
	return jsontree.MapItems(v, func(_ int, item *jsontree.Value) *jsontree.Value {
		if item.Kind() != jsontree.Array || item.Len() != 2 || item.Index(0).Kind() != jsontree.String {
			return s.mapScalars(item, at, change)
		}
		places := []place{at, s.called(at, item.Index(0).Text(), true)} // a pair as [name, value]
		return jsontree.MapItems(item, func(i int, part *jsontree.Value) *jsontree.Value {
			return s.mapScalars(part, places[i], change)
		})
	})
}

func (s *secrets) mapString(v *jsontree.Value, at place, change scalarChange) *jsontree.Value {
	whole, inside := at, at
	inside.nesting++
	var values []*jsontree.Value
	if text := strings.TrimSpace(v.Text()); at.nesting < mostNesting && !at.asked && text != "" &&
		(text[0] == '{' || text[0] == '[') {
		_, values = looseJSON(text)
	}
	whole.holdsJSON = values != nil
	if changed := change(whole, v); changed != v || values == nil {
		return changed
	}
	text := mapValues(v.Text(), "", values, func(v *jsontree.Value) *jsontree.Value {
		return s.mapScalars(v, inside, change)
	})
	if text == v.Text() {
		return v
	}
	return jsontree.NewString(text)
}

func (s *secrets) mapMembers(v *jsontree.Value, at place, change scalarChange) *jsontree.Value {
	var labels []string
	for name, item := range v.Members() {
		if lower := strings.ToLower(name); ownerNames[lower] && item.IsScalar() {
			at.owner = item.Text()
		}
		if item.Kind() == jsontree.String && len(labels) < len(pairNames) && pairNames[s.kept.key(name)] {
			labels = append(labels, item.Text())
		}
	}
	bound, literals := s.graphQLArguments(v.Get("query").Text())
	for _, literal := range literals { // only seen here; they are replaced as text
		inside := s.below(at.unnamed(), literal.name)
		inside.nesting, inside.outermost = at.nesting+1, false
		if change(inside, jsontree.NewString(literal.value)); s.hides(inside) {
			s.contexts = append(s.contexts, literal.textContext)
		}
	}
	return jsontree.MapItems(v, func(i int, item *jsontree.Value) *jsontree.Value {
		name := v.Names()[i]
		child := s.below(at, name)
		if name == "variables" {
			child.bound = bound
		} else if isPairValue(name) {
			for _, label := range labels {
				child = s.called(child, label, strings.Contains(label, " ")) // "Reset password" may be any setting
			}
		}
		if len(name) >= shortestForm && !at.asked {
			change(at.unnamed(), jsontree.NewString(name)) // a map may be keyed by tokens
		}
		return s.mapScalars(item, child, change)
	})
}

// looseJSON reads what a server would take for JSON, though a name repeats, text is not Unicode, or several values
// follow each other. It returns no values for anything else.
func looseJSON(text string) (guard string, values []*jsontree.Value) {
	data := []byte(text)
	if !opensJSON(data) || mostValues(data) > limits.RecordedBodyValues {
		return "", nil
	}
	guard = string(guardOf(data))
	decoder := jsontext.NewDecoder(strings.NewReader(text[len(guard):]),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		v, err := jsontree.Decode(decoder)
		if errors.Is(err, io.EOF) {
			return guard, values
		} else if err != nil {
			return "", nil
		}
		values = append(values, v)
	}
}

// mapJSON applies change to the values of loose JSON. Other text, and JSON that does not change, stay as they are.
func mapJSON(text string, change func(*jsontree.Value) *jsontree.Value) string {
	guard, values := looseJSON(text)
	return mapValues(text, guard, values, change)
}

func mapValues(text, guard string, values []*jsontree.Value, change func(*jsontree.Value) *jsontree.Value) string {
	all := jsontree.NewArray(values...)
	changed := jsontree.MapItems(all, func(_ int, v *jsontree.Value) *jsontree.Value { return change(v) })
	if changed == all {
		return text
	}
	lines := make([]string, changed.Len())
	for i, v := range changed.Items() {
		lines[i] = v.String()
	}
	return guard + strings.Join(lines, "\n") + text[len(strings.TrimRight(text, " \t\r\n")):]
}

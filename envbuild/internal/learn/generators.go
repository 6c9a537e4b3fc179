package learn

import (
	"regexp"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// sequence proposes a counter, over the whole table or within each parent.
func (s *synth) sequence(examples []example) expr {
	col := s.column
	if !s.creating || !every(wants(examples), func(v *value) bool { _, ok := interp.Integer(v); return ok && !isTime(v) }) {
		return nil
	}
	if col == nil {
		return s.nestedID(examples)
	}
	if col.Ref != nil {
		return nil
	}
	scopes := append([]*column{nil}, keep(col.kind.stored(), func(c *column) bool { return c.target != nil && !c.Ref.Many })...)
	if !col.isUnique() {
		scopes = append(scopes[1:], nil)
	}
	isID := col == col.kind.key || idLike(col.Name) && col.isUnique() && len(col.series) > 1
	for _, strict := range []bool{true, false} {
		if shared := s.sharedSequence(examples); !strict && shared != nil {
			return shared
		}
		for _, within := range scopes {
			next := model.Next{Table: col.kind.table.Name, Column: col.Name, Floors: map[string]int64{}, Reuses: col == col.kind.key &&
				some(s.kinds, (*kind).reusesKeys)}
			if within != nil {
				next.Within = within.Name
			}
			if !s.counts(next, examples, strict) || !isID && (!strict || len(distinct(wants(examples))) < 2 && !counterWords.In(col.label())) {
				continue
			}
			return spelledLike(examples[0].want, next)
		}
	}
	return nil
}

// reusesKeys reports whether a deleted entity's number was given to a new one. An application does so for all its kinds or none.
func (k *kind) reusesKeys() bool {
	return k.key.isInteger() && some(k.entities, func(e *entity) bool {
		return e.born != nil && some(k.key.holding(e.key.Text()), func(other *entity) bool {
			return other != e && some(other.deaths, func(death *call) bool { return death.holdsIn(e.born.epoch) })
		})
	})
}

// sharedSequence proposes one counter for this kind and another whose keys interleave with its own and never meet them.
func (s *synth) sharedSequence(examples []example) expr {
	k := s.column.kind
	for _, other := range s.kinds {
		if s.column != k.key || other == k || !other.key.isInteger() || other.surrogate() ||
			some(other.key.values(), func(v *value) bool { return k.key.holding(v.Text()) != nil }) {
			continue
		}
		if next := (model.Next{Table: k.table.Name, Column: k.key.Name, SharedWith: other.table.Name}); every(examples, func(x example) bool {
			return withRow(x.env, x.env.Row).Eval(next).Text() == x.want.Text()
		}) {
			return spelledLike(examples[0].want, next)
		}
	}
	return nil
}

func spelledLike(sample *value, number expr) expr {
	if sample.Kind() == jsontree.String {
		return model.Apply{Func: "text", Of: number}
	}
	return number
}

// counts reports whether the examples follow the sequence, exactly or, if not strict, with gaps, which it notes as floors.
func (s *synth) counts(next model.Next, examples []example, strict bool) bool {
	issued := map[string]int64{}
	for _, x := range examples {
		scope := x.env.Row.Values[next.Within].Text()
		want, _ := interp.Integer(x.want)
		held, _ := withRow(x.env, x.env.Row).Eval(next).Int()
		if strict && want != held && want != max(held, issued[scope]+1) {
			return false
		}
		if issued[scope] == 0 && want > held {
			next.Floors[scope] = want - 1
		}
		issued[scope] = want
	}
	return true
}

// findTickets returns the ids that answers to several different writes count up together, such as job numbers, with their first values.
func (l *learner) findTickets() map[string]int64 {
	type issue struct {
		call *call
		name string
		n    int64
	}
	var issues []issue
	for _, c := range l.writesBetween(0, len(l.writes)-1) {
		for name, v := range c.body.Members() {
			if n, isInteger := interp.Integer(v); isInteger && idLike(name) && c.item == nil {
				issues = append(issues, issue{c, name, n})
			}
		}
	}
	tickets := map[string]int64{}
	for _, run := range groupBy(issues, func(i issue) string { return i.name }) {
		if len(unique(each(run, func(i issue) *endpoint { return i.call.endpoint }))) > 2 && last(run).n-run[0].n == int64(len(run)-1) {
			tickets[run[0].name] = run[0].n
		}
	}
	return tickets
}

// nestedID numbers the objects within a value, which no table holds.
func (s *synth) nestedID(examples []example) expr {
	floor, _ := interp.Integer(examples[0].want)
	if start, isTicket := s.tickets[s.name]; isTicket {
		floor = start
	} else if !idLike(s.name) || len(distinct(wants(examples))) < len(examples) || len(examples) < 2 {
		return nil
	}
	return spelledLike(examples[0].want, model.Next{Column: s.name, Floors: map[string]int64{"": floor - 1}})
}

var serialPattern = regexp.MustCompile(`^(.*\D|)(\d{1,12})$`)

// serial proposes a counter within a text.
func (s *synth) serial(examples []example) expr {
	parts := serialPattern.FindStringSubmatch(examples[0].want.Text())
	if !s.creating || s.column == nil || s.column.Ref != nil || parts == nil || !s.column.is(jsontree.String) ||
		len(s.column.series) <= len(examples) {
		return nil
	}
	next := model.Serial{Table: s.column.kind.table.Name, Column: s.column.Name, Prefix: parts[1],
		Width: uint8(weight(parts[2][0] == '0', float64(len(parts[2]))))}
	if !s.column.isUnique() || !every(examples, func(x example) bool { return jsontree.Equal(withRow(x.env, x.env.Row).Eval(next), x.want) }) {
		return nil
	}
	return next
}

var randomTail = regexp.MustCompile(`[0-9A-Za-z]{6,}$`)

// random proposes an id of the same form as the examples', if they look drawn at random.
func (s *synth) random(examples []example) expr {
	texts := each(wants(examples), (*value).Text)
	if s.computing || s.column == nil && !s.creating || s.updating && some(examples, s.unchanged) || len(unique(texts)) < len(texts) ||
		!every(wants(examples), func(v *value) bool { return v.Kind() == jsontree.String }) {
		return nil
	}
	if col := s.column; col != nil && (col.Ref != nil || !col.isUnique() || !col.isScalar()) {
		return nil
	}
	if every(texts, uuidPattern.MatchString) {
		return model.Random{Form: "????????-????-4???-!???-????????????", Alphabet: "0123456789abcdef"}
	}
	isKey := s.column != nil && s.column == s.column.kind.key && idLike(s.name)
	tail := randomTail.FindString(texts[0])
	if isKey && !every(texts, func(text string) bool { return strings.HasPrefix(text, strings.TrimSuffix(texts[0], tail)) }) ||
		isKey && tail == "" {
		tail = texts[0]
	}
	prefix := strings.TrimSuffix(texts[0], tail)
	drawn := strings.Join(each(texts, func(text string) string { return strings.TrimPrefix(text, prefix) }), "")
	if !isKey && (tail == "" || len(drawn) != len(tail)*len(texts) || !strings.ContainsAny(drawn, "0123456789") ||
		len(texts) == 1 && len(tail) < 12) {
		return nil
	}
	alphabet := "0123456789abcdef"
	if !hexPattern.MatchString(drawn) {
		alphabet = ""
		for _, class := range []string{"abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"} {
			if strings.ContainsAny(drawn, class) {
				alphabet += class
			}
		}
	}
	if alphabet == "" {
		return nil
	}
	return model.Random{Form: strings.NewReplacer("?", "_", "!", "_").Replace(prefix) + strings.Repeat("?", len(tail)), Alphabet: alphabet}
}

var numberedName = regexp.MustCompile(`^(.*?)([-_ ]*(?:[A-Z][a-z]+ ?)?)(\d+)(\.\w+)?$`)

// numbered proposes a name that gets a number when it is taken, if some example shows that happening.
func (s *synth) numbered(examples []example) expr {
	col := s.column
	if !s.creating || col == nil || col.Ref != nil || !col.is(jsontree.String) || !col.isUnique() {
		return nil
	}
	unused := model.Unused{Table: col.kind.table.Name, Column: col.Name}
	plain := each(examples, func(x example) example {
		if parts := numberedName.FindStringSubmatch(x.want.Text()); parts != nil {
			name := jsontree.NewString(parts[1] + parts[4])
			if taken := (model.Find{Table: unused.Table, Column: col.Name, Value: model.Const{Value: name}}); len(x.env.Rows(taken)) > 0 {
				n, _ := interp.Integer(jsontree.NewString(parts[3]))
				unused.Joint, unused.First, x.want = parts[2], min(int(n), 2), name
			}
		}
		return x
	})
	if unused.First == 0 || len(unique(each(examples, func(x example) bool { return numberedName.MatchString(x.want.Text()) }))) > 1 &&
		s.mixes(examples) {
		return nil
	}
	if unused.Name = s.fit(plain); unused.Name == nil {
		return nil
	}
	return unused
}

// mixes reports whether the examples come from calls with different arguments, which may number their names differently.
func (s *synth) mixes(examples []example) bool {
	return s.depth == 1 && len(groupBy(examples, func(x example) string { return strings.Join(pointersOf([]*call{x.call}), " ") })) > 2
}

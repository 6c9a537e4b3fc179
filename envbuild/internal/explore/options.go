package explore

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/apidoc"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// option is some arguments of a read, by their pointers.
type option []jsontree.Member

func (o option) on(args *value) *value {
	for _, m := range o {
		args = args.WithAt(m.Name, m.Value)
	}
	return args
}

// spelled returns a spelling as an option, with the nth choice of a field's values.
func (r *route) spelled(query string, f field, n int) (o option) {
	v := f.pick(n)
	fill := strings.NewReplacer("{f}", f.name, "{v}", v.Text(), "{w}", f.pick(n+1).Text(), "{q}", v.String(), "{p}",
		f.part(n)).Replace
	for pair := range strings.SplitSeq(query, "&") {
		name, text, _ := strings.Cut(pair, "=")
		m := jsontree.M(r.place(fill(name)), jsontree.NewString(fill(text)))
		if len(o) > 0 && o[0].Name == m.Name {
			o[0].Value = jsontree.NewArray(o[0].Value, m.Value)
		} else {
			o = append(o, m)
		}
	}
	return o
}

// effect says whether an answer differs from a read's plain one in the way that some kind of option would make it.
type effect func(r *route, a reply) bool

func filters(r *route, a reply) bool {
	plain := keysIn(r.kind, r.richestAnswer)
	return len(a.objects) > 0 && (len(a.objects) != len(plain) ||
		seq.Some(keysIn(r.kind, a), func(key string) bool { return !slices.Contains(plain, key) }))
}

func sorts(r *route, a reply) bool {
	return len(a.objects) == len(r.richestAnswer.objects) &&
		!slices.Equal(keysIn(r.kind, a), keysIn(r.kind, r.richestAnswer))
}

func reshapes(r *route, a reply) bool {
	return a.body.Size() > 2 && (len(a.objects) == len(r.richestAnswer.objects) || len(a.objects) == 0 && !a.list) &&
		differs(r, a)
}

// expands is the effect of adding related rows. An application may answer a relation that it does
// not have with an empty member.
func expands(r *route, a reply) bool {
	for i, object := range a.objects {
		plain := at(r.richestAnswer.objects, i)
		if seq.Some(object.Names(), func(name string) bool {
			return !interp.IsEmpty(object.Get(name)) && object.Get(name).Len() > 0 &&
				!jsontree.Equal(object.Get(name), plain.Get(name))
		}) {
			return len(a.objects) == len(r.richestAnswer.objects) && object.Len() >= plain.Len()
		}
	}
	return false
}

func differs(r *route, a reply) bool {
	if len(r.richestAnswer.objects) == 0 {
		return !jsontree.Equal(a.body, r.richestAnswer.body)
	}
	return !slices.EqualFunc(a.objects, r.richestAnswer.objects, jsontree.Equal)
}

// try sends the first few options until one has an effect, and then all the others. If none has, it forgets them.
func (x *explorer) try(r *route, has effect, patience int, all []option) (last reply, worked bool) {
	var idle []reply
	for i, o := range all {
		if !worked && i == patience {
			break
		}
		last = x.unlessRefused(x.peek(r, o.on(r.richest)))
		if last.ok && has(r, last) {
			r.options, worked = append(r.options, o), true
		} else {
			idle = append(idle, last)
		}
	}
	// Where a spelling works for some fields only, an idle one would teach that any field may be named.
	x.forget(seq.Keep(idle, func(a reply) bool {
		return !worked || len(a.objects) > 0 && !differs(r, a) && len(all) > 3
	})...)
	return last, worked
}

// findHidden looks for an argument that shows rows which a list hides by default, such as closed ones.
func (x *explorer) findHidden(r *route, args *value, named []*row, plain reply) {
	if !plain.list || r.Method != http.MethodGet {
		return
	}
	var all []option
	for _, f := range seq.Keep(fieldsOf(plain.objects), func(f field) bool {
		return f.name == "status" || f.name == "state"
	}) {
		for _, word := range append(slices.Clone(lexicon.Wildcards), "closed", "open") {
			all = append(all,
				option{jsontree.M(r.place(f.name+seq.Either(f.embedded, "_id", "")), jsontree.NewString(word))})
		}
	}
	for _, a := range r.arguments() {
		if lexicon.Status.In(a.name()) || lexicon.Hidden.In(a.name()) {
			all = append(all,
				seq.Map(seq.Head(a.choices(), 6), func(v *value) option { return option{jsontree.M(a.pointer, v)} })...)
		}
	}
	most := len(plain.objects)
	for _, o := range all {
		a := x.peek(r, o.on(args))
		if added := x.take(r.kind, a.objects, named); len(a.objects) > most {
			r.lifted, r.options, most = o, append(r.options, o), len(a.objects)
		} else if added == 0 &&
			(len(a.objects) == 0 || len(a.objects) == len(plain.objects) && r.lifted == nil || !a.ok) {
			x.forget(a)
		}
	}
}

// choices returns the values that an argument is known to take.
func (a argument) choices() []*value {
	doc := cmp.Or(a.doc, &apidoc.Member{})
	all := slices.Concat(a.samples, doc.Enum)
	for _, v := range cmp.Or(doc.Item, &apidoc.Member{}).Enum {
		all = append(all, jsontree.NewArray(v))
	}
	if _, isFlag := interp.Truth(at(a.samples, 0)); isFlag && !isID(at(a.samples, 0).Text()) || doc.Type == "boolean" {
		all = append(all, jsontree.NewBool(true), jsontree.NewBool(false))
	}
	return distinct(all)
}

// tryOptions finds what each read's arguments do. Each step goes over all the reads, so that a short budget is shared.
func (x *explorer) tryOptions() {
	all := seq.SortedBy(seq.Keep(x.routes, func(r *route) bool { return r.richest != nil }), func(r *route) int {
		return -len(r.richestAnswer.objects)*seq.OneIf(len(x.creators(r.kind)) > 0 || !x.Disposable) -
			1000*seq.OneIf(r.record != nil)
	})
	lists := seq.Keep(all, func(r *route) bool { return r.lists && len(r.richestAnswer.objects) > 1 })
	for _, step := range []struct {
		try func(*route)
		on  []*route
	}{{x.tryPaging, lists}, {x.trySorting, lists}, {x.tryShapes, all}, {x.tryKnown, all}, {x.tryFilters, lists}} {
		for _, r := range step.on {
			step.try(r)
		}
	}
}

// sample returns the fields of a read's rows.
func (r *route) sample() []field { return fieldsOf(r.richestAnswer.objects) }

// tryKnown sends each recorded or described argument with values that should make a difference.
func (x *explorer) tryKnown(r *route) {
	const mostArguments, mostValues = 30, 5
	for _, sample := range seq.Head(r.samples, mostValues) {
		if args, _ := x.fill(sample, r.address(), r.richestNamed, nil); !jsontree.Equal(args, r.richest) {
			x.unlessRefused(x.peek(r, args))
		}
	}
	fields, tried := r.sample(), 0
	if len(r.richestAnswer.objects) == 0 && r.richestAnswer.list {
		return
	} else if len(fields) == 0 { // such as a count
		fields = fieldsOf(r.kind.objects())
	}
	for _, a := range seq.SortedBy(r.arguments(), func(a argument) int { return x.remoteness(r, a, fields) }) {
		if r.richest.At(a.pointer) != nil ||
			seq.Some(r.options, func(o option) bool { return o[0].Name == a.pointer && len(a.choices()) < 2 }) ||
			a.pointer == r.limit || a.pointer == r.page || a.pointer == r.offset || tried == mostArguments ||
			x.remoteness(r, a, fields) == aboutNothing {
			continue
		}
		values := seq.Head(distinct(append(a.choices(), x.valuesFor(r, a, fields)...)),
			mostValues+len(cmp.Or(a.doc, &apidoc.Member{}).Enum))
		if len(values) > 0 {
			tried++
			x.try(r, differs, 2, seq.Map(values, func(v *value) option { return option{jsontree.M(a.pointer, v)} }))
		}
	}
}

const aboutTime, aboutNothing = 2, 100

// remoteness ranks a read's arguments, of which a description may have hundreds: first those that were recorded or
// stand at the top, then those that name a field and little else, and then those about times. One about nothing that
// the rows show is not sent.
func (x *explorer) remoteness(r *route, a argument, fields []field) int {
	tokens := strings.Split(interp.ArgumentName(a.pointer), ".")
	if len(a.samples) > 0 || len(tokens) == 1 {
		return 0
	}
	values := x.valuesFor(r, a, fields)
	if values == nil || tokens[len(tokens)-1] == "operator" {
		return aboutNothing
	}
	if k := x.kindCalled(tokens[0]); k != nil {
		tokens, fields = tokens[1:], fieldsOf(k.objects())
	}
	said := words.Stems(strings.Join(tokens, " "))
	f := namedBy(said, fields)
	return len(said) - len(words.Stems(f.name)) + aboutTime*seq.OneIf(f.values != nil && f.time())
}

// namedBy returns the field with the longest name whose words are all among some.
func namedBy(said []string, fields []field) field {
	return seq.Most(seq.Keep(fields, func(f field) bool {
		return seq.Every(words.Stems(f.name), func(stem string) bool { return slices.Contains(said, stem) })
	}), func(f field) int { return len(f.name) })
}

var partialWords = words.NewSet("like contains icontains startswith pattern search match")

// valuesFor returns values for a filter: of the field that its name speaks of, in the list's rows or in related ones.
func (x *explorer) valuesFor(r *route, a argument, fields []field) (values []*value) {
	tokens := strings.Split(interp.ArgumentName(a.pointer), ".")
	if k := x.kindCalled(tokens[0]); k != nil && len(tokens) > 1 {
		if tokens = tokens[1:]; k != r.kind {
			if len(r.kind.rows) == 0 || x.related(r.kind.rows[0], k, 0) == nil ||
				!lexicon.IDs.Has(tokens[0]) && !lexicon.Title.Has(tokens[0]) {
				return nil
			}
			fields = fieldsOf(k.objects())
		}
	}
	said := words.Stems(strings.Join(tokens, " "))
	f := namedBy(said, fields)
	partial := seq.Some(said, partialWords.Has)
	switch s := seq.First(r.slots, func(s *slot) bool { return s.pointer == a.pointer }); {
	case f.values == nil && s != nil:
		return seq.Map(seq.Thin(s.kind.rows, 3), func(row *row) *value { return s.of(row, 0) })
	case f.values == nil && lexicon.Search.Has(a.name()):
		f, partial = seq.First(fields, field.prose), true
	case f.values == nil && (lexicon.LowerBounds.In(a.name()) || lexicon.UpperBounds.In(a.name())):
		f = seq.First(fields, field.time)
	}
	if f.values == nil || a.like().Kind() == jsontree.Bool {
		return nil
	}
	for n := range min(len(f.values), 2) {
		v := shaped(f.pick(n), a.like())
		if partial {
			v = shaped(jsontree.NewString(f.part(n)), a.like())
		} else if n == 1 && v.Kind() == jsontree.Array {
			v = jsontree.NewArray(v.Index(0), shaped(f.pick(0), v.Index(0)))
		}
		values = append(values, v)
	}
	if !partial && f.prose() { // to tell a search from an equality
		values = append(values, shaped(jsontree.NewString(f.part(1)), a.like()))
	}
	return values
}

// tryFilters tries the conventional spellings of conditions on a list whose filters nothing describes in full.
func (x *explorer) tryFilters(r *route) {
	if r.Method != http.MethodGet {
		return
	}
	const mostFields = 8
	fields := seq.SortedBy(r.sample(), func(f field) int {
		return seq.OneIf(f.time()) + seq.OneIf(!f.repeats() && len(f.values) != 2)
	})
	for _, all := range filterFamilies {
		for i, s := range all {
			t, suited := x.dialect(s.query), seq.Head(seq.Keep(fields, s.suits), mostFields)
			found := false
			for n, f := range suited {
				if t.hopeless() && (i > 0 || t.failed >= 3+2*seq.OneIf(strings.HasPrefix(s.query, "{f}="))) ||
					found &&
						(!strings.Contains(s.query, "{f}") && n > 1 || i > 0 && n > 2 && x.room() < x.MaxRequests/5) {
					break
				}
				options := []option{r.spelled(s.query, f, 0), r.spelled(s.query, f, 1)}
				if seq.Some(r.options, func(o option) bool { return jsontree.Equal(o.on(nil), options[0].on(nil)) }) {
					found = true
					continue
				}
				found = t.note(x.try(r, filters, 1, options[:1+seq.OneIf(i == 0 || t.worked == 0)])) || found
			}
			if i == 0 && found && strings.Contains(s.query, "{f}") && !strings.HasPrefix(s.query, "{f}") {
				x.ifRefused(r, r.spelled(s.query, field{name: "nonsense", values: suited[0].values}, 0))
			}
			if i == 0 && !found && (len(suited) > 0 || t.worked == 0) {
				break
			}
		}
	}
}

// ifRefused sends a read with an option that makes no sense. Only a refusal is kept, since nothing follows from how
// else it was taken.
func (x *explorer) ifRefused(r *route, o option) {
	if a := x.peek(r, o.on(r.richest)); a.status()/100 != 4 {
		x.forget(a)
	}
}

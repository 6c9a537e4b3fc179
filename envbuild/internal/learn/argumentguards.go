package learn

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

var quotedWord = regexp.MustCompile(`["'“]([\w-]+)\\?["'”]`)

// rule is something that a value must keep to. Its number is its prior: how readily it is blamed.
type rule float64

const (
	maximumRule   rule = 0.7
	minimumRule   rule = 0.8
	rangeRule     rule = 0.85
	listRule      rule = 1
	minLengthRule rule = 1.1
	maxLengthRule rule = 1.15
	lastPageRule  rule = 1.2
	formRule      rule = 1.4
	fieldRule     rule = 1.5
)

// vetting proposes the guards of one argument.
type vetting struct {
	guard
	good   []*value // values known to pass
	failed []*call
	naming []*call // the failed calls whose refusal names the argument
	add    func(guard)
}

func (b *branch) proposeArgumentGuards(pointer string, failed []*call, add func(guard)) {
	arg, ep := model.Arg(pointer), b.endpoint
	early := !ep.write || b.op.View == "create" && !some(ep.binders, (*binder).inPath) || ep.binds(pointer)
	v := &vetting{guard: guard{pointer: pointer, early: early, column: b.columnFor(pointer)}, failed: failed, add: add}
	v.naming = keep(failed, func(c *call) bool { return mentions(c, pointer) })

	required, empty := v.guard, v.guard
	if slices.Contains(b.needs, pointer) || ep.binds(pointer) {
		required.assumed = strconv.Quote(interp.ArgumentName(pointer)) + " is missing or empty"
	}
	required.cause, required.prior, required.fails = requiredMember, 1.5+weight(required.assumed != "",
		0.5), model.Not{Cond: model.Present{Of: arg}}
	empty.cause, empty.prior, empty.fails, empty.assumed = emptyMember, 2, model.And{model.Present{Of: arg},
		model.Empty{Of: arg}}, required.assumed
	add(required)
	add(empty)

	v.cause, v.unlent = invalidValue, v.column == nil && ep.write || v.column != nil && v.column == v.column.kind.key
	for _, li := range ep.lists {
		if li.query != nil && li.query.Paging.Page == pointer {
			v.propose(lastPageRule, model.PastLastPage{Query: li.query})
		}
		if reader := li.reader(pointer); reader != nil {
			v.held = reader
			v.propose(fieldRule, model.Present{Of: v.held})
			return
		}
	}
	v.good = keep(valuesAt(b.calls, pointer), func(v *value) bool { return !interp.IsEmpty(v) })
	if v.good == nil && (limitNames.Has(lastName(pointer)) || pageNames.Has(lastName(pointer))) {
		v.good = []*value{jsontree.NewInt(1)}
	}
	if v.column != nil && (v.column.target == nil || !ep.write) {
		v.good = append(v.good, keep(v.column.values(), func(v *value) bool { return v.IsScalar() && v.Text() != "" })...)
	}
	v.proposeByValues(ep.binds(pointer))
}

// columnFor returns the column that an argument sets or filters by, or nil.
func (b *branch) columnFor(pointer string) *column {
	for _, li := range b.endpoint.lists {
		if f := first(li.filters, func(f *filter) bool { return f.pointer == pointer }); f != nil {
			return f.column
		}
	}
	if s := first(b.setters, func(s *setter) bool { return s.pointer == pointer }); s != nil {
		return s.column
	}
	return nil
}

// propose adds a guard that holds when the argument is given and breaks a rule.
func (v *vetting) propose(r rule, broken expr) {
	g := v.guard
	g.rule, g.prior, g.fails = r, float64(r), model.And{model.Not{Cond: model.Empty{Of: model.Arg(v.pointer)}}, broken}
	v.add(g)
}

func (v *vetting) proposeByValues(namesEntity bool) {
	forms := distinct(each(v.good, func(good *value) *value { return interp.Call("form", good) }))
	mistyped := some(valuesAt(v.failed, v.pointer), func(sent *value) bool { return sent.Kind() != jsontree.String })
	if len(forms) == 1 && (forms[0].Text() != "string" || mistyped) {
		v.propose(formRule, model.Not{Cond: model.Same{Left: model.Apply{Func: "form", Of: model.Arg(v.pointer)},
			Right: model.Const{Value: forms[0]}}})
	}
	col := v.column
	listsOptions := some(v.naming, func(c *call) bool {
		return count(distinct(v.good), func(good *value) bool { return scalarsMention(c.body, good.Text()) }) > 1
	})
	speaksOfLength := some(v.naming, func(c *call) bool { return lengthWords.In(c.body.String()) })
	switch {
	case len(v.good) == 0 || !every(v.good, (*value).IsScalar) || col != nil && col.target != nil:
	case len(forms) == 1 && forms[0].Text() == "number":
		v.proposeRange()
	case namesEntity || some(v.good, func(good *value) bool { return strings.ContainsAny(good.Text(), "=<>~") }):
	case col != nil && col.is(jsontree.String) && (col.options() == nil || speaksOfLength) && !listsOptions:
		v.proposeLengths()
	case len(v.naming) > 0 || statusWords.In(v.pointer) || col != nil && col.options() != nil && len(col.values()) >= 2*len(col.options()):
		v.proposeList()
	}
}

func (v *vetting) proposeRange() {
	beyond := func(op model.Op, bound *value) expr {
		return model.Compare{Op: op, Left: model.Arg(v.pointer), Right: model.Const{Value: bound}}
	}
	least, most := slices.MinFunc(v.good, compareValues), slices.MaxFunc(v.good, compareValues)
	if interp.Holds(model.AtMost, least, jsontree.NewInt(1)) {
		v.propose(minimumRule, beyond(model.Less, least))
	} else {
		v.propose(minimumRule, beyond(model.Less, jsontree.NewInt(0)))
	}
	// Unless a refusal states the limit, an open-ended number is allowed up to the smallest that was refused.
	high := most
	if refused := keep(valuesAt(v.failed, v.pointer), func(sent *value) bool { return interp.Holds(model.Greater, sent, most) }); len(refused) > 0 &&
		(v.column == nil || v.column.options() == nil) {
		high = interp.Constant(model.Add{model.Const{Value: slices.MinFunc(refused, compareValues)}, model.Const{Value: jsontree.NewInt(-1)}})
	}
	high = statedLimit(v.failed, v.pointer, most, high)
	for _, c := range v.naming {
		stated := numberInText.FindAllString(c.body.String(), -1)
		if i := slices.Index(stated, high.Text()); i > 0 && interp.Holds(model.AtMost, jsontree.NewString(stated[i-1]), least) {
			v.propose(rangeRule, model.Or{beyond(model.Greater, high), beyond(model.Less, jsontree.NewString(stated[i-1]))})
			return
		}
	}
	v.propose(maximumRule, beyond(model.Greater, high))
}

// proposeLengths takes a number in a refusal for a limit on length, if it lies between what passed and what did not.
func (v *vetting) proposeLengths() {
	length := model.Apply{Func: "characters", Of: model.Arg(v.pointer)}
	passed := each(v.good, func(good *value) *value { return interp.Call("characters", good) })
	shortest, longest := slices.MinFunc(passed, compareValues), slices.MaxFunc(passed, compareValues)
	for _, c := range keep(v.naming, func(c *call) bool { return c.args.At(v.pointer).Text() != "" }) {
		sent := interp.Call("characters", c.args.At(v.pointer))
		for _, stated := range each(numberInText.FindAllString(c.body.String(), -1), model.Text) {
			if interp.Holds(model.Less, sent, stated.Value) && interp.Holds(model.AtMost, stated.Value, shortest) {
				v.propose(minLengthRule, model.Compare{Op: model.Less, Left: length, Right: stated})
			} else if interp.Holds(model.Greater, sent, stated.Value) && interp.Holds(model.AtLeast, stated.Value, longest) {
				v.propose(maxLengthRule, model.Compare{Op: model.Greater, Left: length, Right: stated})
			}
		}
	}
}

// proposeList allows the values that passed and those that a refusal offers.
func (v *vetting) proposeList() {
	allowed := v.good
	for _, c := range keep(v.failed, func(c *call) bool { return c.args.At(v.pointer) != nil }) {
		allowed = append(allowed, listedOptions(c.body, allowed)...)
		for _, quoted := range quotedWord.FindAllStringSubmatch(c.body.String(), -1) {
			if quoted[1] != c.args.At(v.pointer).Text() && c.body.Get(quoted[1]) == nil {
				allowed = append(allowed, jsontree.NewString(quoted[1]))
			}
		}
	}
	known := model.Const{Value: jsontree.NewArray(distinct(allowed)...)}
	v.propose(listRule, model.Not{Cond: model.Compare{Op: model.HasAll, Left: known, Right: model.Arg(v.pointer)}})
}

var optionList = regexp.MustCompile(`[\w-]+(?:(?:, | or |, or |\|)[\w-]+)+`)

// listedOptions returns the words of a list in a refusal, such as "one of a, b or c", that has a value known to be good.
func listedOptions(body *value, good []*value) []*value {
	for _, list := range optionList.FindAllString(body.String(), -1) {
		options := each(keep(strings.FieldsFunc(list, func(r rune) bool {
			return strings.ContainsRune(", |", r)
		}), func(word string) bool { return word != "or" }), jsontree.NewString)
		if len(without(options, good)) < len(options) {
			return options
		}
	}
	return nil
}

var numberInText = regexp.MustCompile(`\d+`)

// statedLimit returns a number that a refusal mentions, which is at least the largest value that passed and below the refused one.
func statedLimit(failed []*call, pointer string, passed, otherwise *value) *value {
	for _, c := range failed {
		for _, text := range numberInText.FindAllString(c.body.String(), -1) {
			if n := jsontree.NewString(text); text != strconv.Itoa(c.record.Status) && interp.Holds(model.AtLeast, n, passed) &&
				interp.Holds(model.Less, n, c.args.At(pointer)) {
				return n
			}
		}
	}
	return otherwise
}

func compareValues(a, b *value) int {
	return int(weight(interp.Holds(model.Greater, a, b), 1) - weight(interp.Holds(model.Less, a, b), 1))
}

// reader returns what reads an argument that names fields, as a filter language or an order, or nil.
func (li *list) reader(pointer string) expr {
	if li.query != nil && li.query.Sorting != nil && li.query.Sorting.Arg == pointer {
		return model.UnknownSortField{Sorting: li.query.Sorting, Table: li.kind.table.Name}
	}
	for _, f := range li.filters {
		if language, is := f.cond.(model.Matches); is && f.pointer == pointer && language.Field == nil {
			return model.UnknownFilterField{Filter: language}
		}
	}
	return nil
}

package learn

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

var quotedWord = regexp.MustCompile(`["'“]([\w-]+)\\?["'”]`)

func (b *branch) proposeArgumentGuards(pointer string, failed []*call, add func(guard)) {
	arg, ep := model.Arg(pointer), b.endpoint
	g := guard{pointer: pointer, early: !ep.write || b.op.View == "create" && !some(ep.binders, (*binder).inPath) || ep.binds(pointer)}
	if s := first(b.setters, func(s *setter) bool { return s.pointer == pointer }); s != nil {
		g.column = s.column
	}
	for _, li := range ep.lists {
		if f := first(li.filters, func(f *filter) bool { return f.pointer == pointer }); f != nil {
			g.column = f.column
		}
	}
	with := func(c cause, prior float64, fails expr, assumed string) {
		next := g
		next.cause, next.prior, next.fails, next.assumed = c, prior, fails, assumed
		next.unlent = c == invalidValue && (g.column == nil && ep.write || g.column != nil && g.column == g.column.kind.key)
		add(next)
	}
	needed := ""
	if slices.Contains(b.needs, pointer) || ep.binds(pointer) {
		needed = strconv.Quote(model.ArgumentName(pointer)) + " is missing or empty"
	}
	given := model.Not{Cond: model.Empty{Of: arg}}
	with(requiredMember, 1.5+weight(needed != "", 0.5), model.Not{Cond: model.Present{Of: arg}}, needed)
	with(emptyMember, 2, model.And{model.Present{Of: arg}, model.Empty{Of: arg}}, needed)

	good := keep(valuesAt(b.calls, pointer), func(v *value) bool { return !model.IsEmpty(v) })
	if good == nil && (limitNames.Has(lastName(pointer)) || pageNames.Has(lastName(pointer))) {
		good = []*value{jsontree.NewInt(1)}
	}
	if g.column != nil && (g.column.target == nil || !ep.write) {
		good = append(good, keep(g.column.values(), func(v *value) bool { return v.IsScalar() && v.Text() != "" })...)
	}
	for _, li := range ep.lists {
		if li.query != nil && li.query.Paging.Page == pointer {
			with(invalidValue, 1.2, model.PastLastPage{Query: li.query}, "")
		}
		if x := li.reader(pointer); x != nil {
			g.held = model.UnknownField{Of: x}
			with(invalidValue, 1.5, model.Present{Of: g.held}, "")
			return
		}
	}
	forms := distinct(each(good, func(v *value) *value { return model.Call("form", v) }))
	if len(forms) == 1 && (forms[0].Text() != "string" ||
		some(valuesAt(failed, pointer), func(v *value) bool { return v.Kind() != jsontree.String })) {
		with(invalidValue, 1.4, model.And{given,
			model.Not{Cond: model.Same{Left: model.Apply{Func: "form", Of: arg}, Right: model.Const{Value: forms[0]}}}}, "")
	}
	switch {
	case len(good) == 0 || !every(good, (*value).IsScalar) || g.column != nil && g.column.target != nil:
	case len(forms) == 1 && forms[0].Text() == "number":
		low, high := slices.MinFunc(good, compareValues), slices.MaxFunc(good, compareValues)
		if !model.AtMost.Holds(low, jsontree.NewInt(1)) {
			low = jsontree.NewInt(0)
		}
		with(invalidValue, 0.8, model.And{given, model.Compare{Op: model.Less, Left: arg, Right: model.Const{Value: low}}}, "")
		if sent := best(valuesAt(failed, pointer), -1e18, func(v *value) float64 {
			n, _ := model.Integer(v)
			return -float64(n)
		}); g.column == nil || g.column.options() == nil {
			high = statedLimit(failed, pointer, high, model.Add{model.Const{Value: sent}, model.Const{Value: jsontree.NewInt(-1)}}.Eval(nil))
		} else {
			high = statedLimit(failed, pointer, high, high)
		}
		outside := model.Or{model.Compare{Op: model.Greater, Left: arg, Right: model.Const{Value: high}}}
		for _, c := range keep(failed, func(c *call) bool { return mentions(c, pointer) }) {
			if stated := numberInText.FindAllString(c.body.String(), -1); slices.Index(stated, high.Text()) > 0 {
				if least := model.Text(stated[slices.Index(stated, high.Text())-1]); model.AtMost.Holds(least.Value,
					slices.MinFunc(good, compareValues)) {
					outside = append(outside, model.Compare{Op: model.Less, Left: arg, Right: least})
				}
			}
		}
		with(invalidValue, 0.7+weight(len(outside) > 1, 0.15), model.And{given, outside}, "")
	case ep.binds(pointer) || some(good, func(v *value) bool { return strings.ContainsAny(v.Text(), "=<>~") }):
	case g.column != nil && g.column.is(jsontree.String) &&
		(g.column.options() == nil || some(failed, func(c *call) bool { return mentions(c, pointer) && lengthWords.In(c.body.String()) })) &&
		!some(failed, func(c *call) bool {
			return mentions(c, pointer) && count(distinct(good), func(v *value) bool { return scalarsMention(c.body, v.Text()) }) > 1
		}):
		length := model.Apply{Func: "characters", Of: arg}
		lengths := each(good, func(v *value) *value { return model.Call("characters", v) })
		for _, c := range keep(failed, func(c *call) bool { return mentions(c, pointer) && c.args.At(pointer).Text() != "" }) {
			sent := model.Call("characters", c.args.At(pointer))
			for _, text := range numberInText.FindAllString(c.body.String(), -1) {
				if stated := model.Text(text); model.Less.Holds(sent, stated.Value) &&
					model.AtMost.Holds(stated.Value, slices.MinFunc(lengths, compareValues)) {
					with(invalidValue, 1.1, model.And{given, model.Compare{Op: model.Less, Left: length, Right: stated}}, "")
				} else if model.Greater.Holds(sent, stated.Value) && model.AtLeast.Holds(stated.Value, slices.MaxFunc(lengths, compareValues)) {
					with(invalidValue, 1.15, model.Compare{Op: model.Greater, Left: length, Right: stated}, "")
				}
			}
		}
	case g.column != nil && g.column.options() != nil &&
		len(g.column.values()) >= 2*len(g.column.options()), statusWords.In(pointer), some(failed, func(c *call) bool {
		return mentions(c, pointer)
	}):
		for _, c := range keep(failed, func(c *call) bool { return c.args.At(pointer) != nil }) {
			good = append(good, listedOptions(c.body, good)...)
			for _, quoted := range quotedWord.FindAllStringSubmatch(c.body.String(), -1) {
				if quoted[1] != c.args.At(pointer).Text() && c.body.Get(quoted[1]) == nil {
					good = append(good, jsontree.NewString(quoted[1]))
				}
			}
		}
		known := model.Const{Value: jsontree.NewArray(distinct(good)...)}
		with(invalidValue, 1, model.And{given, model.Not{Cond: model.Compare{Op: model.HasAll, Left: known, Right: arg}}}, "")
	}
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
			if n := jsontree.NewString(text); text != strconv.Itoa(c.record.Status) && model.AtLeast.Holds(n, passed) &&
				model.Less.Holds(n, c.args.At(pointer)) {
				return n
			}
		}
	}
	return otherwise
}

func compareValues(a, b *value) int {
	return int(weight(model.Greater.Holds(a, b), 1) - weight(model.Less.Holds(a, b), 1))
}

// reader returns what reads an argument that names fields, as a filter language or an order, or nil.
func (li *list) reader(pointer string) model.FieldReader {
	if li.query != nil && li.query.Sorting != nil && li.query.Sorting.Arg == pointer {
		return model.SortReader{Sorting: li.query.Sorting, Table: li.kind.table}
	}
	for _, f := range li.filters {
		if language, is := f.cond.(model.Matches); is && f.pointer == pointer && language.Field == nil {
			return language
		}
	}
	return nil
}

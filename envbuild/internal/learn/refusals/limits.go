package refusals

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var numberInText = regexp.MustCompile(`\d+`)

func numbersIn(body *data.Value) []*data.Value {
	return seq.Map(numberInText.FindAllString(body.String(), -1), jsontree.NewString)
}

func less(a, b *data.Value) bool { return interp.Holds(model.Less, a, b) }

func extremes(values []*data.Value) (least, most *data.Value) {
	order := func(a, b *data.Value) int { return seq.OneIf(less(b, a)) - seq.OneIf(less(a, b)) }
	return slices.MinFunc(values, order), slices.MaxFunc(values, order)
}

func beyond(x model.Expr, op model.Op, limit *data.Value) model.Expr {
	return model.Compare{Op: op, Left: x, Right: model.Const{Value: limit}}
}

func (v vetting) ranges() []guard {
	least, most := extremes(v.good)
	low := least
	if less(jsontree.NewInt(1), least) {
		low = jsontree.NewInt(0)
	}
	minimum, high := v.breaks("minimum", weight.OutOfRange+weight.Faint,
		beyond(v.arg, model.Less, low)), v.highest(most)
	for _, c := range v.naming {
		stated := numbersIn(c.Body)
		if i := slices.IndexFunc(stated, func(n *data.Value) bool { return n.Text() == high.Text() }); i > 0 &&
			!less(least, stated[i-1]) {
			outside := model.Or{beyond(v.arg, model.Greater, high), beyond(v.arg, model.Less, stated[i-1])}
			return []guard{minimum, v.breaks("range", weight.OutOfRange, outside)}
		}
	}
	maximum := v.breaks("maximum", weight.OutOfRange+weight.Faint, beyond(v.arg, model.Greater, high))
	minimum.guessed = model.And{beyond(v.arg, model.AtLeast, jsontree.NewInt(0)), v.neverRefused()}
	if tooLarge := seq.Keep(schema.Sent(v.failed, v.pointer), func(sent *data.Value) bool {
		return less(high, sent)
	}); tooLarge != nil &&
		!seq.Some(v.failed, func(c *schema.Call) bool {
			return data.Holds(jsontree.NewArray(numbersIn(c.Body)...), high.Text())
		}) {
		smallest, _ := extremes(tooLarge)
		maximum.guessed = beyond(v.arg, model.Less, smallest)
	}
	return []guard{minimum, maximum}
}

// highest returns a limit that a refusal states, between the largest value that passed and the refused one. Failing
// that, an open-ended number is allowed up to the smallest that was refused.
func (v vetting) highest(passed *data.Value) *data.Value {
	for _, c := range v.failed {
		if stated := seq.First(numbersIn(c.Body), func(n *data.Value) bool {
			return n.Text() != strconv.Itoa(c.Record.Status) && !less(n, passed) && less(n, c.Args.At(v.pointer))
		}); stated != nil {
			return stated
		}
	}
	refused := seq.Keep(schema.Sent(v.failed, v.pointer), func(sent *data.Value) bool { return less(passed, sent) })
	if len(refused) == 0 || v.column != nil && v.column.Options() != nil {
		return passed
	}
	smallest, _ := extremes(refused)
	return interp.Constant(model.Add{model.Const{Value: smallest}, model.Const{Value: jsontree.NewInt(-1)}})
}

// lengths takes a number in a refusal for a limit on length, if it lies between what passed and what did not.
func (v vetting) lengths() (all []guard) {
	lengthOf := func(text *data.Value) *data.Value { return interp.Call("characters", text) }
	length := model.Apply{Func: "characters", Of: v.arg}
	shortest, longest := extremes(seq.Map(v.good, lengthOf))
	for _, c := range seq.Keep(v.naming, func(c *schema.Call) bool { return c.Args.At(v.pointer).Text() != "" }) {
		sent := lengthOf(c.Args.At(v.pointer))
		for _, stated := range numbersIn(c.Body) {
			if less(sent, stated) && !less(shortest, stated) {
				all = append(all, v.breaks("shortest", weight.WrongLength, beyond(length, model.Less, stated)))
			} else if less(stated, sent) && !less(stated, longest) {
				all = append(all, v.breaks("longest", weight.WrongLength, beyond(length, model.Greater, stated)))
			}
		}
	}
	return all
}

var (
	quotedWord = regexp.MustCompile(`["'“]([\w-]+)\\?["'”]`)
	optionList = regexp.MustCompile(`[\w-]+(?:(?:, | or |, or |\|)[\w-]+)+`)
)

// options allows the values that passed and those that a refusal offers.
func (v vetting) options() guard {
	allowed := v.good
	for _, c := range seq.Keep(v.failed, func(c *schema.Call) bool { return c.Args.At(v.pointer) != nil }) {
		allowed = append(allowed, listedOptions(c.Body, allowed)...)
		for _, word := range seq.Map(quotedWord.FindAllStringSubmatch(c.Body.String(), -1), seq.Last) {
			if word != c.Args.At(v.pointer).Text() && c.Body.Get(word) == nil {
				allowed = append(allowed, jsontree.NewString(word))
			}
		}
	}
	known := model.Const{Value: jsontree.NewArray(data.Distinct(allowed)...)}
	g := v.breaks(notListed, weight.NotListed,
		model.Not{Cond: model.Compare{Op: model.HasAll, Left: known, Right: v.arg}})
	if !seq.Some(v.failed, func(c *schema.Call) bool {
		return listedOptions(c.Body, v.good) != nil ||
			seq.Count(v.good, func(good *data.Value) bool { return hasWords(c.Body, good) }) > 1
	}) {
		g.guessed = v.neverRefused()
	}
	return g
}

// neverRefused holds for a value that no failed call sent.
func (v vetting) neverRefused() model.Expr {
	return model.Not{Cond: beyond(v.arg, model.In,
		jsontree.NewArray(data.Distinct(schema.Sent(v.failed, v.pointer))...))}
}

// listedOptions returns the words of a list in a refusal, such as "one of a, b or c",
// that has a value known to be good.
func listedOptions(body *data.Value, good []*data.Value) []*data.Value {
	for _, list := range optionList.FindAllString(body.String(), -1) {
		listed := strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(", |", r) })
		options := seq.Map(seq.Drop(listed, func(word string) bool { return word == "or" }), jsontree.NewString)
		if len(data.Without(options, good)) < len(options) {
			return options
		}
	}
	return nil
}

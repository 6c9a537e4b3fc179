package interp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/sandbox"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// Check reports the first thing in a model that the interpreter could not run.
// A model from a file needs it before [New].
func Check(m *model.Model) error {
	c := &checker{sizes: map[*model.Object]int{}, decisions: len(m.Decisions)}
	var err error
	if c.script, err = loadScript(m); err != nil {
		return err
	}
	if slices.Contains(m.Tables, nil) {
		return errors.New("its list of tables has a gap")
	}
	for _, table := range m.Tables {
		if slices.Contains(table.Columns, nil) {
			return fmt.Errorf("the columns of %.80q have a gap", table.Name)
		}
	}
	if c.schema = NewSchema(m.Tables); len(c.schema.tables) < len(m.Tables) {
		return errors.New("two tables have one name")
	}
	for _, table := range m.Tables {
		if model.Walk(table, c.visit); c.problem != nil {
			return fmt.Errorf("in the table %.80q, %w", table.Name, c.problem)
		}
	}
	for _, tool := range slices.Sorted(maps.Keys(m.Operations)) {
		c.require(len(m.Operations[tool]) > 0 && !slices.Contains(m.Operations[tool], nil), "an operation is missing")
		if model.Walk(m.Operations[tool], c.visit); c.problem != nil {
			return fmt.Errorf("in the tool %.80q, %w", tool, c.problem)
		}
	}
	for _, pointer := range slices.Concat(slices.Collect(maps.Values(cmp.Or(m.Edits, &model.Edits{}).Ignored))...) {
		if c.visit(model.Option{Ignores: pointer}); c.problem != nil {
			return c.problem
		}
	}
	for n, decision := range m.Decisions {
		c.within = model.DecisionID(n + 1)
		c.require(decision != nil, "nothing is decided")
		if model.Walk(decision, c.visit); c.problem != nil {
			return fmt.Errorf("in the decision d%d, %w", n+1, c.problem)
		}
	}
	return nil
}

type checker struct {
	schema    *Schema
	script    *sandbox.Script
	sizes     map[*model.Object]int // of each template, with those that it uses written out
	decisions int
	within    model.DecisionID // the decision being checked, if any
	size      int
	problem   error
}

func (c *checker) require(holds bool, format string, args ...any) {
	if !holds && c.problem == nil {
		c.problem = fmt.Errorf(format, args...)
	}
}

func (c *checker) grow(parts int) {
	c.size += parts
	c.require(c.size <= limits.ModelParts, "the model has more than %d parts", limits.ModelParts)
}

func (c *checker) visit(part any) bool {
	c.grow(1)
	if c.members(reflect.ValueOf(part)); c.problem != nil {
		return false
	}
	switch x := part.(type) {
	case *model.Object:
		// Templates are shared, so a small file could stand for a vast tree.
		size, checked := c.sizes[x]
		if checked {
			c.grow(size)
		} else {
			c.require(distinctNames(x.Fields), "an object has two members of one name")
			before := c.size
			model.Walk(x.Fields, c.visit)
			c.sizes[x] = c.size - before
		}
		return false
	case *model.Table:
		c.require(c.schema.Table(x.Name).Column(x.Key) != nil, "its key is none of its columns")
		for _, row := range x.Rows {
			c.require(row.Unseen == nil ||
				len(row.Unseen) > 0 && slices.Min(row.Unseen) >= 0 && slices.Max(row.Unseen) < len(x.Columns),
				"a row names a column that is not there")
		}
	case model.EditID:
		c.require(x == 0 ||
			c.script != nil && x > 0 && int(x) <= len(c.script.Edits) && c.script.Edits[x-1].Function() != nil,
			"edit %d has no code", x)
	case model.Code:
		c.require(x.Edit != 0, "some code names no edit")
	case model.Hooks:
		c.require(!slices.Contains(x.Checks, 0) && !slices.Contains(x.After, 0), "some code names no edit")
	case model.DecisionID:
		c.require(x >= 0 && int(x) <= c.decisions, "there is no decision %s", x)
	case model.Decided:
		c.require(x.Decision != 0 && (c.within == 0 || x.Decision < c.within), "a rule rests on no earlier decision")
	case model.Option:
		c.require(x.Ignores == "" || x.Ignores[0] == '/' && strings.Count(x.Ignores, "/") <= limits.Nesting,
			"%.40q is no JSON pointer", x.Ignores)
		c.require(x.Rule == nil || !holdsTemplate(x.Rule), "a rival shows a whole row")
	case model.Row:
		c.require(x.Values.Kind() == jsontree.Object, "a row is not an object")
	case *model.Effect:
		c.require(x.Action == model.Insert || x.Rows != nil, "an update or a delete names no rows")
	case *model.Response:
		c.require(x.Status >= 200 && x.Status <= 999, "%d is no final HTTP status", x.Status)
	case *model.Observation:
		c.require(x.Status >= 200 && x.Status <= 999, "%d is no final HTTP status", x.Status)
		for _, edit := range x.Body {
			c.require(edit.At == "" || edit.At[0] == '/' &&
				strings.Count(edit.At, "/") <= limits.Nesting, "%.40q is no JSON pointer", edit.At)
		}
	case model.Paging:
		numbers := slices.AppendSeq([]int{x.FirstPage}, maps.Values(x.Tokens))
		c.require(slices.Min(numbers) >= 0 && slices.Max(numbers) <= farthestRow, "a page or a cursor is out of range")
	case *model.Sorting:
		for _, keys := range x.Named {
			c.require(len(keys) > 0, "a named order has no keys")
		}
	case model.Action:
		c.require(x == model.Insert || x == model.Update || x == model.Delete, "%.40q is no action", x)
	case model.OnDelete:
		c.require(x == model.Dangle || x == model.Clear || x == model.Cascade || x == model.Refuse ||
			x == "" && c.within != 0,
			"%.40q is no rule for a delete", x)
	case model.Op:
		c.require(x.Phrase() != "", "%.40q is no operator", x)
	case model.Apply:
		c.require(textFuncs[x.Func] != nil || valueFuncs[x.Func] != nil, "%.40q is no function", x.Func)
	case model.PageFact:
		c.require(slices.Contains(model.PageFacts, x.Name), "%.40q is no fact about a page", x.Name)
	case model.Random:
		c.require(x.Alphabet != "", "a random id has no alphabet")
	case model.TimeFormat:
		c.require(x.Layout != "" || x.Unit > 0, "a time has neither a layout nor a unit")
	}
	return c.problem == nil
}

func distinctNames(fields []model.Field) bool {
	names := make(map[string]bool, len(fields))
	for _, field := range fields {
		names[field.Name] = true
	}
	return len(names) == len(fields)
}

// members checks that a part has all that its tags require, and that any table it names exists.
func (c *checker) members(v reflect.Value) {
	c.require(v.Kind() != reflect.Pointer || !v.IsNil(), "a %s is null", v.Type())
	if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
		c.require(!hasGap(v), "a list has a gap")
		return
	}
	for _, member := range membersOfType(v.Type()) {
		switch value := v.Field(member.index); {
		case member.table && (value.String() != "" || !member.optional):
			c.require(c.schema.Table(value.String()) != nil, "there is no table %.80q", value.String())
		case isNil(value):
			c.require(member.optional, "a %s has no %q", strings.ToLower(v.Type().Name()), member.name)
		case hasGap(value):
			c.require(false, "%q has a gap", member.name)
		}
	}
}

func isNil(v reflect.Value) bool {
	if v.Kind() == reflect.Interface && !v.IsNil() {
		v = v.Elem()
	}
	return (v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface) && v.IsNil()
}

func hasGap(v reflect.Value) bool {
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		for _, item := range v.Seq2() {
			if isNil(item) {
				return true
			}
		}
	}
	return false
}

// taggedMember is a field of one of the model's structs.
type taggedMember struct {
	index           int
	name            string
	optional, table bool
}

var taggedMembers sync.Map // reflect.Type to []taggedMember

func membersOfType(t reflect.Type) []taggedMember {
	if known, ok := taggedMembers.Load(t); ok {
		return known.([]taggedMember)
	}
	var members []taggedMember
	for field := range t.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		members = append(members,
			taggedMember{field.Index[0], name, option != "", name == "table" || name == "shared_with"})
	}
	taggedMembers.Store(t, members)
	return members
}

// holdsTemplate keeps a rival from leading back to the template that it stands in.
func holdsTemplate(x model.Expr) (holds bool) {
	model.Walk(x, func(part any) bool {
		object, is := part.(*model.Object)
		holds = holds || is && object.Table != ""
		return !holds
	})
	return holds
}

package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// Field resolves a name that a request uses for a column, as in a sort or a filter: "dueDate", "author.name",
// "tags.team", "created" for created_at. It returns nil unless exactly such a field is known.
func (t *Table) Field(name string) Expr {
	name = fieldQuoting.Replace(name)
	if len(name) > limits.FieldName || strings.Count(name, ".")+strings.Count(name, "/") > limits.FieldSteps {
		return nil
	}
	if column := t.named(name, false); column != nil {
		return Col(column.Name)
	}
	for i, r := range name {
		if r != '.' && r != '/' {
			continue
		}
		if field := t.nested(name[:i], name[i+1:]); field != nil {
			return field
		}
	}
	if column := t.named(name, true); column != nil {
		return Col(column.Name)
	}
	if i := slices.IndexFunc(t.Columns, func(c *Column) bool { return strings.HasPrefix(c.Name, name+".") }); i >= 0 {
		return Col(t.Columns[i].Name)
	}
	if first, rest, dotted := strings.Cut(name, "."); dotted && (rowPrefixes.Has(first) || words.Fold(first) == words.Fold(t.Name)) {
		return t.Field(rest)
	}
	return nil
}

var (
	fieldQuoting = strings.NewReplacer("__", ".", "`", "", `"`, "")
	rowPrefixes  = words.NewSet("attributes attr fields data properties")
	keyNames     = words.NewSet("id pk primary_key natural")
	nameFiller   = words.NewSet("id at on time timestamp date is")
)

// named finds a column by its whole name or its last part; loosely, also with words such as "id" and "at" left out.
func (t *Table) named(name string, loosely bool) *Column {
	spell := words.Fold
	if loosely {
		if keyNames.Has(name) {
			return t.Column(t.Key)
		}
		spell = func(name string) string {
			return strings.Join(slices.DeleteFunc(slices.Clone(words.Stems(name)), func(w string) bool { return nameFiller[w] }), "")
		}
	} else if column := t.Column(name); column != nil {
		return column
	}
	wanted := spell(name)
	var byLastPart *Column
	for _, column := range t.Columns {
		for _, own := range append([]string{column.Name}, column.Aliases...) {
			if wanted != "" && spell(own) == wanted {
				return column
			}
			if i := strings.LastIndexByte(own, '.'); i > 0 && byLastPart == nil && wanted != "" && spell(own[i:]) == wanted {
				byLastPart = column
			}
		}
	}
	return byLastPart
}

func (t *Table) nested(first, rest string) Expr {
	column := t.named(first, false)
	switch {
	case column == nil:
		return nil
	case column.Ref == nil:
		return Coalesce{
			Pluck{Of: Col(column.Name), Key: "key", Value: "value", Equals: Text(rest), First: true},
			Pluck{Of: Col(column.Name), Key: "name", Value: "value", Equals: Text(rest), First: true},
			At{Col(column.Name), "/" + strings.ReplaceAll(rest, ".", "/")},
			memberless{column.Name, rest},
		}
	}
	if field := column.Ref.Table.Field(rest); field != nil {
		return Through(column, field)
	}
	return nil
}

// memberless is absent, and declines the call if the column holds a plain value, in which no name can be looked up.
type memberless struct{ column, name string }

// Eval implements Expr.
func (x memberless) Eval(e *Env) *jsontree.Value {
	if e.Value(e.Row, x.column).Text() == "" {
		return nil
	}
	return e.doubt("unrecorded-request", fmt.Sprintf("%q is neither an operator nor a member of %q", x.name, x.column))
}

// Through evaluates an expression on the row, or rows, that a reference column names.
func Through(column *Column, value Expr) Expr {
	if column.Ref.Many {
		return Each{Of: Follow(column), Value: value}
	}
	return One{Of: Follow(column), Value: value}
}

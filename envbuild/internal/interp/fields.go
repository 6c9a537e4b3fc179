package interp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// Field resolves a name that a request uses for a column, as in a sort or a filter: "dueDate", "author.name",
// "tags.team", "created" for created_at. It returns nil unless exactly such a field is known.
func (t *Table) Field(name string) model.Expr {
	name = fieldQuoting.Replace(name)
	if len(name) > limits.FieldName || strings.Count(name, ".")+strings.Count(name, "/") > limits.FieldSteps {
		return nil
	}
	if column := t.named(name, false); column != nil {
		return model.Col(column.Name)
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
		return model.Col(column.Name)
	}
	if i := slices.IndexFunc(t.Columns, func(c *model.Column) bool {
		return strings.HasPrefix(c.Name, name+".")
	}); i >= 0 {
		return model.Col(t.Columns[i].Name)
	}
	if first, rest, dotted := strings.Cut(name, "."); dotted &&
		(rowPrefixes.Has(first) || words.Fold(first) == words.Fold(t.Name)) {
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
func (t *Table) named(name string, loosely bool) *model.Column {
	spell := words.Fold
	if loosely {
		if keyNames.Has(name) {
			return t.Column(t.Key)
		}
		spell = func(name string) string {
			return strings.Join(slices.DeleteFunc(slices.Clone(words.Stems(name)), func(w string) bool {
				return nameFiller[w]
			}), "")
		}
	} else if column := t.Column(name); column != nil {
		return column
	}
	wanted := spell(name)
	var byLastPart *model.Column
	for _, column := range t.Columns {
		for _, own := range append([]string{column.Name}, column.Aliases...) {
			if wanted != "" && spell(own) == wanted {
				return column
			}
			if i := strings.LastIndexByte(own, '.'); i > 0 && byLastPart == nil && wanted != "" &&
				spell(own[i:]) == wanted {
				byLastPart = column
			}
		}
	}
	return byLastPart
}

func (t *Table) nested(first, rest string) model.Expr {
	column := t.named(first, false)
	switch {
	case column == nil:
		return nil
	case column.Ref == nil:
		return model.Coalesce{
			model.Pluck{Of: model.Col(column.Name), Key: "key", Value: "value", Equals: model.Text(rest), First: true},
			model.Pluck{Of: model.Col(column.Name), Key: "name", Value: "value", Equals: model.Text(rest), First: true},
			model.At{Of: model.Col(column.Name), Pointer: "/" + strings.ReplaceAll(rest, ".", "/")},
			memberless{column: column.Name, name: rest},
		}
	}
	if field := t.schema.Table(column.Ref.Table).Field(rest); field != nil {
		return model.Through(column, field)
	}
	return nil
}

// memberless is absent, and declines the call if the column holds a plain value, in which no name can be looked up.
type memberless struct {
	model.Local
	column, name string
}

func (x memberless) eval(e *Env) *jsontree.Value {
	if e.Value(e.Row, x.column).Text() == "" {
		return nil
	}
	return e.unknown("unrecorded-request",
		fmt.Sprintf("%q is neither an operator nor a member of %q", x.name, x.column))
}

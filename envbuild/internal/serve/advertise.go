package serve

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// advertiser words the arguments of a model's tools from what the model does with them. It shows none of the entities'
// own data, since a recorded id or name may be just what a task is about.
type advertiser struct {
	program *interp.Program
	choices map[cell][]string      // the values of each column that has only a few
	kinds   map[cell]jsontree.Kind // of the columns that hold numbers or flags
	data    map[string]bool        // the texts of all other columns, in lower case
}

type cell struct{ table, column string }

var (
	choice    = regexp.MustCompile(`^\pL[\pL_ -]*$`)
	integer   = regexp.MustCompile(`^-?[0-9]+$`)
	literal   = regexp.MustCompile(`'[^']*'|"[^"]*"|[\pL\pN][\pL\pN_.@-]*`)
	stateName = words.NewSet("state status stage phase priority type kind")
)

func newAdvertiser(p *interp.Program) *advertiser {
	const mostChoices, longestChoice = 8, 24
	ad := &advertiser{p, map[cell][]string{}, map[cell]jsontree.Kind{}, map[string]bool{}}
	for _, table := range p.Tables {
		for _, column := range table.Columns {
			at, texts := cell{table.Name, column.Name}, []string{}
			for _, row := range table.Rows {
				if v := row.Values.Get(column.Name); v.Kind() == jsontree.Number || v.Kind() == jsontree.Bool {
					ad.kinds[at] = v.Kind()
				} else if v.Kind() == jsontree.String && v.Text() != "" {
					texts = append(texts, v.Text())
				}
			}
			distinct := seq.Unique(texts)
			if len(distinct) <= mostChoices && (2*len(distinct) <= len(texts) || stateName.In(column.Name)) &&
				column.Ref == nil &&
				seq.Every(distinct, func(text string) bool {
					return len(text) <= longestChoice && choice.MatchString(text)
				}) {
				ad.choices[at] = distinct
				continue
			}
			for _, text := range distinct {
				ad.data[strings.ToLower(text)] = true
			}
		}
	}
	return ad
}

// use is what a tool's operations do with one argument.
type use struct {
	names  cell     // the column by which it names a row
	stored cell     // the column that it is stored in, or compared with
	only   []string // if set, no other value is taken
	paging bool
}

func (ad *advertiser) uses(tool string) map[string]*use {
	all := map[string]*use{}
	note := func(x model.Expr, change func(*use)) {
		model.Walk(x, func(part any) bool {
			switch part := part.(type) {
			case model.Arg:
				all[string(part)] = cmp.Or(all[string(part)], &use{})
				change(all[string(part)])
			case model.RowSet, model.Compare, model.Present, model.Empty:
				return false // these are about something else than the value
			}
			return true
		})
	}
	closed := func(values []*jsontree.Value) func(*use) {
		return func(u *use) {
			if seq.Every(values, func(v *jsontree.Value) bool { return v.Kind() == jsontree.String }) {
				u.only = seq.Unique(append(u.only, seq.Map(values, (*jsontree.Value).Text)...))
			}
		}
	}
	for _, op := range ad.program.Operations[tool] {
		model.Walk([]any{op.Bindings, op.Queries, op.Effects}, func(part any) bool {
			switch x := part.(type) {
			case model.Find:
				note(x.Value, func(u *use) { u.names = cmp.Or(u.names, cell{x.Table, x.Column}) })
			case model.Lookup:
				note(x.Of, func(u *use) { u.names = cmp.Or(u.names, cell{x.Table, x.From}) })
			case model.Compare:
				if column, is := x.Left.(model.Col); is {
					note(x.Right, func(u *use) { u.stored = cmp.Or(u.stored, cell{op.Table, string(column)}) })
				}
			case model.Paging:
				for _, pointer := range []string{x.Limit, x.Page, x.Offset, x.End} {
					note(model.Arg(pointer), func(u *use) { u.paging = true })
				}
			case *model.Effect:
				for _, set := range x.Set {
					note(set.Value, func(u *use) { u.stored = cmp.Or(u.stored, cell{x.Table, set.Name}) })
				}
			}
			return true
		})
		for pointer, accept := range op.Accepts {
			if len(ad.program.Operations[tool]) == 1 {
				note(model.Arg(pointer), closed(accept.Only))
			}
		}
	}
	for _, u := range all {
		table := seq.First(ad.program.Tables, func(t *model.Table) bool { return t.Name == u.stored.table })
		if table == nil {
			continue
		} else if c := seq.First(table.Columns, func(c *model.Column) bool {
			return c.Name == u.stored.column
		}); c != nil && c.Ref != nil {
			u.names = cmp.Or(u.names, cell{c.Ref.Table, c.Ref.Column})
		}
	}
	return all
}

// schema returns a tool's input schema.
func (ad *advertiser) schema(s *signature) *jsontree.Value {
	uses, schema := ad.uses(s.tool.Name), s.schema()
	properties, required := schema.Get("properties"), schema.Get("required").Items()
	for _, a := range s.arguments {
		pointer := [...]string{inPath: "/path/", inQuery: "/query/", inMember: "/body/", inBody: "",
			inDocument: ""}[a.place] + jsontree.Token(a.captured)
		property := properties.Get(a.name)
		switch a.place {
		case inPath, inQuery:
			property = ad.scalar(s, a, cmp.Or(uses[pointer], &use{}))
		case inMember:
			property = ad.member(s, a.schema, pointer, uses, s.sent(pointer))
			property = property.With("description", cmp.Or(property.Get("description"), text(shown(a.captured, plain))))
		case inBody:
			property = ad.member(s, a.schema, "/body", uses, s.sent("/body")).With("description", text("request body"))
			if !isRPC(s.tool) && len(s.sent("/body")) == len(s.replica.Exchanges(s.tool)) {
				required = append(slices.Clip(required), text(a.name))
			}
		}
		properties = properties.With(a.name, property)
	}
	if schema = schema.With("properties", properties); len(required) > 0 {
		schema = schema.With("required", array(required...))
	}
	return schema
}

// sent returns what the recorded calls had at a pointer into their arguments.
func (s *signature) sent(pointer string) (values []*jsontree.Value) {
	for _, exchange := range s.replica.Exchanges(s.tool) {
		if v := exchange.Call.Body.At(strings.TrimPrefix(pointer, "/body")); v != nil {
			values = append(values, v)
		}
	}
	return values
}

// scalar describes a path or query value. It travels as text, so a string is always admitted beside its real type.
func (ad *advertiser) scalar(s *signature, a *argument, u *use) *jsontree.Value {
	all := func(holds func(string) bool) bool { return len(a.recorded) > 0 && seq.Every(a.recorded, holds) }
	schema, examples := typed("string"), append(slices.Clone(ad.choices[u.stored]), a.recorded...)
	switch {
	case ad.kinds[u.stored] == jsontree.Bool || all(func(v string) bool { return v == "true" || v == "false" }):
		schema, examples = object(member("type", jsontree.NewStrings([]string{"boolean", "string"}))), nil
	case u.paging || ad.kinds[u.names] == jsontree.Number || all(integer.MatchString):
		schema, examples = object(member("type", jsontree.NewStrings([]string{"integer", "string"}))), nil
	case len(a.recorded) == 0 && (u.stored != cell{} || u.names != cell{} || s.purpose(a.captured) == "") &&
		len(examples) == 0 || seq.Some(a.recorded, integer.MatchString) || ad.kinds[u.stored] == jsontree.Number:
		schema = object(member("type", jsontree.NewStrings([]string{"string", "number"})))
	}
	about := []string{cmp.Or(s.purpose(a.captured), u.named())}
	if a.place == inPath {
		param := s.tool.Params[a.index]
		about = append(about, strings.Repeat("may hold slashes", seq.OneIf(param.Spans)),
			strings.Repeat(`"" is the root`, seq.OneIf(param.Optional)))
	}
	switch {
	case u.only != nil:
		about = append(about, ad.examples("one of ", u.only))
	case a.place == inPath && u.named() == "" && u.stored == cell{}: // no read tells what goes here
		about = append(about, ad.examples("such as ", a.recorded))
	case u.named() == "" && !strings.Contains(about[0], " contains "):
		about = append(about, ad.examples("such as ", examples))
	}
	if a.schema.Get("type").Text() == "array" {
		schema = arraySchema(schema)
	}
	return schema.With("description", text(cmp.Or(joined(about), shown(a.captured, plain))))
}

// member describes part of a body.
func (ad *advertiser) member(s *signature, schema *jsontree.Value, pointer string, uses map[string]*use,
	sent []*jsontree.Value) *jsontree.Value {
	if properties := schema.Get("properties"); properties != nil {
		schema = schema.With("properties", jsontree.MapItems(properties,
			func(i int, property *jsontree.Value) *jsontree.Value {
				inner := pointer + "/" + jsontree.Token(properties.Names()[i])
				return ad.member(s, property, inner, uses, s.sent(inner))
			}))
	}
	u := cmp.Or(uses[pointer], &use{})
	examples := seq.Map(seq.Keep(seq.FlatMap(sent, interp.Items),
		func(v *jsontree.Value) bool { return v.Kind() == jsontree.String }), (*jsontree.Value).Text)
	about := []string{cmp.Or(s.purpose(interp.ArgumentName(pointer)), u.named())}
	switch isText := schema.Get("type").Text() == "string"; {
	case u.only != nil && isText && !seq.Some(u.only, ad.isData) && !slices.Contains(u.only, ""):
		schema = schema.With("enum", jsontree.NewStrings(u.only))
	case u.named() != "":
	case len(ad.choices[u.stored]) > 0:
		about = append(about, ad.examples("such as ", append(slices.Clone(ad.choices[u.stored]), examples...)))
	case s.reads || u.stored == cell{} && seq.Every(examples, word.MatchString):
		about = append(about, ad.examples("such as ", examples))
	}
	if isRPC(s.tool) && schema.Get("type").Text() == "string" &&
		(ad.kinds[u.names] == jsontree.Number || len(examples) > 0 && seq.Every(examples, integer.MatchString)) {
		schema = schema.With("type", jsontree.NewStrings([]string{"string", "integer"}))
	}
	return schema.With("description", optional(joined(about)))
}

func (u *use) named() string {
	if u.names.table == "" {
		return ""
	}
	table := spoken(u.names.table)
	return table + " " + strings.TrimPrefix(spoken(u.names.column), table+"_")
}

// spoken is a table's or column's name for a reader.
func spoken(name string) string { return shown(model.Spoken(name), plain) }

var wordy = strings.NewReplacer(" equals this, or one of these", " is this", "the most rows to return", "page size",
	"the page to return", "page", "the direction of the order", "direction", "the order", "sort by",
	", such as the recorded ones", "")

// purpose is what the model learned that an argument of a read does.
func (s *signature) purpose(name string) string {
	return wordy.Replace(shown(cmp.Or(s.replica.View(s.tool), &model.ViewInfo{}).Arguments[name], strings.TrimSpace))
}

func (ad *advertiser) isData(text string) bool { return ad.data[strings.ToLower(text)] }

// examples lists some values that show a choice or a syntax, with any data inside them left out.
func (ad *advertiser) examples(lead string, values []string) string {
	values = seq.Map(seq.Drop(values, func(v string) bool { return v == "" || ad.isData(v) }), func(v string) string {
		return literal.ReplaceAllStringFunc(v, func(part string) string {
			if inner := strings.Trim(part, `'"`); ad.isData(inner) {
				return strings.Replace(part, inner, "…", 1)
			}
			return part
		})
	})
	if list, _, _ := strings.Cut(sample(seq.Unique(values), shortValues, plain), " ("); list != "" && list[0] != '(' {
		return lead + list
	}
	return ""
}

func joined(parts []string) string {
	return strings.Join(seq.Drop(parts, func(part string) bool { return part == "" }), "; ")
}

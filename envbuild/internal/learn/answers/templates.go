package answers

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/shapes"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// templating is templates under way.
type templating struct {
	*Answers
	showings map[siteMember][]showing // filled on first use, like the others
	ownModes map[siteMember][]Mode
	rows     map[siteColumn]model.RowSet
}

type siteMember struct {
	site   *schema.Site
	member *schema.Member
}

type siteColumn struct {
	site   *schema.Site // nil for all of the table's
	column *schema.Column
}

// underWay reports whether a site's template is being built, so that borrowing it would make a cycle.
func (b *templating) underWay(s *schema.Site) bool {
	x, started := b.templates[s]
	return started && x == nil
}

// template returns how a site shows the current row.
func (b *templating) template(s *schema.Site) model.Expr {
	if _, started := b.templates[s]; !started {
		b.templates[s] = nil
		b.templates[s] = b.level(s, len(s.Chain)-1)
	}
	return b.templates[s]
}

func (b *templating) level(s *schema.Site, level int) model.Expr {
	object := b.object(s, s.Roots[level], level)
	if level > 0 {
		return object
	}
	var whole model.Expr = object
	if object.Table = s.Table.Name; s.Table.Open() && s.Top && s.Endpoint.OK[0].Request.Document == "" {
		whole = model.Merge{Into: object, Patch: model.Col(schema.RestColumn), Deep: true}
	}
	if s.Projection != nil {
		return model.Project{
			Of:         whole,
			Names:      model.Arg(s.Projection.Pointer),
			Always:     s.Projection.Always,
			Everything: lexicon.Everything,
		}
	}
	return whole
}

// object returns the members that the site showed, in their order, then those that it would if the row had them.
func (b *templating) object(s *schema.Site, parent *schema.Member, level int) *model.Object {
	object, place := &model.Object{}, parent.Places[s]
	unshown := seq.Keep(parent.Children, func(m *schema.Member) bool {
		return place.Child(place.Spelling(m.Token)) == nil
	})
	for _, name := range append(place.Members(),
		seq.Map(unshown, func(m *schema.Member) string { return m.Token })...) {
		var x model.Expr
		if level > 0 && name == s.Chain[level-1].Name {
			x = b.level(s, level-1)
		} else if m := parent.Child(name); m != nil && name != shapes.MapKey {
			if x = b.member(s, m); m.AsList != nil && m.AsList.Embeds[s] != nil {
				x = model.Coalesce{orAbsent(x), orAbsent(b.member(s, m.AsList))}
			}
		}
		if x != nil {
			object.Fields = append(object.Fields, model.Field{Name: name, Value: x})
		}
	}
	return object
}

var lendMode = search.NewAbility("lend/mode",
	"an argument that changes what one read of a table shows does so on its others")

// member returns how a site shows a member, or nil if it never does.
func (b *templating) member(s *schema.Site, m *schema.Member) model.Expr {
	ways := b.showingsOf(s, m)
	if len(ways) == 0 {
		return nil
	}
	if col := ways[0].column; s.Top && s.Projection != nil && b.ExpandsByDots && col != nil && col.Target != nil &&
		m.Parent == s.Roots[0] {
		return expandable(s.Projection, m, col)
	}
	x := b.shown(s, m, ways[0].way)
	for _, other := range s.Table.Sites {
		lends := other.Top && s.Top && other.Endpoint.Tool.Method == s.Endpoint.Tool.Method && lendMode.On()
		if other != s && !lends || len(other.Groups) < 2 {
			continue
		}
		for _, mode := range b.modesOf(other, m) {
			asked := func(w showing) bool { return seq.Some(w.groups, mode.holds) }
			if other == s || b.showingsOf(other, m)[0].way == ways[0].way && !seq.Some(ways, asked) {
				x = model.If{Cond: mode.cond(), Then: orAbsent(b.shown(other, m, mode.way)), Else: orAbsent(x)}
				b.modes[s.Endpoint] = append(b.modes[s.Endpoint], mode)
			}
		}
	}
	return x
}

func (b *templating) shown(s *schema.Site, m *schema.Member, w way) model.Expr {
	switch col := w.column; {
	case col == nil:
		return nil
	case m.Grouped && m.Embeds[s] == nil && slices.Contains(col.Distinct(), schema.Opened):
		return b.group(s, m, col)
	case col.Fixed:
		return model.Const{Value: col.Distinct()[0]}
	case col.ReplyOnly:
		return b.reply(s, m)
	}
	return b.stored(s, m, w)
}

// group returns an object that is taken apart into columns, as the most like site that ever had one shows it.
func (b *templating) group(s *schema.Site, m *schema.Member, col *schema.Column) model.Expr {
	having := seq.Keep(s.Table.Sites, func(other *schema.Site) bool {
		return m.Places[other] != nil && len(m.Places[other].Objects) > 0 && m.Embeds[other] == nil
	})
	object := b.object(seq.Prefer(having, func(other *schema.Site) bool { return other == s },
		func(other *schema.Site) bool { return other.Top == s.Top }), m, 0)
	if len(col.Distinct()) == 1 {
		return object
	}
	return model.If{Cond: model.Same{Left: col.Expr(), Right: model.Const{Value: schema.Opened}}, Then: object,
		Else: col.Expr()}
}

// stored returns a column or, if the site embeds what that refers to or would do so, those rows.
func (b *templating) stored(s *schema.Site, m *schema.Member, w way) model.Expr {
	col, inner := w.column, m.Embeds[s]
	if inner == nil && (m.Places[s] == nil ||
		seq.Every(m.Places[s].Nodes, func(n shapes.Node) bool { return data.Empty(n.Value) })) {
		embedding := seq.Keep(s.Table.Sites, func(other *schema.Site) bool {
			return m.Embeds[other] != nil && !b.underWay(m.Embeds[other]) &&
				seq.Some(other.Groups, func(g *schema.Group) bool { return m.Columns[g] == col })
		})
		inner = m.Embeds[seq.Prefer(embedding, func(other *schema.Site) bool { return other.Top == s.Top })]
	}
	if w.bare || inner == nil || col.Target == nil || inner.Table != col.Target.Table || b.underWay(inner) {
		return search.Resting(b.StoredBy(col), col.Expr())
	}
	if !m.Many {
		return orPointer(model.One{Of: col.Follow(), Value: b.template(inner), Else: m.None}, col, inner)
	}
	all := model.Each{Of: b.embeddedRows(s, m, col), Value: b.template(inner), Key: mapKey(inner)}
	if m.None.Kind() == jsontree.Array || m.Parent.Child(m.Token) != m {
		return all
	}
	return model.WhenEmpty{Of: all, Is: m.None}
}

// orPointer keeps showing a reference whose row has gone, where a site shows such references as bare pointers.
func orPointer(row model.One, col *schema.Column, inner *schema.Site) model.Expr {
	pointer := seq.First(inner.Sightings, (*schema.Sighting).OnlyRefers)
	if pointer == nil || col.Ref.OnDelete != model.Dangle || col.Target.Member == nil {
		return row
	}
	key := &model.Object{Fields: []model.Field{{Name: col.Target.Member.Token, Value: col.Expr()}}}
	return model.If{Cond: model.Or{model.Empty{Of: col.Expr()}, model.Exists(row.Of)}, Then: row,
		Else: model.Merge{Into: model.Const{Value: pointer.Object}, Patch: key}}
}

// mapKey returns what names each row if the site's rows are shown as a map, or nil.
func mapKey(s *schema.Site) model.Expr {
	if name := s.Unit().Parent.KeyedBy; name != "" {
		return s.Roots[0].Child(name).Columns[s.Groups[0]].Expr()
	}
	return nil
}

// embeddedRows returns the rows of a list of references, in the order that all sites show them, or else this one does.
func (b *templating) embeddedRows(s *schema.Site, m *schema.Member, col *schema.Column) model.RowSet {
	var rows model.RowSet = col.Follow()
	if f := b.Of(col); f != nil && f.Rows != nil {
		rows = f.Rows
	}
	sorted := func(at siteColumn, sites ...*schema.Site) model.RowSet {
		if _, known := b.rows[at]; !known {
			b.rows[at] = b.sortedAsSeen(rows, m, col,
				seq.FlatMap(sites, func(s *schema.Site) []*schema.Sighting { return s.Sightings }))
		}
		return b.rows[at]
	}
	if everywhere := sorted(siteColumn{nil, col}, s.Table.Sites...); everywhere != nil {
		b.sorted[col] = true
		return everywhere
	}
	if here := sorted(siteColumn{s, col}, s); here != nil {
		return here
	}
	return rows
}

// sortedAsSeen returns rows in the order that some sightings list them in, or nil if they follow none.
func (b *templating) sortedAsSeen(rows model.RowSet, m *schema.Member, col *schema.Column,
	sightings []*schema.Sighting) model.RowSet {
	const mostSightings, mostKeys = 30, 3
	sightings = seq.Thin(seq.Keep(sightings, func(seen *schema.Sighting) bool { return seen.Values[m].Len() > 1 }),
		mostSightings)
	best := rules.Orders(col.Target.Table, rules.Pairs(seq.Map(sightings, func(seen *schema.Sighting) rules.Sequence {
		env := b.EnvAt(nil, seen.Call.Epoch)
		return rules.Sequence{Env: env, Rows: env.Rows(col.Target.Find(model.Const{Value: seen.Values[m]}))}
	})...), b.Queries.Usual(col.Target.Table)).Best()
	if len(sightings) == 0 || best.Misses > 0 || len(best.Rule) > mostKeys {
		return nil
	}
	return model.Sorted{Of: rows, Keys: best.Rule}
}

// reply explains a member that only a write's answer has.
func (b *templating) reply(s *schema.Site, m *schema.Member) model.Expr {
	shown := seq.Thin(seq.Keep(s.Sightings,
		func(seen *schema.Sighting) bool { return seen.Values[m.Parent] == schema.Opened }), mostCalls)
	examples := seq.Map(shown, func(seen *schema.Sighting) rules.Example {
		env := b.Env(seen.Call, seen.Call.Epoch).WithRow(b.RowOf(seen.Entity, seen.Call))
		return rules.Example{Situation: &rules.Situation{Call: seen.Call, Env: env}, Want: seen.Values[m]}
	})
	sources := append(rules.Arguments(s.Endpoint.OK), rules.Columns(s.Table.Data(), nil, weight.Faint)...)
	ranking := rules.Problem{Run: b.run, Name: m.Token, Creating: true, Sources: sources}.Solve(examples)
	return rules.Decide(b.run, model.Decision{Kind: "answer", Tool: s.Endpoint.Tool.Name, Subject: m.Name}, ranking,
		examples).Rule.Expr
}

// expandable shows a reference as its key, or as the entity if the request lists members below it, as in "author.name".
func expandable(p *schema.Projection, m *schema.Member, col *schema.Column) model.Expr {
	to := col.Target.Table
	whole := &model.Object{Table: to.Name}
	for _, member := range to.Levels[0].Children {
		if shown := seq.First(to.Data(), func(shown *schema.Column) bool {
			return shown.Member == member
		}); shown != nil {
			whole.Fields = append(whole.Fields, model.Field{Name: member.Token, Value: shown.Expr()})
		}
	}
	var embedded model.Expr = model.One{Of: col.Follow(), Value: whole, Else: jsontree.NewNull()}
	if col.Ref.Many {
		embedded = model.Each{Of: col.Follow(), Value: whole}
	}
	asked := model.Compare{Op: model.Prefix, Left: model.Apply{Func: "list", Of: model.Arg(p.Pointer)},
		Right: model.Text(m.Token + ".")}
	return model.If{Cond: asked, Then: embedded, Else: col.Expr()}
}

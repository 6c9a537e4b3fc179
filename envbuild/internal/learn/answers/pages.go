package answers

import (
	"cmp"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/lists"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// pageSources returns what an envelope or a header may say about a page.
func (r *responding) pageSources(index int, li *lists.List, sample []*schema.Call) []*rules.Source {
	var sources []*rules.Source
	for i, name := range model.PageFacts {
		sources = append(sources, &rules.Source{
			Expr: model.PageFact{
				Query: index,
				Name:  name,
			},
			Name:    cmp.Or(map[string]string{"total": "total_count", "count": "returned_size"}[name], name),
			Trusted: i < 2 || strings.HasSuffix(name, "cursor"),
			Far:     weight.Nuance.Each(i) / 2,
			Fact:    true,
		})
	}
	sources = append(sources, &rules.Source{Expr: model.Count{Of: li.Scope}, Name: "total_count", Fact: true,
		Far: weight.Conversion})
	for _, col := range li.Table.Data() {
		if col.Is(jsontree.Number) && col.Ref == nil && !lexicon.IDLike(col.Name) && !col.IsTime() {
			sum := model.Apply{Func: "sum", Of: model.Each{Of: model.Matched(index), Value: col.Expr()}}
			sources = append(sources, &rules.Source{Expr: sum, Name: col.Label(), Fact: true, Far: weight.Bound})
		}
	}
	if p := li.Query.Paging; p.Limit+p.Page+p.Cursor+p.Offset == "" || !seq.Some(sample, linksToItself) {
		return sources
	}
	for _, rel := range []string{"next", "previous", "first", "last", "self"} {
		for _, link := range r.links(index, rel) {
			sources = append(sources,
				&rules.Source{Expr: link, Name: rel, Trusted: true, Far: weight.Tie.Each(len(sources)) / 2})
		}
	}
	return sources
}

func linksToItself(c *schema.Call) bool {
	return seq.Some(append(data.Leaves(c.Body), c.Headers...),
		func(a data.Leaf) bool { return strings.Contains(a.Value.Text(), c.Record.Path) })
}

// links returns the ways that an application might spell a link to another page.
func (r *responding) links(index int, rel string) []model.PageLink {
	var links []model.PageLink
	for style := range 32 {
		link := model.PageLink{
			Query:     index,
			Rel:       rel,
			Sorted:    style&1 == 0,
			BareFirst: style&2 != 0,
			WithLimit: style&4 != 0,
			Always:    style&8 != 0,
		}
		if style&16 == 0 {
			link.Origin = r.Recording.Manifest.Origin
		}
		if !link.Always || rel == "first" || rel == "last" {
			links = append(links, link)
		}
	}
	return links
}

// cursorFor returns the next page's cursor for an envelope member that held one, though its form was not learned.
func (r *responding) cursorFor(examples []rules.Example) model.Expr {
	wants := rules.Wants(examples)
	if len(r.lists) == 0 || !seq.Some(wants, func(v *data.Value) bool {
		_, isCursor := r.lists[0].Query.Paging.Tokens[v.Text()]
		return isCursor
	}) {
		return nil
	}
	if none := seq.Keep(wants, data.Empty); len(none) > 0 {
		return model.Coalesce{model.PageFact{Name: "next_cursor"}, model.Const{Value: none[0]}}
	}
	return model.PageFact{Name: "end_cursor"}
}

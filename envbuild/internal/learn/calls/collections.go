package calls

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var splitCollections = search.NewAbility("split-collections",
	"a path parameter that chooses among tables, as in /tables/{name}/rows")

// collections holds the path parameters that choose among tables, by the route up to each, with a noun for each value.
type collections map[string]map[string]string

// findCollections finds the parameters under whose values a route shows objects with other members. If the recording makes
// a new value, they are folders of free-form data instead, and a copy must be able to make more.
func findCollections(run *search.Run, tools []*manifest.Tool, byTool map[*manifest.Tool][]*Call) collections {
	found := collections{}
	for _, tool := range seq.Keep(tools,
		func(tool *manifest.Tool) bool { return tool.ReadOnly() && splitCollections.On() }) {
		for position, param := range tool.Params {
			if param.Index == strings.Count(strings.Trim(tool.PathTemplate, "/"), "/") || found[Prefix(tool, position)] != nil {
				continue
			}
			groups := seq.GroupBy(seq.Drop(byTool[tool], func(c *Call) bool { return c.Failed || c.mainObject() == nil }),
				func(c *Call) string { return c.Request.Path[position] })
			fullest := seq.Map(groups, func(same []*Call) *Call {
				return seq.Most(same, func(c *Call) int { return c.mainObject().Len() })
			})
			if len(fullest) < 2 || !unlikeEachOther(fullest) ||
				seq.Some(fullest, func(c *Call) bool { return isMade(c.Request.Path[position], tools, byTool) }) {
				continue
			}
			nouns := map[string]string{}
			for _, c := range fullest {
				nouns[c.Request.Path[position]] = c.tableName(c.Request.Path[position],
					data.LastToken(data.Above(Prefix(tool, position))))
			}
			found[Prefix(tool, position)] = nouns
		}
	}
	return found
}

// mainObject returns the first object in the first list of a response, or nil.
func (c *Call) mainObject() *data.Value {
	lists := append([]*data.Value{c.Body}, seq.Map(data.Leaves(c.Body), func(a data.Leaf) *data.Value { return a.Value })...)
	return seq.First(lists, func(list *data.Value) bool { return list.Index(0).Kind() == jsontree.Object }).Index(0)
}

// unlikeEachOther reports whether most pairs of the calls show objects that each have members which the other lacks.
func unlikeEachOther(calls []*Call) bool {
	calls = seq.Thin(calls, 12)
	balance := 0
	for i, c := range calls {
		for _, other := range calls[:i] {
			a, b := c.mainObject().Names(), other.mainObject().Names()
			shared := seq.Count(a, func(name string) bool { return slices.Contains(b, name) })
			balance += 2*seq.OneIf(data.Overlap(a, b) < data.Alike && shared < min(len(a), len(b))) - 1
		}
	}
	return balance > 0
}

// isMade reports whether the first call that has a text, in its arguments or its answer, is a write.
func isMade(text string, tools []*manifest.Tool, byTool map[*manifest.Tool][]*Call) bool {
	firsts := seq.Map(tools, func(tool *manifest.Tool) *Call {
		return seq.First(byTool[tool], func(c *Call) bool { return !c.Failed && (c.Texts[text] || data.Holds(c.Body, text)) })
	})
	return seq.Most(seq.Keep(firsts, func(c *Call) bool { return c != nil }), func(c *Call) int { return -c.Index }).Writes
}

// tableName returns what a call's rows say that their table is called, as in "collectionName", or else the path's value.
func (c *Call) tableName(value, segment string) string {
	for name, v := range c.mainObject().Members() {
		if v.Kind() == jsontree.String &&
			(lexicon.TypeTags.Has(name) || lexicon.Title.In(name) && words.Affinity(name, segment) > lexicon.Related) {
			value = v.Text()
		}
	}
	return cmp.Or(lexicon.Noun(value), lexicon.Noun(segment))
}

// divide returns a part of an endpoint for each table that its calls choose.
func (found collections) divide(ep *Endpoint) []*Endpoint {
	for position, param := range ep.Tool.Params {
		nouns := found[Prefix(ep.Tool, position)]
		if nouns == nil || len(ep.Calls) == 0 ||
			!seq.Some(ep.Calls, func(c *Call) bool { return nouns[c.Request.Path[position]] != "" }) {
			continue
		}
		pointer := PathPointer(param)
		values := seq.Unique(seq.Map(ep.OK, func(c *Call) string { return c.Request.Path[position] }))
		if len(values) == 0 {
			break
		}
		return seq.Map(values, func(value string) *Endpoint {
			part := ep.part(model.Same{Left: model.Arg(pointer), Right: model.Text(value)}, pointer)
			part.Collection, part.template = cmp.Or(nouns[value], lexicon.Noun(value), ep.Noun()),
				strings.Replace(ep.Tool.PathTemplate, "{"+param.Name+"}", value, 1)
			part.Nouns = []string{part.Collection}
			return part
		})
	}
	return []*Endpoint{ep}
}

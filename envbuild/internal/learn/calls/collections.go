package calls

import (
	"cmp"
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

// findCollections finds the parameters under whose values a route shows objects with other members. If the recording
// makes a new value, they are folders of free-form data instead, and a copy must be able to make more.
func findCollections(run *search.Run, tools []*manifest.Tool, byTool map[*manifest.Tool][]*Call) collections {
	found := collections{}
	for _, tool := range seq.Keep(tools,
		func(tool *manifest.Tool) bool { return tool.ReadOnly() && splitCollections.On() }) {
		for position, param := range tool.Params {
			if param.Index == strings.Count(strings.Trim(tool.PathTemplate, "/"), "/") ||
				found[Prefix(tool, position)] != nil {
				continue
			}
			listing := seq.Drop(byTool[tool], func(c *Call) bool { return c.Failed || c.listed() == nil })
			groups := seq.GroupBy(listing, func(c *Call) string { return c.Request.Path[position] })
			fullest := seq.Map(groups, func(same []*Call) *Call {
				return seq.Most(same, func(c *Call) int { return c.listed()[0].Len() })
			})
			made := func(c *Call) bool { return isMade(c.Request.Path[position], tools, byTool) }
			if len(fullest) < 2 || !unlikeEachOther(fullest) || seq.Some(fullest, made) {
				continue
			}
			nouns := map[string]string{}
			for _, c := range fullest {
				value := c.Request.Path[position]
				name := cmp.Or(c.ownTable(data.LastToken(data.Above(Prefix(tool, position)))),
					titleOf(value, tools, byTool), value)
				nouns[value] = cmp.Or(lexicon.Noun(name), "row")
			}
			found[Prefix(tool, position)] = nouns
		}
	}
	return found
}

// listed returns the objects in the first list of a response, or nil.
func (c *Call) listed() []*data.Value {
	lists := append([]*data.Value{c.Body},
		seq.Map(data.Leaves(c.Body), func(a data.Leaf) *data.Value { return a.Value })...)
	return seq.First(lists, func(list *data.Value) bool { return list.Index(0).Kind() == jsontree.Object }).Items()
}

// unlikeEachOther reports whether, in most pairs of the calls, each lists several objects that all have a member which
// none of the other's has.
func unlikeEachOther(calls []*Call) bool {
	hasOwn := func(mine, theirs []*data.Value) bool {
		return len(mine) > 1 && seq.Some(mine[0].Names(), func(name string) bool {
			has := func(object *data.Value) bool { return object.Get(name) != nil }
			return seq.Every(mine, has) && !seq.Some(theirs, has)
		})
	}
	lists, balance := seq.Map(seq.Thin(calls, 12), (*Call).listed), 0
	for i, a := range lists {
		for _, b := range lists[:i] {
			balance += 2*seq.OneIf(hasOwn(a, b) && hasOwn(b, a) &&
				data.Overlap(a[0].Names(), b[0].Names()) < data.Alike) - 1
		}
	}
	return balance > 0
}

// isMade reports whether the first call that has a text, in its arguments or its answer, is a write.
func isMade(text string, tools []*manifest.Tool, byTool map[*manifest.Tool][]*Call) bool {
	firsts := seq.Map(tools, func(tool *manifest.Tool) *Call {
		return seq.First(byTool[tool], func(c *Call) bool {
			return !c.Failed && (c.Texts[text] || data.Holds(c.Body, text))
		})
	})
	return seq.Most(seq.Keep(firsts, func(c *Call) bool { return c != nil }), func(c *Call) int {
		return -c.Index
	}).Writes
}

// ownTable returns what a call's rows say that their table is called, as in "collectionName", or "".
func (c *Call) ownTable(segment string) string {
	object := c.listed()[0]
	return object.Get(seq.First(object.Names(), func(name string) bool {
		return lexicon.TypeTags.Has(name) || lexicon.Title.In(name) && words.Affinity(name, segment) > lexicon.Related
	})).Text()
}

// titleOf returns the name of the object with an id in some tool's first list, or "".
func titleOf(id string, tools []*manifest.Tool, byTool map[*manifest.Tool][]*Call) string {
	objects := seq.FlatMap(tools,
		func(tool *manifest.Tool) []*data.Value { return seq.FlatMap(seq.Head(byTool[tool], 1), (*Call).listed) })
	object := seq.First(objects, func(object *data.Value) bool { return object.Get("id").Text() == id })
	return object.Get(seq.First(object.Names(), lexicon.Title.Has)).Text()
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
			segments := strings.Split(ep.Tool.PathTemplate, "/")
			segments[param.Index+1] = value
			part.Collection, part.template = value, strings.Join(segments, "/")
			part.Nouns = []string{cmp.Or(nouns[value], lexicon.Noun(value), ep.Noun())}
			return part
		})
	}
	return []*Endpoint{ep}
}

package explore

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// tryShapes tries choosing a read's members, and adding the rows that its rows refer to or that refer to them.
func (x *explorer) tryShapes(r *route) {
	fields := seq.Drop(r.sample(), func(f field) bool { return strings.Contains(f.name, ".") })
	if r.Method != http.MethodGet || len(fields) < 2 {
		return
	}
	// tryTexts returns the last of the usual names with which some text had the effect.
	tryTexts := func(purpose, usual string, has effect, texts ...string) (working string) {
		for _, name := range strings.Fields(usual) {
			if t := x.dialect(purpose + name); len(texts) > 0 && !t.hopeless() &&
				t.note(x.try(r, has, 1+seq.OneIf(t.worked > 0), seq.Map(texts, func(text string) option {
					return option{jsontree.M(r.place(name), jsontree.NewString(text))}
				}))) {
				working = name
			}
		}
		return working
	}
	key := cmp.Or(at(r.kind.keyNames(r.richestAnswer.objects[0]), 0), fields[0].name)
	others := seq.Drop(fields, func(f field) bool { return f.name == key })
	tryTexts("choose ", projectionNames, reshapes, key+","+others[0].name,
		others[len(others)/2].name+","+others[0].name)

	above, below := x.relationsAbove(others), x.relationsBelow(r.kind)
	var nested []string
	for _, name := range above {
		for _, further := range x.relationsAbove(fieldsOf(x.kindCalled(name).objects())) {
			nested = append(nested, name+"."+further)
		}
	}
	if name := tryTexts("above ", expansionNames, expands, above...); name != "" {
		tryTexts("nested ", name, expands, seq.Head(nested, 2)...)
		if len(above) > 1 {
			tryTexts("both ", name, expands, above[0]+","+above[1])
		}
	}
	tryTexts("below ", expansionNames, expands, below...)
	if x.dialect("above expand").worked > 0 {
		tryTexts("via ", "expand", expands,
			seq.Map(below, func(name string) string { return name + "_via_" + r.kind.noun })...)
	}
	if x.dialect("choose fields").worked > 0 {
		tryTexts("dotted ", "fields", reshapes, seq.FlatMap(above, func(name string) []string {
			return []string{"*," + name + ".*", key + "," + name + ".id"}
		})...)
	}
}

var idEnding = regexp.MustCompile(`(_id|Id)$`)

// relationsAbove names the rows that some fields refer to by key.
func (x *explorer) relationsAbove(fields []field) []string {
	return seq.Unique(seq.Map(seq.Keep(fields, func(f field) bool {
		return x.kindCalled(f.name) != nil && !strings.Contains(f.name, ".")
	}), func(f field) string { return idEnding.ReplaceAllString(f.name, "") }))
}

// relationsBelow names the collections whose rows refer to a kind's.
func (x *explorer) relationsBelow(k *kind) []string {
	return seq.Unique(seq.Map(seq.Keep(x.routes, func(c *route) bool {
		return c.lists && c.kind != k && len(c.kind.rows) > 0 && x.related(c.kind.rows[0], k, 2) != nil
	}), func(child *route) string {
		return seq.Last(seq.Drop(segmentsOf(strings.TrimSuffix(child.PathTemplate, ".json")), lexicon.Thing.Has))
	}))
}

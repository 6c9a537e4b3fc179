package schema

import (
	"net/http"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// named visits each known entity whose key is among a call's arguments.
func (tr *tracker) named(c *Call, visit func(*Entity, data.Leaf)) {
	for _, t := range tr.tables {
		about := t.Affinity(c.Endpoint.Noun()) > lexicon.Similar
		for _, a := range c.Leaves {
			if !a.Value.IsScalar() || !about && !data.Distinctive(a.Value) {
				continue
			}
			identity := a.Value.Text()
			if t.Scoped {
				identity = identityText(c.Request.Path)
			}
			if e := tr.byIdentity[t][identity]; e != nil {
				visit(e, a)
			}
		}
	}
}

// forgetReplaced lets a create use the key of a deleted entity for a new one.
func (tr *tracker) forgetReplaced(c *Call) {
	ep := c.Endpoint
	action := ep.Tool.Method == http.MethodPost && c.Record.Status != http.StatusCreated &&
		!lexicon.CreateVerbs.In(ep.Verb) &&
		len(ep.Nouns) > 1 && ep.Item == nil
	if ep.Deletes() || ep.Updates() || action || c.Request.Body.Len() == 0 {
		return
	}
	makes := func(t *Table) bool {
		return ep.Item != nil && ep.Item.Table == t || ep.Item == nil && t.Affinity(ep.Noun()) > lexicon.Alike
	}
	forget := func(e *Entity, _ data.Leaf) {
		if e != nil && e.doomed && makes(e.Table) {
			delete(tr.byIdentity[e.Table], identityText(e.identity))
		}
	}
	tr.named(c, forget)
	for _, t := range seq.Keep(tr.tables, makes) {
		for _, a := range data.Leaves(c.Body) {
			isKey := ep.Item == nil ||
				len(t.Keys) == 1 && data.LastName(a.Pointer) == t.Keys[0] &&
					strings.Count(a.Pointer, "/") == len(ep.Item.Chain)
			if a.Value.IsScalar() && isKey {
				forget(tr.byIdentity[t][a.Value.Text()], a)
			}
		}
	}
}

// followRenames keeps an entity the same when a write gives it a new key and the old one is not seen again.
func (tr *tracker) followRenames(c *Call) {
	tr.named(c, func(e *Entity, from data.Leaf) {
		t, was := e.Table, from.Value.Text()
		if t.Surrogate() || e.key.Text() != was {
			return
		}
		to := seq.First(c.Leaves, func(to data.Leaf) bool {
			name, now := data.LastName(to.Pointer), to.Value.Text()
			return to.Value.Kind() == jsontree.String && !data.InPath(to.Pointer) && tr.byIdentity[t][now] == nil &&
				(words.Affinity(name, t.Keys[0]) >= lexicon.Alike || lexicon.Renamed.In(name)) &&
				seq.Some(tr.seenAt[t][now], func(at int) bool { return at >= c.Index })
		})
		if to.Value == nil || tr.outlives(t, was, c) {
			return
		}
		for _, other := range seq.Keep(tr.tables, func(other *Table) bool { return other == t || other.Surrogate() }) {
			tr.rekey(other, was, to.Value.Text())
		}
	})
}

// outlives reports whether a key is seen after a write, before any other write could have brought it back.
func (tr *tracker) outlives(t *Table, text string, write *Call) bool {
	until := seq.First(tr.sentBy[text], func(c *Call) bool { return c.Index > write.Index })
	return seq.Some(tr.seenAt[t][text], func(at int) bool {
		return at >= write.Index && (until == nil || at < until.Index)
	})
}

// rekey renames every identity that holds the old key, or a path below it.
func (tr *tracker) rekey(t *Table, was, now string) {
	for _, e := range t.Entities {
		before := identityText(e.identity)
		if tr.byIdentity[t][before] != e {
			continue
		}
		e.identity = seq.Map(e.identity, func(part string) string {
			if data.Within(part, was) {
				return now + part[len(was):]
			}
			return part
		})
		if after := identityText(e.identity); after != before {
			delete(tr.byIdentity[t], before)
			if tr.byIdentity[t][after] = e; !t.Surrogate() {
				e.key = jsontree.NewString(after)
			}
		}
	}
}

package wire

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// masks is a query that lists the members which an update sets, as update_mask does. The plain form has only those.
type masks struct {
	Name string `json:"name"`
}

var maskName = regexp.MustCompile(`(?i)^(update|field)_?mask(\.paths)?$`)

// masked returns the part of a body that a mask lists, or nil if it lists something that the body lacks.
func masked(body *value, query url.Values, name string) (part *value) {
	paths := strings.Split(strings.Join(query[name], ","), ",")
	if len(paths) > limits.CallFields {
		return nil
	}
	plain := map[string]string{}
	spell := func(name string) string {
		if _, known := plain[name]; !known {
			plain[name] = words.Plain(name)
		}
		return plain[name]
	}
	for _, path := range paths {
		pointer, v := "", body
		for token := range strings.SplitSeq(strings.TrimSpace(path), ".") {
			wanted := spell(token)
			member := seq.First(v.Names(), func(member string) bool { return spell(member) == wanted })
			pointer, v = pointer+"/"+jsontree.Token(member), v.Get(member)
		}
		if v == nil {
			return nil
		}
		part = part.WithAt(pointer, v)
	}
	return part
}

func updates(r record) bool { return r.Method == http.MethodPatch || r.Method == http.MethodPut }

func (m *masks) find(from recording) bool {
	for _, r := range seq.Keep(from.records, updates) {
		query := queryOf(r)
		for _, name := range seq.Keep(slices.Sorted(maps.Keys(query)), maskName.MatchString) {
			if succeeded(r) && masked(r.Request.JSON, query, name) != nil {
				m.Name = name
			}
		}
	}
	return m.Name != ""
}

// apply leaves any other mask in the query, for the model to know or refuse.
func (m *masks) apply(r *record) {
	if !updates(*r) {
		return
	}
	if part := masked(r.Request.JSON, queryOf(*r), m.Name); part != nil {
		setJSON(&r.Request, part)
		setQuery(r, m.Name, "")
	}
}

func (m *masks) unfold(records []record) []record { return each(records, m.apply) }

func (m *masks) serve(s Session, r record, next handler) Answer {
	m.apply(&r)
	return next(s, r)
}

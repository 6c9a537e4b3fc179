package manifest

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/wire"
	"github.com/rea-env/rea/internal/seq"
)

// succeed names the tools so that a name which the records give as they were sent means nothing else. A tool takes the
// name of the former one with its route, or else of the one with just its records and path values.
func (m *Manifest) succeed(former *Manifest) {
	var names []string
	byRoute, byRecord, heirs := map[string]*Tool{}, map[int]*Tool{}, map[*Tool][]*Tool{}
	for _, t := range former.Tools {
		names, byRoute[t.route()] = append(names, t.Name), t
		for _, ordinal := range t.Ordinals {
			byRecord[ordinal] = t
		}
	}
	for _, t := range m.Tools {
		for _, ordinal := range t.Ordinals {
			if was := byRecord[wire.Whole(ordinal)]; !slices.Contains(heirs[was], t) {
				heirs[was] = append(heirs[was], t)
			}
		}
	}
	given := map[*Tool]bool{nil: true}
	for _, t := range m.Tools {
		if was := byRoute[t.route()]; !given[was] {
			t.Name, given[was] = was.Name, true
		}
	}
	for _, t := range seq.Keep(m.Tools, func(t *Tool) bool { return t.Name == "" }) {
		was := byRecord[wire.Whole(t.Ordinals[0])]
		if !given[was] && len(heirs[was]) == 1 && was.Method == t.Method && t.takesValuesOf(was) &&
			seq.Every(t.Ordinals, func(ordinal int) bool { return byRecord[wire.Whole(ordinal)] == was }) {
			t.Name, given[was] = was.Name, true
		}
	}
	m.Former = names
	nameTools(m.Tools, names)
}

// takesValuesOf reports whether a tool's last path parameters are spelled as a former one's were. A codec may put one
// before them, or may take a segment such as Books(7) apart.
func (t *Tool) takesValuesOf(was *Tool) bool {
	added := len(t.Params) - len(was.Params)
	return added >= 0 && slices.EqualFunc(t.Params[added:], was.Params, func(now, then Param) bool {
		return seq.Every(now.Observed, func(value string) bool { return slices.Contains(then.Observed, value) })
	})
}

// route is equal for two tools that take the same requests.
func (t *Tool) route() string {
	segments := splitPath(t.PathTemplate)
	for _, p := range t.Params {
		segments[p.Index] = "{" + p.Rule + "}" + p.Suffix
	}
	return t.Method + " " + strings.Join(segments, "/") + " " + t.Operation.key()
}

package learn

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/model"
)

// projection is an argument that lists the members to show.
type projection struct {
	pointer string
	always  []string // shown whether listed or not
}

// findProjections recognises the argument, if any, by which each of a kind's reads is cut down to chosen members.
func (l *learner) findProjections(k *kind) {
	known := each(k.levels[0].children, func(m *member) string { return m.token })
	for _, s := range k.sites {
		ep := s.endpoint()
		if !s.top || ep.write {
			continue
		}
		for _, pointer := range pointersOf(ep.ok) {
			var extra []string
			narrows := false
			fits := every(s.chain[0].objects, func(n node) bool {
				listed := listedMembers(n.call.args.At(pointer))
				if listed == nil || slices.Contains(listed, "*") {
					return true
				}
				unlisted := keep(n.value.Names(), func(name string) bool { return !slices.Contains(listed, name) })
				extra, narrows = append(extra, unlisted...), true
				return 2*len(unlisted) < len(known)-len(listed) && len(unlisted) <= 2 && some(listed, func(name string) bool { return n.value.Get(name) != nil })
			})
			if fits && narrows && !inPath(pointer) && !sortWords.In(pointer) {
				ep.projection = &projection{pointer, unique(extra)}
			}
		}
	}
}

// shareProjections lets every read of entities take the projection that one of them takes, since frameworks provide these.
func (l *learner) shareProjections() {
	reads := keep(l.endpoints, func(ep *endpoint) bool { return !ep.write && (ep.item != nil || len(ep.lists) > 0) })
	for _, ep := range keep(reads, func(ep *endpoint) bool { return ep.projection == nil }) {
		donor := first(reads, func(donor *endpoint) bool {
			return donor.projection != nil && donor.tool.Method == ep.tool.Method && valuesAt(ep.ok, donor.projection.pointer) == nil
		})
		if donor != nil {
			ep.projection = donor.projection
		}
	}
}

func listedMembers(v *value) []string {
	if model.IsEmpty(v) {
		return nil
	}
	return each(model.List(v), func(name *value) string { return strings.Split(name.Text(), ".")[0] })
}

// omits reports whether a member is missing from a sighting only because the call did not ask for it.
func (seen *sighting) omits(m *member) bool {
	p := seen.call.endpoint.projection
	return p != nil && seen.values[m] == nil && !model.IsEmpty(seen.call.args.At(p.pointer))
}

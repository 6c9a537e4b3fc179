package manifest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
)

// branch is a node of the tree of routes.
type branch struct {
	literals map[string]*branch
	slots    []*slot            // the most particular first
	tools    map[string][]*Tool // by method
}

// slot is the edge that a parameter makes.
type slot struct {
	spans, optional bool
	suffix          string
	format          string // a format rule, if the parameter has one
	next            branch
}

// Resolve finds the tool that answers a request. A literal wins over a parameter, a parameter takes
// any value, and a final slash does not matter. The query may have its "?". It is safe for concurrent use.
func (m *Manifest) Resolve(method, rawPath, rawQuery string, body *jsontree.Value) (*Call, bool) {
	const usualSegments, usualParams = 12, 4
	segments := appendSegments(make([]string, 0, usualSegments), rawPath)
	tools, values := m.routes().find(strings.ToUpper(method), segments, make([]string, 0, usualParams))
	if len(tools) == 0 {
		return nil, false
	}
	call := &Call{Path: slices.Clip(values), Query: parseQuery(rawQuery), Body: body}
	if !call.choose(tools) {
		return nil, false
	}
	// Records have lost the credentials of their queries, and a client's own must not count as a new filter.
	call.Query = slices.DeleteFunc(call.Query, func(q QueryValue) bool {
		return !slices.Contains(call.Tool.QueryNames, q.Name) && capture.IsCredential(q.Name, q.Value)
	})
	return call, true
}

// Routes reports whether a method has a tool at a path.
func (m *Manifest) Routes(method, rawPath string) bool {
	tools, _ := m.routes().find(method, splitPath(rawPath), nil)
	return len(tools) > 0
}

// Methods returns the methods that have a tool at a path.
func (m *Manifest) Methods(rawPath string) []string {
	return slices.DeleteFunc([]string{"GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}, func(method string) bool {
		return !m.Routes(method, rawPath)
	})
}

func (m *Manifest) routes() *branch {
	root, _ := m.router.Load().(*branch)
	if root == nil {
		root = newRouter(m.Tools)
		m.router.Store(root)
	}
	return root
}

func newRouter(tools []*Tool) *branch {
	root := &branch{}
	for _, t := range tools {
		at, params := root, 0
		for i, raw := range splitPath(t.PathTemplate) {
			if p := t.paramAt(i); p >= 0 {
				at, params = at.slotFor(t.Params[p]), params+1
			} else {
				at = at.literalFor(unescape(raw))
			}
		}
		if params != len(t.Params) {
			continue // no built tool is like this, and its calls would lack values
		}
		if at.tools == nil {
			at.tools = map[string][]*Tool{}
		}
		at.tools[t.Method] = append(at.tools[t.Method], t)
	}
	return root
}

func (b *branch) literalFor(value string) *branch {
	if b.literals == nil {
		b.literals = map[string]*branch{}
	}
	if b.literals[value] == nil {
		b.literals[value] = &branch{}
	}
	return b.literals[value]
}

func (b *branch) slotFor(p Param) *branch {
	added := &slot{spans: p.Spans, optional: p.Optional, suffix: p.Suffix}
	if isFormatRule(p.Rule) {
		added.format = p.Rule
	}
	for _, s := range b.slots {
		if s.spans == added.spans && s.suffix == added.suffix && s.format == added.format {
			s.optional = s.optional || added.optional
			return &s.next
		}
	}
	b.slots = append(b.slots, added)
	slices.SortStableFunc(b.slots, func(x, y *slot) int {
		return cmp.Or(len(y.suffix)-len(x.suffix), len(y.format)-len(x.format))
	})
	return &added.next
}

func (b *branch) find(method string, path, values []string) ([]*Tool, []string) {
	if len(path) == 0 {
		if tools := b.tools[method]; len(tools) > 0 {
			return tools, values
		}
	} else if next := b.literals[unescape(path[0])]; next != nil {
		if tools, all := next.find(method, path[1:], values); tools != nil {
			return tools, all
		}
	}
	// Among several parameters, one whose format the value lacks is the last resort.
	for _, fitting := range [...]bool{true, false} {
		for _, s := range b.slots {
			if fitting != (len(b.slots) == 1 || s.fits(path)) {
				continue
			}
			if tools, all := s.find(method, path, values); tools != nil {
				return tools, all
			}
		}
	}
	return nil, nil
}

func (s *slot) fits(path []string) bool {
	return s.format == "" || len(path) > 0 && formatSegment(strings.TrimSuffix(path[0], s.suffix)).rule == s.format
}

// find takes as few segments as it can, which leaves literals after a span their turn.
func (s *slot) find(method string, path, values []string) ([]*Tool, []string) {
	if len(path) == 0 && s.optional {
		return s.next.find(method, nil, append(values, ""))
	}
	for n := 1; n <= len(path) && (n == 1 || s.spans); n++ {
		if !strings.HasSuffix(path[n-1], s.suffix) {
			continue
		}
		if tools, all := s.next.find(method, path[n:], append(values, "")); tools != nil {
			all[len(values)] = unescape(strings.TrimSuffix(strings.Join(path[:n], "/"), s.suffix))
			return tools, all
		}
	}
	return nil, nil
}

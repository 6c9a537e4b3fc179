package edit

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/sandbox"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/seq"
)

// Manifest returns a manifest with the names that a model's edits give its tools.
func Manifest(m *manifest.Manifest, edits *model.Edits) *manifest.Manifest {
	if edits == nil || len(edits.Renamed) == 0 {
		return m
	}
	return m.WithTools(seq.Map(m.Tools, func(tool *manifest.Tool) *manifest.Tool {
		renamed := *tool
		renamed.Name = cmp.Or(edits.Renamed[tool.Name], tool.Name)
		return &renamed
	}))
}

var toolName = regexp.MustCompile(`^[A-Za-z][\w-]{0,63}$`)

// CheckNames reports a new name that no client takes, or that two tools have.
func CheckNames(m *manifest.Manifest, edits *model.Edits) error {
	taken := map[string]bool{}
	for i, tool := range Manifest(m, edits).Tools {
		if tool.Name != m.Tools[i].Name && !toolName.MatchString(tool.Name) {
			return fmt.Errorf("%.80q is no name for a tool: use at most 64 letters, digits, _ and -", tool.Name)
		} else if taken[tool.Name] {
			return fmt.Errorf("two tools would be called %q", tool.Name)
		}
		taken[tool.Name] = true
	}
	return nil
}

// rename gives the tools their new names before anything is learned.
func (s *session) rename() error {
	s.manifest, s.renamed = s.original, map[string]string{}
	for _, e := range seq.Keep(s.script.Edits, func(e sandbox.Edit) bool { return e.Kind == "describe_tool" }) {
		a := s.argumentsOf(e, 0)
		tools, name, _ := a.describedTool()
		if a.err == nil && name != "" {
			s.renamed[s.original.Tools[slices.Index(s.manifest.Tools, tools[0])].Name] = name
			a.err = CheckNames(s.original, &model.Edits{Renamed: s.renamed})
			s.manifest = Manifest(s.original, &model.Edits{Renamed: s.renamed})
		}
		if a.err != nil {
			return s.fault(e, a.err)
		}
	}
	return nil
}

func routeOf(tool *manifest.Tool) string { return tool.Method + " " + tool.PathTemplate }

// sameRoute reports whether a path is a tool's template, whatever stands for its parameters.
func sameRoute(path string, tool *manifest.Tool) bool {
	given, own := segments(path), segments(tool.PathTemplate)
	return len(given) == len(own) &&
		slices.EqualFunc(given, own, func(a, b string) bool { return a == b || strings.HasPrefix(b, "{") })
}

func segments(path string) []string { return strings.Split(strings.Trim(path, "/"), "/") }

// toolsNamed returns the tools that a text names: by a name or a pattern of names, or as "METHOD /route",
// perhaps ending in *.
func (s *session) toolsNamed(text string) ([]*manifest.Tool, error) {
	method, route, _ := strings.Cut(text, " ")
	var found []*manifest.Tool
	for i, tool := range s.manifest.Tools {
		byNew, _ := path.Match(text, tool.Name) // a malformed pattern matches nothing
		start, open := strings.CutSuffix(text, "*")
		if byNew || open && route != "" && strings.HasPrefix(routeOf(tool), start) ||
			text == s.original.Tools[i].Name || method == tool.Method && sameRoute(route, tool) {
			found = append(found, tool)
		}
	}
	// A route with a fixed segment is that tool's, and not one whose parameter would take the segment too.
	if fewest := seq.Most(found, func(tool *manifest.Tool) int { return -len(tool.Params) }); route != "" &&
		!strings.HasSuffix(route, "*") {
		found = seq.Keep(found, func(tool *manifest.Tool) bool { return len(tool.Params) == len(fewest.Params) })
	}
	if found == nil {
		spell := func(tool *manifest.Tool) string { return tool.Name }
		if strings.Contains(text, "/") {
			spell = routeOf
		}
		return nil, fmt.Errorf("there is no tool %.120q; %s", text,
			display.Nearest(text, seq.Unique(seq.Map(s.manifest.Tools, spell))))
	}
	return found, nil
}

// typeNamed reads the name of a type: its noun, its collection's route, or a tool, perhaps with #member after it.
func (s *session) typeNamed(text string) (facts.Type, error) {
	route, member, _ := strings.Cut(text, "#")
	t := facts.Type{Spelled: text, Member: member, Segments: segments(route)}
	var tools []*manifest.Tool
	var err error
	switch table := seq.First(s.unedited.Tables, func(t *model.Table) bool { return t.Name == text }); {
	case table != nil:
		// Other facts may change a type's name, but not the reads that show it.
		t.Segments, tools = segments(table.Collection), seq.Keep(s.manifest.Tools, func(tool *manifest.Tool) bool {
			return seq.Some(s.unedited.Operations[tool.Name], func(op *model.Operation) bool {
				return op.Table == text && !op.Writes
			})
		})
	case strings.HasPrefix(route, "/"):
		if tools = seq.Keep(s.manifest.Tools, func(tool *manifest.Tool) bool {
			return sameRoute(route, tool) || sameRoute(route+"/{}", tool)
		}); tools == nil {
			routes := seq.Unique(seq.Map(s.manifest.Tools, func(tool *manifest.Tool) string {
				return tool.PathTemplate
			}))
			err = fmt.Errorf("there is no route %.120q; %s", route, display.Nearest(route, routes))
		}
	default:
		if tools, err = s.toolsNamed(route); !strings.ContainsAny(text, "/#") {
			err = nil // it may be a noun that another edit gives
		}
	}
	t.Tools = seq.Map(tools, func(tool *manifest.Tool) string { return tool.Name })
	if len(t.Tools) == 0 {
		t.Tools = nil
	}
	return t, err
}

// tableOf returns the table that a type is in a model.
func tableOf(m *model.Model, named facts.Type) (*model.Table, error) {
	find := func(name string) *model.Table {
		return seq.First(m.Tables, func(t *model.Table) bool { return t.Name == name || t.Collection == name })
	}
	if t := find(named.Spelled); t != nil {
		return t, nil
	}
	for _, tool := range named.Tools {
		for _, op := range m.Operations[tool] {
			t := find(op.Table)
			if t == nil || len(m.Operations[tool]) > 1 && op.When != nil &&
				!slices.Equal(segments(t.Collection), seq.Head(named.Segments,
					len(segments(t.Collection)))) {
				continue
			}
			if c, _ := columnOf(t, named.Member); named.Member == "" {
				return t, nil
			} else if c != nil && c.Ref != nil {
				return find(c.Ref.Table), nil
			}
		}
	}
	return nil, fmt.Errorf("the model has no type %.120q; %s", named.Spelled,
		display.Nearest(named.Spelled, seq.Map(m.Tables, func(t *model.Table) string { return t.Name })))
}

func columnOf(t *model.Table, name string) (*model.Column, error) {
	if t == nil {
		return nil, errors.New("there is no such type")
	}
	if c := seq.First(t.Columns, func(c *model.Column) bool { return c.Name == name }); c != nil {
		return c, nil
	}
	return nil, fmt.Errorf("%s has no field %.80q; %s", t.Name, name,
		display.Nearest(name, seq.Map(t.Columns, func(c *model.Column) string { return c.Name })))
}

package manifest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/seq"
)

// maxName leaves room for the prefix that clients put before a tool's name.
const maxName = 48

// reservedNames belong to AgentEnv's gateway, which drops every tool when a name is served twice,
// and to its OpenEnv adapter.
const reservedNames = "get_time list_website_urls schedule_check reset step state close end_turn"

var (
	unnamedLiterals = seq.Words("api apis namespaces default")
	notNameText     = regexp.MustCompile(`[^a-z0-9]+`)
	bareVersion     = regexp.MustCompile(`^\d[\d.-]*$`)
)

func cut(name string, length int) string {
	return strings.TrimRight(name[:min(len(name), length)], "_")
}

// nameTools names the tools that have no name yet, avoiding some names.
func nameTools(tools []*Tool, avoided []string) {
	// Where names collide, the tool with the most records keeps the plain one.
	tools = seq.Keep(tools, func(t *Tool) bool { return t.Name == "" })
	slices.SortStableFunc(tools, func(a, b *Tool) int { return len(b.Ordinals) - len(a.Ordinals) })
	taken := seq.Words(reservedNames + " " + strings.Join(avoided, " "))
	for _, t := range tools {
		t.Name = unique(cut(t.baseName(), maxName), taken)
	}
}

func (t *Tool) baseName() string {
	operation := identifier(t.operationName())
	if operation != "" && t.Operation.Member == "" {
		return operation
	}
	parts, segments := []string{t.Method}, splitPath(t.PathTemplate)
	for i, raw := range segments {
		if p := t.paramAt(i); p >= 0 {
			raw = t.Params[p].Suffix
		}
		literal := unescape(raw)
		if unnamedLiterals[literal] || isVersion(literal) || bareVersion.MatchString(literal) ||
			literal == "uid" && t.paramAt(i+1) >= 0 {
			continue
		}
		// What follows a dot is a file type or a domain, unless it is the verb, as in tasks.create.
		stem, rest, _ := strings.Cut(literal, ".")
		if reads, writes := verbOf(rest); reads || writes {
			stem = literal
		}
		parts = append(parts, stem)
	}
	parts = append(parts, operation)
	if len(t.Params) > 0 {
		parts = append(parts, "by")
	}
	for _, p := range t.Params {
		parts = append(parts, p.Name)
	}
	return cmp.Or(strings.Trim(notNameText.ReplaceAllString(strings.ToLower(strings.Join(parts, "_")), "_"), "_"),
		"call")
}

func (t *Tool) operationName() string {
	if t.Operation == nil {
		return ""
	}
	return t.Operation.Name
}

// paramAt returns the position in Params of a segment's parameter, or -1 for a literal.
func (t *Tool) paramAt(segment int) int {
	return slices.IndexFunc(t.Params, func(p Param) bool { return p.Index == segment })
}

// ReadOnly reports whether the tool only reads: by its method, its GraphQL kind or the verb in its name.
func (t *Tool) ReadOnly() bool {
	if t.Reads {
		return true
	}
	if op := t.Operation; op != nil {
		if op.Style == GraphQL {
			return op.Kind == "query"
		}
		if reads, writes := verbOf(op.Name); reads || writes {
			return reads && (safe(t.Method) || t.Method == "POST")
		}
	}
	if t.Method != "POST" {
		return safe(t.Method) || t.Method == "QUERY" || t.Method == "SEARCH" || t.Method == "PROPFIND" ||
			t.Method == "REPORT"
	}
	if slices.Contains(t.Statuses, 201) {
		return false
	}
	segments := splitPath(t.PathTemplate)
	for i, raw := range slices.Backward(segments) {
		p := t.paramAt(i)
		if p >= 0 {
			raw = t.Params[p].Suffix
		}
		reads, writes := verbOf(strings.TrimSuffix(unescape(raw), ".view"))
		if last := i == len(segments)-1; writes || reads && (last || raw == "search" || raw == "query") {
			// After an entity's id these report an event or add to it, as in /posts/7/read.
			event := i > 0 && t.paramAt(i-1) >= 0 &&
				(raw == "read" || raw == "view" || raw == "select" || raw == "validate")
			return reads && !event
		}
	}
	return false
}

package manifest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var (
	selectorNames = seq.Words("action op operation method cmd command do fn func function call procedure")
	operationText = regexp.MustCompile(`^[A-Za-z_][\w.:/-]{0,79}$`)
)

// operationGroup is the lines of one tool. Lines that name no operation have none.
type operationGroup struct {
	operation *Operation
	lines     []*line
}

// splitOperations parts the lines of one route by the operation that each names.
func splitOperations(lines []*line) []operationGroup {
	if isGraphQL(lines) {
		return splitGraphQL(lines)
	}
	selector := findSelector(lines)
	if selector == nil {
		return []operationGroup{{nil, lines}}
	}
	var groups []operationGroup
	for _, same := range seq.GroupBy(lines, func(l *line) string { return selector.nameIn(l.sent()) }) {
		group := operationGroup{lines: same}
		if name := selector.nameIn(same[0].sent()); name != "" {
			group.operation = &Operation{Style: selector.Style, Member: selector.Member, Name: name}
		}
		groups = append(groups, group)
	}
	return groups
}

// sent is the query and body as they travelled.
func (l *line) sent() *Call { return &Call{Query: parseQuery(l.Query), Body: requestBody(l.Record)} }

// nameIn reads the name of the operation from where op's style carries it.
func (op *Operation) nameIn(sent *Call) string {
	switch op.Style {
	case QueryMember:
		return sent.queryValue(op.Member)
	case BodyMember:
		return sent.Body.Get(op.Member).Text()
	}
	return sent.Body.Get("method").Text()
}

// findSelector finds what names the operation on a route, if anything does.
func findSelector(lines []*line) *Operation {
	if seq.Some(lines, func(l *line) bool { return isJSONRPC(l.Request.JSON, l.Response.JSON) }) {
		return &Operation{Style: JSONRPC}
	}
	lines = seq.Keep(lines, (*line).succeeded)
	if len(lines) == 0 {
		return nil
	}
	sent := make([]*Call, len(lines))
	for i, l := range lines {
		sent[i] = l.sent()
	}
	var candidates []*Operation
	first := sent[0]
	for _, q := range first.Query {
		candidates = append(candidates, &Operation{Style: QueryMember, Member: q.Name})
	}
	for _, name := range first.Body.Names() {
		candidates = append(candidates, &Operation{Style: BodyMember, Member: name})
	}
	if i := slices.IndexFunc(candidates, func(op *Operation) bool { return op.selects(lines, sent) }); i >= 0 {
		return candidates[i]
	}
	return nil
}

func isJSONRPC(request, response *jsontree.Value) bool {
	answered := response.Get("result") != nil || response.Get("error") != nil
	return request.Get("method").Kind() == jsontree.String &&
		(request.Get("jsonrpc") != nil || request.Get("params") != nil && request.Get("id") != nil && answered)
}

// selects reports whether a member holds verbs on every call, and is no field or filter of the data.
// Under a name that is not customary it takes three values, all of them verbs, some reading and some writing.
func (op *Operation) selects(lines []*line, sent []*Call) bool {
	var names []string
	for _, call := range sent {
		name := op.nameIn(call)
		if !operationText.MatchString(name) {
			return false
		}
		names = append(names, name)
	}
	names = seq.SortedSet(names)
	var reading, writing int
	for _, name := range names {
		if reads, writes := verbOf(name); reads && name != "GET" {
			reading++
		} else if writes && name != "PUT" && name != "PATCH" && name != "DELETE" {
			writing++
		}
	}
	customary := selectorNames[strings.ToLower(op.Member)] && reading+writing > 0 &&
		(len(names) > 1 || op.Style == QueryMember)
	if !customary && (len(names) < 3 || reading == 0 || writing == 0 || reading+writing < len(names)) {
		return false
	}
	return !seq.Some(lines, func(l *line) bool { return holdsField(l.Response.JSON, op.Member, op.nameIn(l.sent())) })
}

// holdsField reports whether an entity in v, an object with an id, has a member of that name and text.
func holdsField(v *jsontree.Value, name, text string) bool {
	if v.Get(name).Text() == text &&
		seq.Some(v.Names(), func(n string) bool { return strings.HasSuffix(strings.ToLower(n), "id") }) {
		return true
	}
	return seq.Some(v.Items(), func(item *jsontree.Value) bool { return holdsField(item, name, text) })
}

// choose picks among the tools of one route, and unwraps the call for it.
func (c *Call) choose(tools []*Tool) bool {
	i := slices.IndexFunc(tools, func(t *Tool) bool { return t.Operation != nil })
	name := ""
	switch {
	case i < 0:
	case tools[i].Operation.Style == GraphQL:
		if sent := readGraphQL(c); sent.present() {
			return c.chooseGraphQL(tools, sent)
		}
	default:
		name = tools[i].Operation.nameIn(c)
	}
	if i = slices.IndexFunc(tools, func(t *Tool) bool { return t.operationName() == name }); i < 0 {
		return false
	}
	c.Tool = tools[i]
	c.unwrap()
	return true
}

// unwrap leaves in the call only what the tool takes as arguments.
func (c *Call) unwrap() {
	c.dropQuery(c.Tool.ClockQueryNames...)
	switch op := c.Tool.Operation; {
	case op == nil:
	case op.Style == GraphQL:
		c.setGraphQL(readGraphQL(c))
	case op.Style == JSONRPC:
		c.ID, c.Body = c.Body.Get("id"), c.Body.Get("params")
	case op.Style == QueryMember:
		c.dropQuery(op.Member)
	case op.Style == BodyMember:
		c.Body = c.Body.With(op.Member, nil)
	}
}

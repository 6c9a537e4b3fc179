package manifest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/wire"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Options steer Build. The zero value applies the format rules alone, to the primary origin.
type Options struct {
	Rules  []string // template rules, in any order; see [OptInRules]
	Origin string   // an origin, or its host, to use in place of the primary one
	// AsSent takes each record as it is. So does any set of rules without observed-identity.
	AsSent bool
}

var unknowns = []Unknown{
	{"authorization-model", "The records do not show who else may make these calls, or what they would see."},
	{"response-semantics", "The records show what was answered, not everything that the application can answer."},
	{"state-transition", "Request lines do not show what a write changes; only later reads can."},
}

// Build groups records into tools. Equal input gives an equal manifest. A capture that
// yields no tool is an error, which says why and names the origins that it holds.
func Build(records []capture.Record, options Options) (*Manifest, error) {
	if err := CheckRules(options.Rules); err != nil {
		return nil, err
	}
	origins := rankOrigins(records)
	chosen, err := chooseOrigin(origins, options.Origin)
	if err != nil {
		return nil, err
	}
	origin := origins[chosen].Origin
	others := slices.Delete(origins, chosen, chosen+1)
	options.AsSent = options.AsSent || !slices.Contains(options.Rules, observedIdentity)
	m := newManifest(origin, others)
	if !options.AsSent {
		m.Wire = wire.Find(records, origin, siblings(records, options))
		m.OtherOrigins = slices.DeleteFunc(slices.Clone(others), func(o OriginCount) bool {
			return slices.Contains(m.Wire.Joined(), o.Origin)
		})
	}
	beyondJSON := m.addTools(m.Wire.Unfold(records), options)
	if len(m.Tools) == 0 {
		return nil, m.whyEmpty()
	}
	former := newManifest(origin, others)
	if options.AsSent = true; m.Wire != nil || beyondJSON {
		former.addTools(records, options)
		nameTools(former.Tools, nil)
	}
	m.succeed(former)
	return m, nil
}

func newManifest(origin string, others []OriginCount) *Manifest {
	return &Manifest{Origin: origin, Name: originName(origin), Unknowns: slices.Clone(unknowns), OtherOrigins: others,
		Records: []Citation{}, Excluded: []Exclusion{}}
}

// siblings returns the origins that have an API, and so may be served together. Naming an origin asks for it alone.
func siblings(records []capture.Record, options Options) (origins []string) {
	for i := range records {
		if r := &records[i]; options.Origin == "" && !slices.Contains(origins, r.Origin) && r.Response.JSON != nil &&
			jsonLike(r) && !telemetry(r) && !staticFile(r) {
			origins = append(origins, r.Origin)
		}
	}
	return origins
}

// addTools gives the manifest its unnamed tools. It reports whether some write counted though it answered with a
// redirect or a page.
func (m *Manifest) addTools(records []capture.Record, options Options) (beyondJSON bool) {
	lines, rest := selectLines(records, m.Origin, options.AsSent)
	withinScope(lines, m.Wire.ScopeSegment(), func() { applyRules(lines, options.Rules) })

	cited := map[*capture.Record]*Tool{}
	for _, route := range seq.GroupBy(lines, (*line).route) {
		m.addRoute(route, cited)
	}
	slices.SortStableFunc(m.Tools, func(a, b *Tool) int {
		return cmp.Or(cmp.Compare(a.PathTemplate, b.PathTemplate), cmp.Compare(a.Method, b.Method),
			cmp.Compare(a.operationName(), b.operationName()))
	})
	m.adopt(rest, cited)
	m.describe(records, cited)
	if !options.AsSent {
		m.findStructure(records, cited)
	}
	return seq.Some(lines, func(l *line) bool { return l.beyondJSON })
}

// withinScope applies the rules to the paths as the application has them,
// without the header's value that wire put first.
func withinScope(lines []*line, scope string, applyRules func()) {
	scoped := seq.Keep(lines, func(l *line) bool {
		return scope != "" && len(l.segments) > 2 && l.segments[0].raw == scope
	})
	values := make([]string, len(scoped))
	for i, l := range scoped {
		values[i], l.segments = l.segments[1].raw, l.segments[2:]
	}
	applyRules()
	for i, l := range scoped {
		l.segments = append([]segment{{raw: scope}, {raw: values[i], rule: "header", name: scope}}, l.segments...)
	}
}

// selectLines parts an origin's records into the lines that shape routes, and the rest.
func selectLines(records []capture.Record, origin string, asSent bool) (lines []*line, rest []*capture.Record) {
	var all []*line
	for i := range records {
		if r := &records[i]; r.Origin == origin && exchanged(r) {
			all = append(all, newLine(r))
		}
	}
	if !asSent {
		markWritesBeyondJSON(all)
	}
	api := map[string]bool{}
	for _, group := range seq.GroupBy(all, (*line).route) {
		api[group[0].route()] = isAPI(group)
	}
	for _, l := range all {
		if api[l.route()] && (underAPI(l.Path) || !navigation(l.Record)) {
			lines = append(lines, l)
		} else {
			rest = append(rest, l.Record)
		}
	}
	return lines, rest
}

// markWritesBeyondJSON finds the writes that answer with a redirect or a page, and yet are calls of the API: they send
// JSON, or their address is at or beside one that is read as JSON.
func markWritesBeyondJSON(lines []*line) {
	read := map[string]bool{}
	for _, l := range seq.Keep(lines, func(l *line) bool { return l.Response.JSON != nil && len(l.segments) > 1 }) {
		read[pattern(l.segments)] = true
		if last := len(l.segments) - 1; l.segments[last].rule != "" {
			read[pattern(l.segments[:last])] = true
		}
	}
	for _, l := range seq.Keep(lines, func(l *line) bool { return !safe(l.Method) && len(l.segments) > 0 }) {
		seeOther := (l.Status == 302 || l.Status == 303) && l.Response.Header("Location") != ""
		l.beyondJSON = (seeOther || l.succeeded() && isHTML(l.Record)) &&
			!strings.HasPrefix(l.Request.Header("Accept"), "text/html") &&
			(strings.Contains(l.Request.ContentType, "json") || read[pattern(l.segments)] ||
				read[pattern(l.segments[:len(l.segments)-1])])
	}
}

func isAPI(group []*line) bool {
	first := group[0]
	return underAPI(first.Path) ||
		seq.Some(group, func(l *line) bool { return jsonLike(l.Record) || l.beyondJSON }) ||
		!safe(first.Method) && seq.Some(group, (*line).succeeded) &&
			seq.Every(group, func(l *line) bool { return empty(l.Record) || l.Status >= 400 })
}

// addRoute adds a tool for each operation that the lines of one method and route show.
func (m *Manifest) addRoute(lines []*line, cited map[*capture.Record]*Tool) {
	model := lines[max(0, slices.IndexFunc(lines, (*line).succeeded))]
	// A redirect that only corrects the final slash is no answer of the route.
	lines = seq.Keep(lines, func(l *line) bool { return l.slash == model.slash || !redirected(l.Record) })
	for _, group := range splitOperations(lines) {
		tool := &Tool{Method: model.Method, PathTemplate: model.template(), Params: model.params(),
			Operation: group.operation}
		m.Tools = append(m.Tools, tool)
		for _, l := range group.lines {
			cited[l.Record] = tool
		}
	}
}

// adopt gives errors and empty answers to the tool of their route, whatever their media type.
func (m *Manifest) adopt(rest []*capture.Record, cited map[*capture.Record]*Tool) {
	for _, r := range rest {
		if call := m.borrowsRoute(r); call != nil {
			cited[r] = call.Tool
		}
	}
}

func (m *Manifest) borrowsRoute(r *capture.Record) *Call {
	if r.Status < 400 && (!empty(r) || redirected(r)) || navigation(r) {
		return nil
	}
	call, found := m.Resolve(r.Method, r.Path, r.Query, requestBody(r))
	// A parameter at the root would take in every missing asset.
	if !found || assetPath(r.Path) && strings.HasPrefix(call.Tool.PathTemplate, "/{") {
		return nil
	}
	return call
}

// Classify resolves a record of another capture, whatever its origin. It reports false for a page, an
// asset or anything else that Build would exclude. The call is nil for API traffic that no tool answers.
func (m *Manifest) Classify(r *capture.Record) (call *Call, api bool) {
	if !exchanged(r) || !underAPI(r.Path) && navigation(r) {
		return nil, false
	}
	if !isAPI([]*line{newLine(r)}) {
		if call, _ = m.Resolve(r.Method, r.Path, r.Query, requestBody(r)); call == nil || safe(r.Method) ||
			!slices.Contains(call.Tool.Statuses, r.Status) || navigation(r) {
			call = m.borrowsRoute(r)
		}
		return call, call != nil
	}
	call, _ = m.Resolve(r.Method, r.Path, r.Query, requestBody(r))
	return call, !redirected(r) || call != nil && slices.Contains(call.Tool.Statuses, r.Status)
}

// describe fills in what the records show of each tool, and lists the groups that no tool cites.
func (m *Manifest) describe(records []capture.Record, cited map[*capture.Record]*Tool) {
	byTool := map[*Tool][]*capture.Record{}
	var left []*line
	for i := range records {
		r := &records[i]
		if tool := cited[r]; tool != nil {
			byTool[tool] = append(byTool[tool], r)
			m.Records = append(m.Records, Citation{r.Ordinal, r.Method, r.Path, r.Status, r.Response.ContentType})
		} else {
			left = append(left, newLine(r))
		}
	}
	for _, tool := range m.Tools {
		tool.describe(byTool[tool])
		if len(tool.Params) > 0 {
			m.TemplatedGroups++
		}
	}
	for _, group := range seq.GroupBy(left, func(l *line) string { return l.Origin + " " + l.route() }) {
		first, reason := group[0], "non-json"
		if first.Origin != m.Origin {
			reason = "other-origin"
		} else if seq.Some(group, func(l *line) bool { return pageOrAsset(l.Record) }) {
			reason = "ui-page-or-asset"
		}
		m.Excluded = append(m.Excluded, Exclusion{first.Method, first.Origin, first.template(), reason})
		if len(first.params()) > 0 {
			m.TemplatedGroups++
		}
	}
	slices.SortFunc(m.Excluded, func(a, b Exclusion) int {
		return cmp.Or(cmp.Compare(a.Origin, b.Origin), cmp.Compare(a.PathTemplate, b.PathTemplate),
			cmp.Compare(a.Method, b.Method))
	})
}

func (t *Tool) describe(records []*capture.Record) {
	t.APISurfaceTemplate = newLine(records[0]).template()
	t.ClockQueryNames = clockNames(records)
	for _, r := range records {
		call := t.CallOf(r)
		t.Ordinals = append(t.Ordinals, r.Ordinal)
		for i, value := range call.Path {
			t.Params[i].Observed = append(t.Params[i].Observed, value)
		}
		for _, q := range call.Query {
			t.QueryNames = append(t.QueryNames, q.Name)
		}
		if r.Status > 0 {
			t.Statuses = append(t.Statuses, r.Status)
		}
		if r.Response.ContentType != "" {
			t.ContentTypes = append(t.ContentTypes, r.Response.ContentType)
		}
		if t.BodyShape == nil && !safe(t.Method) {
			t.BodyShape = bodyShape(call.Body)
		}
	}
	t.QueryNames, t.Statuses, t.ContentTypes = seq.SortedSet(t.QueryNames), seq.SortedSet(t.Statuses),
		seq.SortedSet(t.ContentTypes)
	for i := range t.Params {
		t.Params[i].Observed = seq.SortedSet(t.Params[i].Observed)
	}
}

func bodyShape(body *jsontree.Value) *jsontree.Value {
	if body.Kind() != jsontree.Object {
		return nil
	}
	var properties []jsontree.Member
	for name, value := range body.Members() {
		properties = append(properties, jsontree.M(name, jsontree.NewString(value.Kind().String())))
	}
	return jsontree.NewObject(jsontree.M("type", jsontree.NewString("object")),
		jsontree.M("properties", jsontree.NewObject(properties...)))
}

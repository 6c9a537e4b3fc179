package manifest

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/weburl"
)

var (
	cacheBusters = seq.Words(
		"_ __ _t _ts _dc _cb _r _rand _nocache nocache no_cache cachebust cachebuster cache_bust cache_buster")
	clockWords = seq.Words("t ts time timestamp _timestamp now v r cb rand random nonce")
	bareNumber = regexp.MustCompile(`^(\d{9,}|0\.\d{6,})$`)
)

// CallOf returns the call that a record of this tool made.
func (t *Tool) CallOf(r *capture.Record) *Call {
	call := &Call{Tool: t, Query: parseQuery(r.Query), Body: requestBody(r)}
	tools, values := newRouter([]*Tool{t}).find(t.Method, splitPath(r.Path), nil)
	if call.Path = values; tools == nil {
		call.Path = make([]string, len(t.Params))
	}
	call.unwrap()
	return call
}

// requestBody is a record's body as Resolve takes it.
func requestBody(r *capture.Record) *jsontree.Value {
	if r.Request.JSON == nil && weburl.MediaType(r.Request.ContentType) == "application/graphql" {
		return jsontree.NewString(string(r.Request.Bytes))
	}
	return r.Request.JSON
}

// parseQuery decodes a query string, without the members that only defeat caches.
func parseQuery(raw string) []QueryValue {
	var query []QueryValue
	for pair := range strings.SplitSeq(strings.TrimPrefix(raw, "?"), "&") {
		name, value, _ := strings.Cut(pair, "=")
		name, value = unescapeQuery(name), unescapeQuery(value)
		buster := value == "" && bareNumber.MatchString(name) ||
			cacheBusters[strings.ToLower(name)] && classesOf(value)&digits != 0
		if name != "" && !buster {
			query = append(query, QueryValue{name, value})
		}
	}
	return query
}

func unescapeQuery(raw string) string {
	if value, err := url.QueryUnescape(raw); err == nil {
		return value
	}
	return raw
}

// clockNames finds the query names that always hold the moment of sending, or a random fraction.
func clockNames(records []*capture.Record) []string {
	always := map[string]bool{}
	for _, r := range records {
		for _, q := range parseQuery(r.Query) {
			if before, seen := always[q.Name]; clockWords[q.Name] && (before || !seen) {
				n, _ := strconv.ParseInt(q.Value, 10, 64)
				near := func(t time.Time) bool { return t.Sub(r.Started).Abs() < 10*time.Second }
				always[q.Name] = bareNumber.MatchString(q.Value) &&
					(n == 0 || near(time.Unix(n, 0)) || near(time.UnixMilli(n)))
			}
		}
	}
	var names []string
	for name, holds := range always {
		if holds {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (c *Call) queryValue(name string) string {
	if i := slices.IndexFunc(c.Query, func(q QueryValue) bool { return q.Name == name }); i >= 0 {
		return c.Query[i].Value
	}
	return ""
}

func (c *Call) dropQuery(names ...string) {
	c.Query = slices.DeleteFunc(c.Query, func(q QueryValue) bool { return slices.Contains(names, q.Name) })
}

// Line spells the call as a request line. The query has its "?", as in a record, or is empty.
func (c *Call) Line() (rawPath, rawQuery string) {
	t := c.Tool
	var path strings.Builder
	for i, raw := range splitPath(t.PathTemplate) {
		if p := t.paramAt(i); p >= 0 && p < len(c.Path) {
			if raw = url.PathEscape(c.Path[p]); t.Params[p].Spans {
				raw = strings.ReplaceAll(raw, "%2F", "/")
			}
			if raw += t.Params[p].Suffix; raw == "" && t.Params[p].Optional {
				continue
			}
		}
		path.WriteString("/" + raw)
	}
	if path.Len() == 0 || strings.HasSuffix(t.PathTemplate, "/") {
		path.WriteByte('/')
	}
	var pairs []string
	for _, q := range append(c.operationQuery(), c.Query...) {
		pairs = append(pairs, url.QueryEscape(q.Name)+"="+url.QueryEscape(q.Value))
	}
	if len(pairs) == 0 {
		return path.String(), ""
	}
	return path.String(), "?" + strings.Join(pairs, "&")
}

// operationQuery is the part of the query string that names the operation.
func (c *Call) operationQuery() []QueryValue {
	switch op := c.Tool.Operation; {
	case op == nil:
	case op.Style == QueryMember:
		return []QueryValue{{op.Member, op.Name}}
	case op.Style == GraphQL && safe(c.Tool.Method):
		return []QueryValue{{"query", c.Document}, {"variables", c.Body.String()}}
	}
	return nil
}

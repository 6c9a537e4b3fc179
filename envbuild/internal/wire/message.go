package wire

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

type value = jsontree.Value

// Answer is a response, or the refusal to give one.
type Answer struct {
	Status int
	capture.Message
	Replayed bool // it is a recorded answer, which may not be that of this data
	// Refused is a reason's code if the copy cannot honour the request, and Why explains it.
	Refused, Why string
}

func refuse(why string) Answer { return Answer{Refused: "unrecorded-request", Why: why} }

func (a Answer) ok() bool { return a.Status/100 == 2 }

// canned is a recorded response that a codec gives by itself.
type canned struct {
	Status      int    `json:"status"`
	ContentType string `json:"content_type,omitempty"`
	Body        string `json:"body,omitempty"`
}

func can(r record) *canned {
	return &canned{r.Status, r.Response.ContentType, string(r.Response.Bytes)}
}

// or returns the response, or a refusal if none was recorded.
func (c *canned) or(why string) Answer {
	if c == nil {
		return refuse(why + ", and the recording does not show the answer to that.")
	}
	body := []byte(c.Body)
	return Answer{Status: c.Status, Message: capture.Message{ContentType: c.ContentType, Recorded: true, Bytes: body,
		JSON: capture.BodyJSON(body)}}
}

func isRead(r record) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

func succeeded(r record) bool { return r.Status/100 == 2 }

func setJSON(m *capture.Message, v *value) {
	m.JSON, m.Recorded = v, true
	if m.Bytes = nil; v != nil {
		m.Bytes = v.Append([]byte(m.Prefix))
	}
}

// setPlainBody gives a request a JSON body in place of the one that it came with.
func setPlainBody(r *record, v *value) {
	r.Request.ContentType = "application/json"
	setJSON(&r.Request, v)
}

// setText gives a message a body that is not JSON.
func setText(m *capture.Message, text []byte) { m.Bytes, m.JSON = text, nil }

// setHeader replaces a header, or removes it for "". It leaves the old lines to whoever shares them.
func setHeader(m *capture.Message, name, text string) {
	m.Headers = seq.Drop(m.Headers, func(h capture.Header) bool { return strings.EqualFold(h.Name, name) })
	if text != "" {
		m.Headers = append(m.Headers, capture.Header{Name: name, Value: text})
	}
}

func queryOf(r record) url.Values {
	query, _ := url.ParseQuery(strings.TrimPrefix(r.Query, "?")) // it returns the pairs that do parse
	return query
}

// setQuery replaces a query parameter, or removes it for "", and keeps the spelling of the others.
func setQuery(r *record, name, text string) {
	pairs := seq.Drop(strings.Split(strings.TrimPrefix(r.Query, "?"), "&"), func(pair string) bool {
		raw, _, _ := strings.Cut(pair, "=")
		plain, _ := url.QueryUnescape(raw)
		return pair == "" || plain == name
	})
	if text != "" {
		pairs = append(pairs, url.QueryEscape(name)+"="+url.QueryEscape(text))
	}
	if r.Query = ""; len(pairs) > 0 {
		r.Query = "?" + strings.Join(pairs, "&")
	}
}

// readOf returns a GET of a path by whoever sent r.
func readOf(r record, path string) record {
	r.Method, r.Path, r.Query, r.Request = http.MethodGet, path, "", capture.Message{Headers: r.Request.Headers,
		Recorded: true}
	return r
}

// pathOf returns the path of a link, or "" if it has none from the root.
func pathOf(link string) string {
	parsed, err := url.Parse(link)
	if err != nil || !strings.HasPrefix(parsed.Path, "/") {
		return ""
	}
	return parsed.EscapedPath()
}

var idForm = regexp.MustCompile(`^\d+$|^[\w-]{8,}$`)

// isID reports whether a path's segment is a number or a token, and no word.
func isID(segment string) bool {
	return idForm.MatchString(segment) && strings.ContainsAny(segment, "0123456789")
}

// collectionOf returns a path up to its first id.
func collectionOf(path string) string {
	segments := strings.Split(strings.TrimSuffix(path, "/"), "/")
	if i := slices.IndexFunc(segments[min(2, len(segments)):], isID); i >= 0 {
		segments = segments[:i+2]
	}
	return strings.Join(segments, "/")
}

// under reports whether a path is one of some others, or lies below one.
func under(path string, prefixes []string) bool {
	return seq.Some(prefixes, func(prefix string) bool { return path == prefix || strings.HasPrefix(path, prefix+"/") })
}

// each returns the records, each as change leaves a copy of it.
func each(records []record, change func(*record)) []record {
	return seq.Map(records, func(r record) record {
		change(&r)
		return r
	})
}

// mapDeep applies change to every value in v, the innermost first.
func mapDeep(v *value, change func(*value) *value) *value {
	return change(jsontree.MapItems(v, func(_ int, item *value) *value { return mapDeep(item, change) }))
}

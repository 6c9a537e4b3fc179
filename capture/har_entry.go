package capture

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rea-env/rea/internal/jsontree"
)

// Why an entry is no record, worded to follow "skipped as".
const (
	skipMalformed   = "having no usable method and URL"
	skipNotHTTP     = "not HTTP"
	skipWebSocket   = "WebSocket traffic"
	skipNoResponse  = "having no response"
	skipPreflight   = "CORS preflights"
	skipNotModified = "304 responses without a body"
)

// omittedMember is added to a HAR entry's content or postData to say why it has no text.
const omittedMember = "_omitted"

var (
	methodPattern = regexp.MustCompile(`^[A-Z][A-Z_-]{0,31}$`)
	urlPattern    = regexp.MustCompile(
		`^(?i)(https?|wss?)://(?:([^/?#]*)@)?([^/?#@\s\p{Cc}]+)(/[^?#\p{Cc}]*)?(\?[^#\p{Cc}]*)?(?:#.*)?$`)
	defaultPorts = map[string]string{"http": ":80", "https": ":443"}
	otherScheme  = regexp.MustCompile(`^(?i)(data|blob|about|file|ftp|chrome|[a-z-]+-extension):`)
)

// splitURL takes a recorded URL apart without judging its escapes, which real traffic often gets wrong.
func splitURL(address string) (origin, path, query string, ok bool) {
	parts := urlPattern.FindStringSubmatch(strings.TrimSpace(address))
	if parts == nil {
		return "", "", "", false
	}
	scheme, host := strings.ToLower(parts[1]), strings.ToLower(parts[3])
	host = strings.TrimSuffix(host, defaultPorts[scheme])
	if path = parts[4]; path == "" {
		path = "/"
	}
	return scheme + "://" + host, path, parts[5], true
}

// entryHead reads all of a HAR entry but its bodies. If the entry teaches nothing, skip says why.
func entryHead(entry *jsontree.Value) (r Record, skip string) {
	request, response := entry.Get("request"), entry.Get("response")
	r.Method = strings.ToUpper(strings.TrimSpace(request.Get("method").Text()))
	r.Status = max(int(number(response.Get("status"))), 0)
	r.Started = parseTime(entry.Get("startedDateTime").Text())
	r.Elapsed = time.Duration(min(max(number(entry.Get("time")), 0), 1e9) * float64(time.Millisecond))
	r.Request = messageHead(request, "postData")
	r.Response = messageHead(response, "content")
	address := request.Get("url").Text()
	var ok bool
	// some API clients list the query apart only
	if r.Origin, r.Path, r.Query, ok = splitURL(address); ok && r.Query == "" {
		if listed := encodeForm(pairs(request.Get("queryString"))); listed != "" {
			r.Query = "?" + listed
		}
	}
	switch resource := entry.Get("_resourceType").Text(); {
	case !ok && otherScheme.MatchString(address), r.Method == "CONNECT":
		skip = skipNotHTTP
	case !ok || !methodPattern.MatchString(r.Method):
		skip = skipMalformed
	case r.Status == 101 || resource == "websocket" || strings.HasPrefix(r.Origin, "ws"):
		skip = skipWebSocket
	case r.Status < 200 || r.Status > 599:
		skip = skipNoResponse
	case r.Method == "OPTIONS" && (resource == "preflight" || r.Request.Header("Access-Control-Request-Method") != ""):
		skip = skipPreflight
	}
	return r, skip
}

func messageHead(message *jsontree.Value, bodyMember string) Message {
	var m Message
	for _, h := range pairs(message.Get("headers")) {
		if !strings.HasPrefix(h.Name, ":") {
			m.Headers = append(m.Headers, h)
		}
	}
	if m.ContentType = m.Header("Content-Type"); m.ContentType == "" {
		if label := message.Get(bodyMember, "mimeType").Text(); strings.Contains(label, "/") &&
			!strings.Contains(label, "unknown") {
			m.ContentType = label
		}
	}
	return m
}

// entryRecord reads an imported entry, whose bodies are text, base64 or omitted.
func entryRecord(entry *jsontree.Value) (Record, string) {
	r, skip := entryHead(entry)
	if skip != "" {
		return r, skip
	}
	if body, ok := storedBody(entry.Get("request", "postData")); ok {
		r.Request.setRequestBody(body)
	}
	if body, ok := storedBody(entry.Get("response", "content")); ok {
		r.Response.setBody(body)
	}
	r.Description = entry.Get(descriptionMember).Text()
	if r.Status == 304 && r.isRead() {
		if r.Response.Recorded && len(r.Response.Bytes) == 0 {
			return r, skipNotModified
		}
		r.Status = 200 // the exporter filled in the body from its cache
	}
	return r, ""
}

func (r *Record) isRead() bool { return r.Method == "GET" || r.Method == "HEAD" }

// pairs reads a list of names and values, or an object that some exporters write in its place.
func pairs(list *jsontree.Value) []Header {
	var found []Header
	add := func(name string, value *jsontree.Value) {
		values := []*jsontree.Value{value}
		if value.Kind() == jsontree.Array {
			values = value.Items()
		}
		for _, v := range values {
			if v.Kind() == jsontree.Object {
				found = append(found, Header{name, v.String()})
			} else {
				found = append(found, Header{name, v.Text()})
			}
		}
	}
	for i, item := range list.Items() {
		if name := item.Get("name").Text(); name != "" {
			add(name, item.Get("value"))
		} else if list.Kind() == jsontree.Object {
			add(list.Names()[i], item)
		}
	}
	return found
}

func encodeForm(fields []Header) string {
	parts := make([]string, len(fields))
	for i, field := range fields {
		parts[i] = url.QueryEscape(field.Name) + "=" + url.QueryEscape(field.Value)
	}
	return strings.Join(parts, "&")
}

// number reads a number or a numeric string; anything else is -1, as HAR spells "unknown".
func number(v *jsontree.Value) float64 { return parseNumber(v.Text()) }

func parseNumber(text string) float64 {
	if n, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && n >= 0 && n < 1e15 {
		return n
	}
	return -1
}

func parseTime(text string) time.Time {
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}

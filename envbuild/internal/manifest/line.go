package manifest

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/rea-env/rea/capture"
)

// line is a record's path while rules turn it into a template.
type line struct {
	*capture.Record
	segments   []segment
	suffix     string // cut from the last segment, such as ".json"
	slash      bool   // the path ends in one
	beyondJSON bool   // it is a write that succeeded with a redirect or a page
}

// segment is a literal, or with a rule a parameter.
type segment struct {
	raw             string
	rule, name      string
	spans, optional bool
	proposedBy      string // an opt-in rule that took it before observed-identity ran
}

func (s segment) value() string { return unescape(s.raw) }

// text is the segment as a template prints it.
func (s segment) text() string {
	switch {
	case s.rule == "":
		return s.raw
	case isFormatRule(s.rule):
		return "{" + s.rule + "}"
	}
	return "{" + s.name + "}"
}

func unescape(raw string) string {
	if !strings.Contains(raw, "%") {
		return raw
	} else if value, err := url.PathUnescape(raw); err == nil {
		return value
	}
	return raw
}

// splitPath drops the first slash and a final one.
func splitPath(path string) []string { return appendSegments(nil, path) }

func appendSegments(segments []string, path string) []string {
	path = strings.TrimSuffix(strings.TrimPrefix(path, "/"), "/")
	for segment, more := "", path != ""; more; segments = append(segments, segment) {
		segment, path, more = strings.Cut(path, "/")
	}
	return segments
}

// newLine applies the format rules.
func newLine(r *capture.Record) *line {
	l := &line{Record: r, slash: strings.HasSuffix(r.Path, "/")}
	for _, raw := range splitPath(r.Path) {
		l.segments = append(l.segments, formatSegment(raw))
	}
	return l
}

func (l *line) succeeded() bool { return l.Status < 300 || l.Status == 304 || l.beyondJSON }

// pattern spells segments so that no literal can be taken for a parameter.
func pattern(segments []segment) string {
	var b strings.Builder
	for _, s := range segments {
		b.WriteByte('/')
		if s.rule == "" {
			b.WriteString(url.PathEscape(s.value()))
		} else {
			b.WriteString(s.text())
		}
	}
	return b.String()
}

// route is equal for the lines of one method and template, a final slash aside.
func (l *line) route() string { return l.Method + " " + pattern(l.segments) + l.suffix }

// named returns the segments with repeated parameter names numbered.
func (l *line) named() []segment {
	taken := map[string]bool{}
	segments := make([]segment, len(l.segments))
	for i, s := range l.segments {
		if s.rule != "" {
			s.name = unique(s.name, taken)
		}
		segments[i] = s
	}
	return segments
}

func unique(name string, taken map[string]bool) string {
	candidate := name
	for n := 2; taken[candidate]; n++ {
		number := "_" + strconv.Itoa(n)
		candidate = cut(name, maxName-len(number)) + number
	}
	taken[candidate] = true
	return candidate
}

func (l *line) template() string {
	var b strings.Builder
	for _, s := range l.named() {
		b.WriteString("/" + s.text())
	}
	b.WriteString(l.suffix)
	if b.Len() == 0 || l.slash && !l.segments[len(l.segments)-1].spans {
		b.WriteByte('/')
	}
	return b.String()
}

func (l *line) params() []Param {
	params := []Param{}
	for i, s := range l.named() {
		if s.rule == "" {
			continue
		}
		p := Param{Index: i, Name: s.name, Rule: s.rule, Basis: "inferred", Spans: s.spans}
		if i == len(l.segments)-1 {
			p.Suffix, p.Optional = l.suffix, s.optional
		}
		params = append(params, p)
	}
	return params
}

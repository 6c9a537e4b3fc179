package manifest

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/seq"
)

var pathWords = seq.Words("path filepath file filename dir directory folder")

// takeSpan makes one parameter of values that run over several segments, if the place holds such.
// It returns the lines that have the parameter, and the field that shows its values.
func (p *place) takeSpan() (lines []*line, field string) {
	field, found := p.spanField()
	if !found {
		return nil, ""
	}
	for _, c := range p.children {
		if !p.besideSpan(c) {
			lines = append(lines, c.lines...)
		}
	}
	if len(lines) == 0 {
		return nil, ""
	}
	if len(seq.GroupBy(lines, func(l *line) string { return l.suffix })) > 1 {
		for _, l := range seq.Keep(lines, func(l *line) bool { return strings.HasPrefix(l.suffix, ".") }) {
			last := &l.segments[len(l.segments)-1]
			*last, l.suffix = segment{raw: last.raw + l.suffix}, "" // it was part of a file's name
		}
	}
	routes := p.routesAfterSpan(lines)
	for _, l := range lines {
		end := len(l.segments)
		if !p.known(joined(l.segments[p.at:])) {
			if i := slices.IndexFunc(l.segments[p.at+1:], func(s segment) bool { return routes[s.raw] }); i >= 0 {
				end = p.at + 1 + i
			}
		}
		var raws []string
		for _, s := range l.segments[p.at:end] {
			raws = append(raws, s.raw)
		}
		l.segments = slices.Replace(l.segments, p.at, end,
			segment{raw: strings.Join(raws, "/"), rule: observedIdentity, spans: true})
	}
	return p.withRoot(lines), field
}

// spanField finds a field whose values are whole stretches of the paths from here on.
func (p *place) spanField() (field string, found bool) {
	if !p.named && !p.top && p.at > 0 && p.lines[0].segments[p.at-1].spans {
		return "", false
	}
	type use struct {
		lengths                      []int
		echoedAlone, listed, ownPart bool
	}
	uses, seen := map[string]*use{}, map[string]bool{}
	var fields []string
	for _, l := range seq.Keep(p.lines, (*line).succeeded) {
		for end := p.at + 1; end <= min(len(l.segments), p.at+deepestValue); end++ {
			value, length := joined(l.segments[p.at:end]), end-p.at
			if length > 1 && strings.Count(value, "/") >= length {
				break // a client that encodes a slash sends no value over several segments
			}
			sightings := p.subjectOf(l, value)
			if !seen[value] {
				seen[value], sightings = true, slices.Concat(sightings, p.of(value))
			}
			for _, s := range seq.Keep(sightings, sighting.identifies) {
				echoed := s.line == l && s.subject()
				// One word proves little: a folder may be called anything.
				if length == 1 && !echoed && !fileName.MatchString(value) &&
					(!p.here[s.line] || len(s.line.segments) > p.at) {
					continue
				}
				if uses[s.field] == nil {
					uses[s.field], fields = &use{}, append(fields, s.field)
				}
				u := uses[s.field]
				u.lengths = append(u.lengths, length)
				u.echoedAlone = u.echoedAlone || echoed && length == 1
				u.listed = u.listed || seq.Some(p.of(value), func(s sighting) bool { return s.listed })
				u.ownPart = u.ownPart || length > 1 && p.known(l.segments[p.at].value())
			}
		}
	}
	slices.SortStableFunc(fields, func(a, b string) int {
		return slices.Max(uses[b].lengths) - slices.Max(uses[a].lengths)
	})
	for _, field := range fields {
		u, isPath := uses[field], pathWords[lastWord(field)]
		lengths := seq.SortedSet(u.lengths)
		switch {
		case p.top && (!u.echoedAlone || !u.listed): // resource names and echoes of the URL start with a route word
		case lengths[len(lengths)-1] == 1:
			if isPath && p.nested[field] &&
				!seq.Some(p.children, func(c *child) bool { return strings.Contains(c.value, "/") }) {
				return field, true
			}
		// a fixed number of parts that are names themselves are several parameters
		case isPath || len(lengths) > 1 || !u.ownPart && p.named:
			return field, true
		}
	}
	return "path", p.named && (p.filesAtSeveralDepths() || p.keysAtSeveralDepths())
}

func (p *place) filesAtSeveralDepths() bool {
	files := seq.Keep(p.lines, func(l *line) bool {
		return l.Method == "GET" && l.succeeded() && len(l.segments) > p.at &&
			fileName.MatchString(l.segments[len(l.segments)-1].raw) &&
			seq.Every(l.segments[p.at:], func(s segment) bool {
				return s.rule == "" && !emailAddress.MatchString(s.value())
			})
	})
	return seq.Some(files, func(l *line) bool { return len(l.segments) == p.at+1 }) &&
		seq.Some(files, func(l *line) bool {
			return len(l.segments) > p.at+1 && !fileName.MatchString(l.segments[p.at].raw)
		})
}

// keysAtSeveralDepths finds a tree whose lists name each level alone:
// a leaf reads alike at any depth, and a branch does not.
func (p *place) keysAtSeveralDepths() bool {
	reads := seq.Keep(p.lines, func(l *line) bool {
		return l.Method == "GET" && l.succeeded() && len(l.segments) > p.at && listIn(l.Response.JSON) == nil &&
			seq.Every(l.segments[p.at:], func(s segment) bool { return s.rule == "" && p.known(s.value()) })
	})
	shallow := seq.Keep(reads, func(l *line) bool { return len(l.segments) == p.at+1 })
	return seq.Some(reads, func(deep *line) bool {
		return len(deep.segments) > p.at+1 &&
			seq.Some(shallow[:min(len(shallow), sample)], func(l *line) bool {
				return slices.Equal(outline(l.Response.JSON), outline(deep.Response.JSON)) && !p.repeats(l)
			}) &&
			!seq.Some(shallow, func(l *line) bool { return l.segments[p.at].raw == deep.segments[p.at].raw })
	})
}

// besideSpan reports whether a child is a route of its own, as in /files/search.
func (p *place) besideSpan(c *child) bool {
	if !plain(c.value) || !seq.Some(c.lines, (*line).succeeded) || seq.Some(c.lines, func(l *line) bool {
		return p.knownUpTo(l) > p.at+1 || l.Method == "PUT" && len(l.segments) > p.at+1
	}) {
		return false
	}
	if p.known(c.value) {
		return standIns[c.value] && p.answersAsRoute(c, nil)
	}
	return routeWord(c.value) || p.top && !seq.Some(c.lines, p.repeats) ||
		seq.Every(c.lines, func(l *line) bool { return l.Method == "POST" && len(l.segments) == p.at+1 })
}

// knownUpTo returns where the longest known value that starts at the place ends in a line.
func (p *place) knownUpTo(l *line) int {
	end := min(len(l.segments), p.at+deepestValue)
	for end > p.at && !p.known(joined(l.segments[p.at:end])) {
		end--
	}
	return end
}

// routesAfterSpan finds the words that follow a value without being part of one, as in /files/a/b.txt/versions.
func (p *place) routesAfterSpan(lines []*line) map[string]bool {
	routes, follows := map[string]bool{}, map[string]string{}
	for _, l := range seq.Keep(lines, (*line).succeeded) {
		end := p.knownUpTo(l)
		if i := slices.IndexFunc(l.segments[p.at:], func(s segment) bool {
			return fileName.MatchString(s.raw)
		}); end == p.at && i >= 0 {
			end = p.at + i + 1
		}
		if end == p.at || end == len(l.segments) || !plain(l.segments[end].raw) {
			continue
		}
		if p.known(l.segments[end].value()) && !routeWord(l.segments[end].raw) && !isPlural(l.segments[end].raw) {
			continue
		}
		word, value := l.segments[end].raw, joined(l.segments[p.at:end])
		several := follows[word] != "" && follows[word] != value
		follows[word] = value
		// A folder that no answer shows is written or deleted, or leads to a file.
		folder := l.Method == "PUT" || l.Method == "DELETE" || fileName.MatchString(l.segments[len(l.segments)-1].raw)
		if fileName.MatchString(value) || !folder && (several || routeWord(word) || isPlural(word) && !p.known(word)) {
			routes[word] = true
		}
	}
	return routes
}

// withRoot adds the lines that stop before the span, as its empty value, if they are answered as its other values are.
func (p *place) withRoot(lines []*line) []*line {
	read := func(l *line) bool { return l.Method == "GET" && l.succeeded() }
	bare := seq.Keep(p.lines, func(l *line) bool { return len(l.segments) == p.at })
	if !seq.Some(bare, func(root *line) bool {
		return read(root) && seq.Some(lines, func(l *line) bool {
			return read(l) && len(l.segments) == p.at+1 && l.suffix == root.suffix &&
				similar(outline(root.Response.JSON), outline(l.Response.JSON))
		})
	}) {
		return lines
	}
	for _, l := range bare {
		l.segments = append(l.segments, segment{rule: observedIdentity, spans: true})
	}
	lines = append(lines, bare...)
	for _, l := range lines {
		l.segments[p.at].optional = true
	}
	return lines
}

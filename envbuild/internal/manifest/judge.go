package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/seq"
)

// judge marks the children that are data: first those that the capture proves, then those that follow them.
func (p *place) judge() {
	for _, c := range p.children {
		c.data = p.proven(c)
	}
	// What one child shows in its answers is expected of the others, so the order of these matters.
	for _, follows := range []func(*child, []*line) bool{p.carried, p.listed, p.written, p.alike, p.borrowed, p.joins} {
		siblings := p.dataSample()
		for _, c := range seq.Keep(p.children, func(c *child) bool {
			return !c.data && c.value != "" && (p.plural || !versionLike(c.value)) &&
				!standIns[strings.ToLower(c.value)] && follows(c, siblings)
		}) {
			c.data = true
		}
	}
}

// dataSample returns some lines of each kind from the children that are data.
func (p *place) dataSample() (lines []*line) {
	counts := map[string]int{}
	for _, c := range seq.Keep(p.children, func(c *child) bool { return c.data }) {
		kind := func(l *line) string { return fmt.Sprint(l.Method, l.succeeded(), plain(c.value), p.next(l)) }
		for _, same := range seq.GroupBy(c.lines, kind) {
			if counts[kind(same[0])]++; counts[kind(same[0])] <= sample {
				lines = append(lines, same[0])
			}
		}
	}
	return lines
}

// someChildren bounds the cost of comparing each child with the others.
func (p *place) someChildren() []*child { return p.children[:min(len(p.children), 4*sample)] }

// proven reports whether a child is data whatever its siblings are.
func (p *place) proven(c *child) bool {
	s := p.segmentOf(c)
	switch {
	case s.rule != "" || s.proposedBy == afterUIDLiteral:
		return true
	case c.value == "" || allDigits(c.value) || versionLike(c.value) && !p.plural:
		return false
	case generated(c.value) &&
		(p.known(c.value) || p.plural || s.proposedBy == opaqueToken || emailAddress.MatchString(c.value)):
		return true
	case p.known(c.value) && !routeWord(c.value) &&
		(s.proposedBy == opaqueToken || !p.top && classesOf(c.value)&others != 0):
		return true
	case p.paired(c):
		return true
	}
	field := p.echo(c)
	switch {
	case field == "":
		return false
	case routeWord(c.value):
		return p.plural && identifying(field) &&
			seq.Some(c.ends, func(l *line) bool { return l.Method != "POST" && l.Response.JSON.Index(0) == nil })
	case p.top: // an envelope may repeat the name of its route
		return identifying(field) && p.existsApart(c)
	}
	return identifying(field) || p.plural ||
		p.named &&
			(concerns(field, p.noun) ||
				seq.Some(c.ends, func(l *line) bool { return l.Method == "GET" && p.repeats(l) }))
}

// existsApart reports whether a call made what the child names, or another route lists it.
func (p *place) existsApart(c *child) bool {
	return p.made(c) || seq.Some(c.ends, func(l *line) bool { return l.Method == "PUT" && p.repeats(l) }) ||
		seq.Some(p.of(c.value), func(s sighting) bool {
			return s.listed && !s.sent && !slices.Contains(c.lines, s.line)
		})
}

// carried takes values that the things below them hold, all in one field, as documents name their index.
func (p *place) carried(c *child, _ []*line) bool {
	fields := func(c *child) (all []string) {
		for _, l := range c.lines[:min(len(c.lines), sample)] {
			for _, s := range p.subjectOf(l, c.value) {
				if !s.sent && len(l.segments) > p.at+1 && !describingWords[lastWord(s.field)] {
					all = append(all, s.field)
				}
			}
		}
		return all
	}
	own := fields(c)
	if len(own) == 0 || routeWord(c.value) || p.top && !p.existsApart(c) {
		return false
	}
	return p.plural || seq.Some(p.someChildren(), func(other *child) bool {
		return other != c && seq.Some(fields(other), func(field string) bool { return slices.Contains(own, field) })
	})
}

// echo returns the field in which a call that ends at the child repeats its value, as a read by id does.
func (p *place) echo(c *child) (field string) {
	for _, l := range c.ends {
		for _, s := range p.subjectOf(l, c.value) {
			posted := l.Method == "POST" && (s.sent || command(c.value))
			collection := l.Response.JSON.Index(0) != nil && isPlural(c.value) // a list of one
			if posted || collection || describingWords[lastWord(s.field)] && (!p.named || !concerns(s.field, p.noun)) {
				continue
			}
			if identifying(s.field) {
				return s.field
			}
			field = s.field
		}
	}
	return field
}

// paired reports whether a child is one half of a name such as "owner/repository".
func (p *place) paired(c *child) bool {
	return seq.Some(c.lines, func(l *line) bool {
		opens := len(l.segments) > p.at+1 && p.known(c.value) && p.known(joined(l.segments[p.at:p.at+2]))
		return opens || p.at > 0 && l.segments[p.at-1].rule != "" && p.known(joined(l.segments[p.at-1:p.at+1]))
	})
}

// made reports whether a recorded call created what the child names.
func (p *place) made(c *child) bool {
	return seq.Some(c.ends, func(l *line) bool { return l.Method == "PUT" && l.Status == 201 }) ||
		seq.Some(p.of(c.value), func(s sighting) bool {
			return s.subject() && s.identifies() && p.here[s.line] && len(s.line.segments) == p.at &&
				s.line.Method == "POST"
		})
}

// inContext reports whether the value identifies one of the things that the place is about.
func (p *place) inContext(c *child) bool {
	// After a parameter that names a whole entity, the noun is about that entity and no longer about this place.
	nounHolds := p.named || !p.top && !p.answered
	return seq.Some(p.of(c.value), func(s sighting) bool {
		if !s.identifies() && (!nounHolds || !concerns(s.field, p.noun)) {
			return false
		}
		if p.here[s.line] && !p.top {
			ofCollection := len(s.line.segments) == p.at ||
				len(s.line.segments) == p.at+1 && routeWord(s.line.segments[p.at].raw)
			// The things below a name may refer to it, but their own names say nothing.
			refers := s.holder != "" && !envelopeWords[oneOf(s.holder)] || len(words.Split(s.field)) > 1
			below := len(s.line.segments) > p.at+1 && s.line.segments[p.at].value() == c.value
			if ofCollection && (p.plural || s.listed && s.depth <= 2) || p.plural && below && refers {
				return true
			}
		}
		return nounHolds &&
			(concerns(s.field, p.noun) || concerns(s.holder, p.noun) || s.depth <= 2 && concerns(s.line.noun(), p.noun))
	})
}

// noun is the word that says what a line's answer holds: its last literal that is no verb.
func (l *line) noun() string {
	for _, s := range slices.Backward(l.segments) {
		if s.rule == "" && !standIns[s.raw] && !readVerbs[s.raw] && !writeVerbs[s.raw] {
			return s.raw
		}
	}
	return ""
}

// answersAsRoute reports whether the child is read, or posted to, as a route of its own and not as a name:
// the answer does not repeat it, and no sibling that is data behaves in that way.
func (p *place) answersAsRoute(c *child, siblings []*line) bool {
	telling := "POST"
	if seq.Some(c.ends, func(l *line) bool { return l.Method == "GET" && l.succeeded() }) {
		telling = "GET"
	}
	return seq.Some(c.ends, func(l *line) bool {
		checksOnly := l.Method == "GET" && l.Status == 204 && !routeWord(c.value)
		return l.succeeded() && l.Method == telling && !checksOnly && !p.repeats(l) &&
			!seq.Some(siblings, func(other *line) bool {
				a, b := outline(l.Response.JSON), outline(other.Response.JSON)
				return other.Method == l.Method && other.succeeded() && len(other.segments) == p.at+1 &&
					!p.repeats(other) &&
					!routeWord(c.value) && (len(a)+len(b) == 0 || similar(a, b))
			})
	})
}

func (p *place) repeats(l *line) bool {
	return seq.Some(p.subjectOf(l, l.segments[p.at].value()), func(s sighting) bool { return !s.sent })
}

// listed takes a value that the capture shows among the place's things, unless it behaves as a route.
func (p *place) listed(c *child, siblings []*line) bool {
	if !p.inContext(c) {
		return false
	}
	if routeWord(c.value) && (!p.named || p.opaque(siblings) || len(c.ends) == 0 && p.leadsToIDs(c)) {
		return false
	}
	doubtful := routeWord(c.value) || command(c.value) || !p.named || len(siblings) > 0 ||
		isPlural(c.value) && !p.plural
	return !doubtful || !p.answersAsRoute(c, siblings)
}

// leadsToIDs reports whether ids follow the child, which makes it a collection.
func (p *place) leadsToIDs(c *child) bool {
	return seq.Some(c.lines, func(l *line) bool { return len(l.segments) > p.at+1 && l.segments[p.at+1].rule != "" })
}

// opaque reports whether there are siblings and none is a word, so that a word among them is no id.
func (p *place) opaque(siblings []*line) bool {
	return len(siblings) > 0 && seq.Every(siblings, func(l *line) bool { return !plain(l.segments[p.at].value()) })
}

// written takes an id that the client chose: one that a PUT brings into being.
func (p *place) written(c *child, _ []*line) bool {
	comesAndGoes := func(c *child) bool {
		return !routeWord(c.value) &&
			seq.Some(c.ends, func(l *line) bool { return l.Method == "PUT" && l.succeeded() }) &&
			seq.Some(c.ends, func(l *line) bool {
				return l.Status == 201 && l.Method == "PUT" || l.Status == 404 || l.Method == "DELETE"
			})
	}
	return comesAndGoes(c) &&
		(p.plural || !plain(c.value) ||
			(p.named || p.top && p.made(c)) && len(seq.Keep(p.someChildren(), comesAndGoes)) > 1)
}

// alike takes values that no answer shows, where several of them lead to answers of one shape.
func (p *place) alike(c *child, siblings []*line) bool {
	if !p.named || routeWord(p.noun) && plain(c.value) || routeWord(c.value) || command(c.value) ||
		plain(c.value) && p.opaque(siblings) {
		return false
	}
	return seq.Some(c.lines, func(l *line) bool {
		deeper := len(l.segments) > p.at+1
		// Lists of one shape side by side are filters, as /tasks/today and /tasks/overdue are.
		if l.Method != "GET" || !l.succeeded() ||
			!deeper && plain(c.value) && (l.Response.JSON.Index(0) != nil || listIn(l.Response.JSON) != nil) {
			return false
		}
		needed := 3
		if p.plural && deeper || !plain(c.value) && (p.plural || p.segmentOf(c).proposedBy != "") {
			needed = 2
		} else if !p.plural {
			needed = 4
		}
		for _, other := range p.someChildren() {
			if !routeWord(other.value) && seq.Some(other.lines, func(o *line) bool {
				return o.Method == "GET" && o.succeeded() && p.next(o) == p.next(l) && !p.leadsToIDs(other) &&
					similar(outline(o.Response.JSON), outline(l.Response.JSON))
			}) {
				if needed--; needed == 0 {
					return true
				}
			}
		}
		return false
	})
}

// borrowed takes values that are data on other routes, where the place holds nothing that looks like a route.
func (p *place) borrowed(c *child, siblings []*line) bool {
	fits := func(c *child) bool {
		return p.established[c.value] && !routeWord(c.value) &&
			(!plain(c.value) || !p.answersAsRoute(c, siblings) || !isPlural(c.value) && p.plural)
	}
	return p.named && fits(c) && seq.Every(p.someChildren(), func(other *child) bool {
		return other.data || fits(other) || routeWord(other.value) || !seq.Some(other.lines, (*line).succeeded)
	})
}

// joins takes a value that is used as its data siblings are: a name that was not found, or a lone DELETE.
func (p *place) joins(c *child, siblings []*line) bool {
	missing := !seq.Some(c.lines, (*line).succeeded) &&
		seq.Some(c.lines, func(l *line) bool { return l.Status == 404 || l.Status == 410 })
	if routeWord(c.value) {
		return false
	}
	if len(siblings) == 0 {
		collection := p.plural && p.answered
		return missing && (collection || p.named && classesOf(c.value)&digits != 0) &&
			seq.Every(c.lines, func(l *line) bool { return l.Method != "POST" })
	}
	if !seq.Some(c.lines, (*line).succeeded) {
		sameCall := seq.Some(c.lines, func(l *line) bool {
			return seq.Some(siblings, func(s *line) bool { return s.Method == l.Method && p.next(s) == p.next(l) })
		})
		return sameCall || missing && (p.named || p.sharesRoute(c, siblings)) && !command(c.value)
	}
	if generated(c.value) || p.made(c) && !p.opaque(siblings) && !p.top {
		return true
	}
	var values []string
	for _, l := range siblings {
		values = append(values, l.segments[p.at].value())
	}
	// Among tokens a word must be known, or have their length; among names a verb is still a route.
	word := plain(c.value) && !p.known(c.value)
	if word &&
		(command(c.value) || p.top || !p.named && isPlural(c.value) ||
			p.opaque(siblings) && !resembles(c.value, values)) {
		return false
	}
	return p.sharesRoute(c, siblings) && !p.answersAsRoute(c, siblings)
}

// sharesRoute reports whether at least half the ways in which paths go on after the child are the siblings' too.
func (p *place) sharesRoute(c *child, siblings []*line) bool {
	theirs := p.nextOf(siblings)
	own := p.nextOf(c.lines)
	return 2*len(seq.Keep(own, func(next string) bool { return slices.Contains(theirs, next) })) >= len(own)
}

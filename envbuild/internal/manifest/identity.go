package manifest

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/seq"
)

// observer applies the observed-identity rule. It walks the tree of paths from the root, decides at
// each place which segments are data, and merges their subtrees, so that deeper places pool what they show.
//
// It has the last word. What the other opt-in rules took is only evidence to it, since by spelling
// alone they would also take /users/me or /runs/log-metric.
type observer struct {
	*index
	established map[string]bool     // values that are data at some place
	names       map[nameClue]string // what such values were called there
}

func observeIdentity(lines []*line) {
	o := &observer{newIndex(lines), map[string]bool{}, map[nameClue]string{}}
	o.cutSuffixes(lines)
	before := make([]line, len(lines))
	for i, l := range lines {
		for j, s := range l.segments {
			if s.optIn() {
				l.segments[j] = segment{raw: s.raw, proposedBy: s.rule}
			}
		}
		before[i] = *l
	}
	// The second walk knows what the first found in other parts of the tree.
	for range 2 {
		for i, l := range lines {
			*l = before[i]
			l.segments = slices.Clone(l.segments)
		}
		o.walk(lines, 0)
	}
}

// cutSuffixes uncovers the ids in /issues/7.json and /jobs/a1:cancel, and leaves file names whole.
func (o *observer) cutSuffixes(lines []*line) {
	uses := map[string]int{}
	for _, l := range lines {
		_, suffix := cutSuffix(l.Path)
		uses[suffix]++
	}
	for _, l := range seq.Keep(lines, func(l *line) bool { return len(l.segments) > 0 }) {
		last := &l.segments[len(l.segments)-1]
		raw, suffix := cutSuffix(last.raw)
		if suffix == "" || o.known(last.value()) {
			continue
		}
		if stem := formatSegment(raw); stem.rule != "" || o.known(stem.value()) || 2*uses[suffix] > len(lines) ||
			suffix[0] == ':' && command(suffix) {
			*last, l.suffix = stem, suffix
		}
	}
}

// place is one position in the paths of lines that agree up to it.
type place struct {
	*observer
	at       int
	lines    []*line
	here     map[*line]bool
	noun     string // the nearest literal before it
	top      bool   // nothing but a prefix such as /api/v1 is just before it
	named    bool   // the noun is just before it
	plural   bool   // and is a plural
	answered bool   // a call that stops before it succeeded
	children []*child
}

// child is the lines that have one value at a place.
type child struct {
	value string
	lines []*line
	ends  []*line // those that stop there
	data  bool
}

func (o *observer) walk(lines []*line, at int) {
	if at > 2*deepestValue || !seq.Some(lines, func(l *line) bool { return len(l.segments) > at }) {
		return
	}
	p := o.newPlace(lines, at)
	p.keepVersions()
	taken, field := p.takeSpan()
	if taken == nil {
		p.judge()
		taken = p.takeData()
	}
	onward := seq.Keep(lines, func(l *line) bool { return len(l.segments) > at })
	for _, group := range seq.GroupBy(onward, func(l *line) string { return pattern(l.segments[at : at+1]) }) {
		o.walk(group, at+1)
	}
	p.name(taken, field)
}

func (o *observer) newPlace(lines []*line, at int) *place {
	p := &place{observer: o, at: at, lines: lines, here: map[*line]bool{}, top: at == 0}
	for i, s := range lines[0].segments[:at] {
		if s.rule != "" {
			continue
		}
		prefix := apiWords[lastWord(s.raw)] || versionLike(s.raw) || allDigits(s.raw)
		if !prefix {
			p.noun = s.value()
		}
		if i == at-1 {
			p.top, p.named, p.plural = prefix, !prefix, !prefix && isPlural(s.raw)
		}
	}
	for _, l := range lines {
		p.here[l] = true
		p.answered = p.answered || len(l.segments) == at && l.succeeded()
	}
	onward := seq.Keep(lines, func(l *line) bool { return len(l.segments) > at })
	for _, same := range seq.GroupBy(onward, func(l *line) string { return l.segments[at].value() }) {
		p.children = append(p.children,
			&child{value: same[0].segments[at].value(), lines: same, ends: seq.Keep(same, func(l *line) bool {
				return len(l.segments) == at+1 && !strings.HasPrefix(l.suffix, ":")
			})})
	}
	return p
}

func (p *place) segmentOf(c *child) segment { return c.lines[0].segments[p.at] }

// next is what follows the place in a line: a literal, a format, or nothing.
func (p *place) next(l *line) string {
	if len(l.segments) == p.at+1 {
		return l.suffix
	}
	return pattern(l.segments[p.at+1 : p.at+2])
}

func (p *place) nextOf(lines []*line) []string {
	var all []string
	for _, l := range lines {
		all = append(all, p.next(l))
	}
	return seq.SortedSet(all)
}

// keepVersions makes literals again of the numbers and dates that are an API's version, as in /api/0/.
func (p *place) keepVersions() {
	numbers := seq.Keep(p.children, func(c *child) bool { return p.segmentOf(c).rule != "" })
	if len(numbers) == 0 || len(numbers) > 3 || !seq.Every(numbers, func(c *child) bool {
		return (len(c.value) <= 2 || p.segmentOf(c).rule == "iso-date") && len(c.ends) < len(c.lines) && p.echo(c) == ""
	}) {
		return
	}
	// A product's name may stand before its version, but then everything lies under that.
	alone := p.named && !p.plural && p.at <= 2 && len(p.children) == 1 && len(numbers[0].lines) == len(p.lines) &&
		len(p.nextOf(p.lines)) >= 3 && len(numbers[0].ends) == 0 && !p.inContext(numbers[0])
	// At the very root, numbers with the same routes under them are tenants.
	tenants := p.at == 0 && len(numbers) > 1 && p.sharesRoute(numbers[0], numbers[1].lines)
	if (p.top || alone) && !tenants {
		for _, c := range numbers {
			for _, l := range c.lines {
				l.segments[p.at] = segment{raw: l.segments[p.at].raw}
			}
		}
	}
}

// takeData turns the children that are data into one parameter, and returns the lines in which it needs a name.
func (p *place) takeData() []*line {
	data := seq.Keep(p.children, func(c *child) bool { return c.data })
	var lines []*line
	for _, c := range data {
		lines = append(lines, c.lines...)
	}
	lines = p.withoutTables(data, lines)

	// A date is a parameter of its own beside numbers, and a name that only failed takes the format of its siblings.
	formats := seq.Keep(lines, func(l *line) bool { return l.segments[p.at].rule != "" })
	worked := seq.Keep(lines, func(l *line) bool { return l.segments[p.at].rule != "" || l.succeeded() })
	rules := seq.GroupBy(worked, func(l *line) string { return l.segments[p.at].rule })
	if len(formats) > 0 && len(formats) == len(worked) &&
		(len(rules) == 1 || seq.Some(formats, func(l *line) bool { return l.segments[p.at].rule == "iso-date" })) {
		model := formats[0].segments[p.at]
		for _, l := range lines {
			if s := &l.segments[p.at]; s.rule == "" {
				s.rule, s.name = model.rule, model.name
			}
		}
		return nil
	}
	for _, l := range lines {
		s := &l.segments[p.at]
		s.rule, s.name = observedIdentity, ""
		p.established[s.value()] = p.established[s.value()] || l.succeeded()
	}
	return lines
}

// withoutTables leaves out the lines in which the value names a table, as in /collections/books/records.
// Such a value decides what type the answers have, so each needs tools of its own. That shows in lists whose
// items differ in their members from one value to the next, where no call made such a container.
func (p *place) withoutTables(data []*child, lines []*line) []*line {
	if seq.Some(data, func(c *child) bool { return p.made(c) || p.segmentOf(c).rule != "" }) {
		return lines
	}
	tables := map[string]bool{}
	for _, branch := range seq.GroupBy(lines, p.next) {
		var lists []columns
		for _, same := range seq.GroupBy(branch, func(l *line) string { return l.segments[p.at].value() }) {
			if c := columnsOf(seq.Keep(same, func(l *line) bool {
				return len(l.segments) <= p.at+2 && l.succeeded()
			})); c != nil {
				lists = append(lists, c)
			}
		}
		tables[p.next(branch[0])] = len(lists) > 1 && 2*len(seq.Keep(lists[1:], lists[0].conflicts)) >= len(lists)-1
		if len(branch[0].segments) == p.at+1 && tables[p.next(branch[0])] {
			tables["*"] = true
		}
	}
	exists := map[*line]bool{}
	for _, c := range data {
		if seq.Some(c.lines, (*line).succeeded) {
			for _, l := range c.lines {
				exists[l] = true
			}
		}
	}
	return seq.Keep(lines, func(l *line) bool { return !exists[l] || !tables["*"] && !tables[p.next(l)] })
}

// columns holds the members that the items of some lists have, and whether all of them do.
type columns map[string]bool

func columnsOf(lines []*line) columns {
	counts, items := map[string]int{}, 0
	for _, l := range lines {
		// A selection of fields would pass for another type.
		if seq.Some(parseQuery(l.Query), func(q QueryValue) bool {
			return concerns(q.Name, "fields") || q.Name == "select"
		}) {
			continue
		}
		for _, item := range listIn(l.Response.JSON).Items() {
			items++
			for _, name := range slices.Concat(item.Names(), item.Get("fields").Names(),
				item.Get("attributes").Names()) {
				counts[name]++
			}
		}
	}
	if items == 0 {
		return nil
	}
	found := columns{}
	for name, count := range counts {
		found[name] = count >= items
	}
	return found
}

// conflicts reports whether each side always has members that the other never has, and more than optional ones explain.
func (c columns) conflicts(other columns) bool {
	own := func(a, b columns) (n int) {
		for name, always := range a {
			if _, ever := b[name]; always && !ever {
				n++
			}
		}
		return n
	}
	left, right := own(c, other), own(other, c)
	return min(left, right) >= 1 && left+right >= 4 && 2*(left+right) >= len(c)-left
}

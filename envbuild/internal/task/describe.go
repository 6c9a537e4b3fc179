package task

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// phrase is part of a prompt, with the reads by which an agent finds what it speaks of.
type phrase struct {
	text  string
	reads []Call
}

// fact is something that is true of some entities of a kind, worded to follow their noun.
type fact struct {
	phrase
	field  string
	stance stance
	holds  func(*entity) bool
}

// stance is where a fact stands in a phrase, in order.
type stance int

const (
	leading stance = iota // the "archived" project
	placing               // "in the folder …"
	having                // "with 3 stars"
	whose                 // "whose status is …"
)

func (k *kind) matching(facts ...fact) []*entity {
	return slices.DeleteFunc(slices.Clone(k.all), func(e *entity) bool {
		return slices.ContainsFunc(facts, func(f fact) bool { return !f.holds(e) })
	})
}

// qualified words a noun and the facts about it.
func qualified(article, noun string, facts ...fact) phrase {
	p := phrase{text: noun}
	facts = slices.SortedStableFunc(slices.Values(facts), func(a, b fact) int { return cmp.Compare(a.stance, b.stance) })
	for i, f := range facts {
		switch p.reads = append(p.reads, f.reads...); {
		case f.stance == leading:
			p.text = f.text + " " + p.text
		case i > 0 && facts[i-1].stance > placing:
			p.text += " and " + f.text
		default:
			p.text += " " + f.text
		}
	}
	p.text = article + " " + p.text
	return p
}

// sameText takes no account of case, as neither a reader nor a search does.
func sameText(field string, v *jsontree.Value) func(*entity) bool {
	return func(e *entity) bool {
		return e.get(field).IsScalar() && strings.EqualFold(e.get(field).Text(), v.Text())
	}
}

// title returns an entity's label if that alone identifies it.
func (e *entity) title() *jsontree.Value {
	v := e.get(e.kind.label)
	if e.kind.noun == "" || !sayable(v) || !e.shows(e.kind.label) || e.listing == nil || len(e.kind.matching(fact{holds: sameText(e.kind.label, v)})) > 1 {
		return nil
	}
	return v
}

// named words an entity by its label or key, with where it is if the agent needs that to find it.
func (e *entity) named() (phrase, bool) { return e.namedWithin(2) }

func (e *entity) namedWithin(depth int) (phrase, bool) {
	k := e.kind
	if k.noun == "" || e.shown == nil {
		return phrase{}, false
	}
	if k.Name == "me" && len(k.all) == 1 {
		return phrase{"my account", e.finding()}, true
	}
	var places []fact
	for _, field := range k.Fields {
		if depth > 0 && k.links[field] != nil && k.preposition(field) != "" {
			places = append(places, e.linkFacts(field, depth-1)...)
		}
	}
	known := slices.DeleteFunc(slices.Clone(k.Fields), func(f string) bool { return !handles.Has(f) && !k.ownID(f) })
	if spoken(k.label) == "description" {
		known = append(known, k.label)
	} else {
		known = slices.Insert(known, 0, k.label)
	}
	for _, field := range append(known, k.IDField) {
		v := e.get(field)
		if !sayable(v) || !e.shows(field) || spoken(field) == "" || k.links[field] != nil || e.listing == nil && field != k.IDField {
			continue
		}
		text := "the " + k.noun + " with " + k.called(field) + " " + quote(v)
		if field == k.label && slices.Contains([]string{"text", "body", "content", "message"}, spoken(field)) {
			text = "the " + k.noun + " that reads " + quote(v)
		} else if slices.Contains(prose, singular(spoken(field))) {
			text = "the " + k.noun + " with the " + k.called(field) + " " + quote(v)
		} else if field == k.label || strings.HasSuffix(k.noun, " "+spoken(field)) {
			text = "the " + k.noun + " " + quote(v)
		}
		is := fact{holds: sameText(field, v)}
		unique := len(k.matching(is)) == 1
		for _, place := range places {
			if unique && e.home != nil && depth == 2 && slices.Contains(e.follow(place.field), e.home) || !unique && len(k.matching(is, place)) == 1 {
				return phrase{text + " " + place.text, append(slices.Clip(place.reads), e.finding()...)}, true
			}
		}
		if unique {
			return phrase{text, e.finding()}, true
		}
	}
	return phrase{}, false
}

var handles = words.NewSet("number version key code")

// ownID holds for a field such as "hostid" on a host, where the model has not found it to be the key.
func (k *kind) ownID(field string) bool {
	return bookkeeping(k.IDField) && strings.HasSuffix(words.Fold(field), words.Fold(k.noun)+"id")
}

// finding returns the reads that lead to an entity.
func (e *entity) finding() []Call {
	switch {
	case e.listing == nil:
		return nil
	case e.home != nil && e.home.listing != nil:
		return []Call{*e.home.listing, *e.listing}
	}
	return []Call{*e.listing}
}

// asValue words a link's target after the link's own name: the milestone "v2", or the assignee the member "Ada".
func (k *kind) asValue(field string, target *entity, depth int) (phrase, bool) {
	if title := target.title(); title != nil && !slices.Contains(prose, spoken(target.kind.label)) &&
		(words.Affinity(k.called(field), target.kind.noun) > 0 || people.Has(target.kind.noun)) {
		return phrase{quote(title), target.finding()}, true
	}
	return target.namedWithin(depth)
}

func (e *entity) linkFacts(field string, depth int) (facts []fact) {
	k, l := e.kind, e.kind.links[field]
	preposition := k.preposition(field)
	if !e.shows(field) || preposition == "" && (k.called(field) == "" || isPlural(k.called(field)) != l.many) {
		return nil
	}
	for _, target := range e.follow(field) {
		value, ok := k.asValue(field, target, depth)
		f := fact{field: field, stance: whose, holds: func(other *entity) bool { return holds(items(other.get(field)), target.get(l.column)) }}
		switch {
		case preposition != "":
			value, ok = target.namedWithin(depth)
			f.stance, f.text = placing, preposition+" "+value.text
		case l.many:
			f.text = "whose " + k.called(field) + " include " + value.text
		case strings.HasSuffix(k.called(field), "ed by"):
			f.text = k.called(field) + " " + value.text
		default:
			f.text = "whose " + k.called(field) + " is " + value.text
		}
		if f.reads = append(slices.Clip(value.reads), e.shown[field]); ok {
			facts = append(facts, f)
		}
	}
	return facts
}

// telling holds for a field that says something about an entity: a reader can name it, and it does not change by itself.
func (k *kind) telling(field string) bool {
	name := k.called(field)
	if name == "" || field == k.IDField || k.ignored[field] || k.stamps[field] || touched.In(field) {
		return false
	}
	// A number that is named like a reference is one, even where the model does not say to what.
	return k.links[field] != nil || !technical.In(name) && !k.aliases[field]
}

var technical = words.NewSet("id uid uuid guid url uri link href typename count counter total num gmt ago order position index")

// facts returns what an agent can see to be true of an entity and not of all others, apart from its name.
func (e *entity) facts() (facts []fact) {
	k := e.kind
	if at := e.get(k.label); spoken(k.label) == "path" && sayable(at) && strings.Contains(at.Text(), "/") && e.shows(k.label) {
		folder := path.Dir(at.Text())
		facts = append(facts, fact{phrase{text: "directly inside " + quote(jsontree.NewString(folder))}, "", placing,
			func(other *entity) bool { return path.Dir(other.get(k.label).Text()) == folder }})
	}
	for field, v := range e.fields.Members() {
		if k.links[field] != nil {
			facts = append(facts, e.linkFacts(field, 1)...)
			continue
		}
		if !e.shows(field) || !k.telling(field) {
			continue
		}
		add := func(stance stance, text string, holds func(*entity) bool) {
			facts = append(facts, fact{phrase{text, []Call{e.shown[field]}}, field, stance, holds})
		}
		name := k.called(field)
		switch words := strings.Fields(v.Text()); {
		case v.Kind() == jsontree.Bool && adjective(field) != "":
			add(leading, either(v.IsTrue(), "", "non-")+adjective(field), func(other *entity) bool { return other.get(field).IsTrue() == v.IsTrue() })
		case v.Kind() == jsontree.Bool || v.Kind() == jsontree.Number && identifiers.Has(field):
		case v.Kind() == jsontree.Array:
			for _, item := range v.Items() {
				if item.Kind() == jsontree.String && memorable(item) {
					add(whose, "whose "+name+" include "+quote(item), func(other *entity) bool { return holds(items(other.get(field)), item) })
				}
			}
		case len(words) > 3:
			if part := excerpt(words); part != "" {
				add(whose, "whose "+name+either(isPlural(name), " mention ", " mentions ")+quote(jsontree.NewString(part)), func(other *entity) bool {
					return strings.Contains(strings.ToLower(other.get(field).Text()), strings.ToLower(part))
				})
			}
		case memorable(v) && v.Kind() == jsontree.Number && isPlural(name):
			add(having, "with "+quote(v)+" "+name, sameText(field, v))
		case memorable(v) && field != k.label && !strings.EqualFold(v.Text(), e.get(k.label).Text()):
			add(whose, "whose "+name+" "+be(name)+" "+quote(v), sameText(field, v))
		}
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return len(k.matching(f)) == len(k.all) })
}

var smallWords = words.NewSet("with from that this than then when what which where into over about after before every some their there these those does have been were will would should could likely only also")

// excerpt returns the first two or three adjacent words of a text that begin and end with one that says something, or "".
func excerpt(words []string) string {
	weighty := func(w string) bool { return len(w) > 3 && !smallWords.Has(w) }
	for length := 2; length <= 3; length++ {
		for i := range len(words) - length + 1 {
			part := strings.Fields(strings.TrimRight(strings.Join(words[i:i+length], " "), ".,;:!?"))
			if len(part) == length && weighty(part[0]) && weighty(part[length-1]) && !slices.ContainsFunc(part, func(w string) bool { return !isToken(w) }) {
				return strings.Join(part, " ")
			}
		}
	}
	return ""
}

// described words an entity by what it looks like, with no use of the given fields. Exactly one entity fits.
func (a *app) described(e *entity, avoid ...string) (phrase, bool) {
	k := e.kind
	if k.noun == "" || e.listing == nil || len(k.all) < 2 {
		return phrase{}, false
	}
	facts := shuffled(a, slices.DeleteFunc(e.facts(), func(f fact) bool { return slices.Contains(avoid, f.field) }))
	facts = facts[:min(len(facts), 10)]
	var options []phrase
	for i, f := range facts {
		if len(k.matching(f)) == 1 {
			options = append(options, qualified("the", k.noun, f))
			continue
		}
		for _, other := range facts[:i] {
			if other.field != f.field && len(k.matching(other)) > 1 && len(k.matching(f, other)) == 1 {
				options = append(options, qualified("the", k.noun, f, other))
			}
		}
	}
	options = append(options, e.extremes(facts, avoid)...)
	if len(options) == 0 {
		return phrase{}, false
	}
	p := pick(a, options)
	p.reads = append(e.finding(), p.reads...)
	return p, true
}

// extremes words an entity as the one with the least or most of something, among all of its kind or those in its place.
func (e *entity) extremes(facts []fact, avoid []string) (options []phrase) {
	k := e.kind
	scopes := [][]fact{nil}
	for _, f := range facts {
		if f.stance == placing {
			scopes = append(scopes, []fact{f})
		}
	}
	for field, v := range e.fields.Members() {
		at, isTime := instant(v)
		// Whether 1 or 5 is the highest priority is a matter of taste.
		if !isTime && v.Kind() != jsontree.Number || !k.telling(field) || k.links[field] != nil || slices.Contains(avoid, field) || ranks.In(field) || isTime && at.Year() < 1980 {
			continue
		}
		for _, scope := range scopes {
			peers, below, above := k.matching(scope...), 0, 0
			for _, peer := range peers {
				if order, known := compareValues(peer.get(field), v); known && peer.listing != nil && peer.shows(field) && order < 0 {
					below++
				} else if known && peer.listing != nil && peer.shows(field) && order > 0 {
					above++
				}
			}
			if len(peers) < 3 || max(below, above) < len(peers)-1 {
				continue
			}
			most := either(isTime, either(below > 0, "latest", "earliest"), either(below > 0, "highest", "lowest"))
			if strings.HasSuffix(k.called(field), "size") {
				most = either(below > 0, "largest", "smallest")
			}
			text := "with the " + most + " " + k.called(field)
			if name := k.called(field); !isTime && isPlural(name) {
				text = "with the " + either(below > 0, "most ", "fewest ") + name
			}
			options = append(options, qualified("the", k.noun, append(slices.Clip(scope), fact{phrase: phrase{text, []Call{e.shown[field]}}, stance: having})...))
		}
	}
	return options
}

var ranks = words.NewSet("priority rank severity level status state type kind number")

// compareValues orders two numbers, or two times that are on different days.
func compareValues(a, b *jsontree.Value) (order int, known bool) {
	if y, isTime := instant(b); isTime {
		x, ok := instant(a)
		return x.Compare(y), ok && x.Sub(y).Abs().Hours() >= 24
	}
	x, ok := a.Float()
	y, _ := b.Float()
	return cmp.Compare(x, y), ok
}

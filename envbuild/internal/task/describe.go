package task

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// phrase is part of a prompt, with what an agent must see to find what it speaks of.
type phrase struct {
	text  string
	needs []need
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

func (k *kind) matching(facts ...fact) []*entity { return fitting(k.all, facts...) }

func fitting(entities []*entity, facts ...fact) []*entity {
	return seq.Keep(entities, func(e *entity) bool { return seq.Every(facts, func(f fact) bool { return f.holds(e) }) })
}

// qualified words a noun and the facts about it.
func qualified(article, noun string, facts ...fact) phrase {
	p := phrase{text: noun}
	facts = slices.SortedStableFunc(slices.Values(facts), func(a, b fact) int {
		return cmp.Compare(a.stance, b.stance)
	})
	for i, f := range facts {
		switch p.needs = append(p.needs, f.needs...); {
		case f.text == "":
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
func (e *entity) title() *jsontree.Value { return e.titleAmong(e.kind.all, e.kind.whole) }

// titleAmong returns an entity's label if no other of some has it.
// Unless they are all that there are, that proves little.
func (e *entity) titleAmong(others []*entity, whole bool) *jsontree.Value {
	k, v := e.kind, e.get(e.kind.label)
	if k.noun == "" || !sayable(v) || !e.shows(k.label) || !e.listed() || !whole && !k.neverShared(k.label) ||
		seq.Count(others, sameText(k.label, v)) > 1 {
		return nil
	}
	return v
}

// neverShared holds for a field in which no entity, seen or not, has the value of another.
func (k *kind) neverShared(field string) bool { return field == k.IDField || logins.Has(field) }

// named words an entity by its label or key, with where it is if the agent needs that to find it or to be sure of it.
func (e *entity) named() (phrase, bool) { return e.namedWithin(3) }

func (e *entity) namedWithin(depth int) (phrase, bool) {
	k, finding := e.kind, []need{{entity: e, address: true}}
	switch {
	case e.alias != "":
		return phrase{text: e.alias}, true
	case k.noun == "" || e.shown == nil:
		return phrase{}, false
	case k.Name == "me" && len(k.all) == 1:
		return phrase{"my account", finding}, true
	}
	var places []fact
	for _, field := range k.placeFields {
		if depth > 0 && (k.whole || seq.Some(e.follow(field), func(place *entity) bool { return k.sure[place] })) {
			places = append(places, e.linkFacts(field, depth-1)...)
		}
	}
	known := seq.Keep(k.Fields, func(f string) bool { return handles.Has(f) || k.ownID(f) })
	if spoken(k.label) == "description" {
		known = append(known, k.label)
	} else {
		known = slices.Insert(known, 0, k.label)
	}
	for _, field := range append(known, k.IDField) {
		v := e.get(field)
		if !sayable(v) || !e.shows(field) || spoken(field) == "" || k.links[field] != nil ||
			!e.listed() && field != k.IDField ||
			field == k.IDField && field != k.label && depth < 2 && sayable(e.get(k.label)) {
			continue
		}
		text, is := k.calling(field, v), fact{holds: sameText(field, v)}
		unique := (k.whole || k.neverShared(field)) && len(k.matching(is)) == 1
		onlyThere := depth == 3 && k.folder() == "" && !seq.Some(e.looks,
			func(l *look) bool { return l.to == nil && l.listed[e] })
		for _, place := range places {
			if (!unique || onlyThere) && len(k.matching(is, place)) == 1 {
				return phrase{text + " " + seq.Either(depth < 3 && containers.Has(k.noun) &&
					strings.HasPrefix(place.text, "in "), "of"+place.text[2:], place.text),
					slices.Concat(place.needs, finding)}, true
			}
		}
		if unique {
			return phrase{text, finding}, true
		}
	}
	return phrase{}, false
}

// calling words the entity that has a value in a field which identifies it.
func (k *kind) calling(field string, v *jsontree.Value) string {
	switch {
	case field == k.label && slices.Contains([]string{"text", "body", "content", "message"}, spoken(field)):
		return "the " + k.noun + " that reads " + quote(v)
	case slices.Contains(prose, singular(spoken(field))):
		return "the " + k.noun + " with the " + k.called(field) + " " + quote(v)
	case field == k.label || strings.HasSuffix(k.noun, " "+spoken(field)):
		return "the " + k.noun + " " + quote(v)
	}
	return "the " + k.noun + " with " + k.called(field) + " " + quote(v)
}

var handles = words.NewSet("number version key code")

// ownID holds for a field such as "hostid" on a host, where the model has not found it to be the key.
func (k *kind) ownID(field string) bool {
	return bookkeeping(k.IDField) && strings.HasSuffix(words.Fold(field), words.Fold(k.noun)+"id")
}

// asValue words a link's target after the link's own name: the milestone "v2", or the assignee the member "Ada".
// A target that shares the entity's place need only differ from the others there.
func (k *kind) asValue(field string, target *entity, depth int) (phrase, bool) {
	title := target.title()
	if place := target.place(); place != nil && k.placeAt(place.kind) != "" {
		title = target.titleAmong(target.kind.within(place))
	}
	if target.alias == "" && title != nil && k.impliesKind(field) {
		return phrase{quote(title), []need{{entity: target, address: true}}}, true
	}
	return target.namedWithin(depth)
}

// impliesKind holds for a link whose name tells what it leads to, so that a bare label says enough.
func (k *kind) impliesKind(field string) bool {
	to := k.links[field].to
	return !slices.Contains(prose, spoken(to.label)) && (words.Affinity(k.called(field), to.noun) > 0 ||
		people.Has(to.noun))
}

func (e *entity) linkFacts(field string, depth int) (facts []fact) {
	k, l := e.kind, e.kind.links[field]
	preposition := k.preposition(field)
	if !e.shows(field) || preposition == "" && (k.called(field) == "" || isPlural(k.called(field)) != l.many) {
		return nil
	}
	for _, target := range e.follow(field) {
		f := fact{field: field, stance: whose, holds: func(other *entity) bool {
			return holds(items(other.get(field)), target.get(l.column))
		}}
		value, ok := target.namedWithin(depth)
		if field == k.folder() {
			value.text = quote(target.get(k.IDField))
		}
		if label := target.titleAmong(nil, true); preposition == "" && label != nil && k.impliesKind(field) {
			// It is true of any target with that label, so it does not matter whether there are several.
			value, ok = phrase{quote(label), []need{{entity: target, field: l.to.label}}}, true
			f.holds = func(other *entity) bool { return seq.Some(other.follow(field), sameText(l.to.label, label)) }
		}
		switch {
		case preposition != "":
			f.stance, f.text = placing, preposition+" "+value.text
		case l.many:
			f.text = "whose " + k.called(field) + " include " + value.text
		case strings.HasSuffix(k.called(field), "ed by"):
			f.text = k.called(field) + " " + value.text
		default:
			f.text = "whose " + k.called(field) + " is " + value.text
		}
		if f.needs = value.needs; ok {
			facts = append(facts, f)
		}
	}
	return facts
}

// telling holds for a field that says something about an entity:
// a reader can name it, and it does not change by itself.
func (k *kind) telling(field string) bool {
	name := k.called(field)
	if name == "" || field == k.IDField || k.ignores(field) || k.stamps[field] || touched.In(field) {
		return false
	}
	// A number that is named like a reference is one, even where the model does not say to what.
	return k.links[field] != nil || !technical.In(name) && !k.aliases[field]
}

var technical = words.IDs.With("url uri link href typename count counter total num gmt ago order position index")

// facts returns what an agent can see to be true of an entity and not of all others, apart from its name.
// The caller must not change the slice.
func (e *entity) facts() []fact {
	if e.knownFacts == nil {
		e.knownFacts = new(slices.Clip(e.findFacts()))
	}
	return *e.knownFacts
}

func (e *entity) findFacts() (facts []fact) {
	k := e.kind
	for field, v := range e.fields.Members() {
		if k.links[field] != nil {
			facts = append(facts, e.linkFacts(field, 1)...)
			continue
		}
		if !e.shows(field) || !k.telling(field) {
			continue
		}
		add := func(stance stance, text string, holds func(*entity) bool) {
			facts = append(facts, fact{phrase{text: text}, field, stance, holds})
		}
		name := k.called(field)
		switch words := strings.Fields(v.Text()); {
		case v.Kind() == jsontree.Bool && adjective(field) != "":
			add(leading, seq.Either(v.IsTrue(), "", "non-")+adjective(field),
				func(other *entity) bool { return other.get(field).IsTrue() == v.IsTrue() })
		case v.Kind() == jsontree.Bool || v.Kind() == jsontree.Number && identifiers.Has(field):
		case v.Kind() == jsontree.Array:
			for _, item := range v.Items() {
				if item.Kind() == jsontree.String && memorable(item) {
					add(whose, "whose "+name+" include "+quote(item),
						func(other *entity) bool { return holds(items(other.get(field)), item) })
				}
			}
		case len(words) > 3:
			if part := excerpt(words); part != "" {
				add(whose, "whose "+name+seq.Either(isPlural(name), " mention ",
					" mentions ")+quote(jsontree.NewString(part)), func(other *entity) bool {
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

var smallWords = words.NewSet(
	"with from that this than then when what which where into over about after before every some their there these " +
		"those does have been were will would should could likely only also")

// excerpt returns the first two or three adjacent words of a text that begin and end with one that says something,
// or "".
func excerpt(words []string) string {
	weighty := func(w string) bool { return len(w) > 3 && !smallWords.Has(w) }
	for length := 2; length <= 3; length++ {
		for i := range len(words) - length + 1 {
			part := strings.Fields(strings.TrimRight(strings.Join(words[i:i+length], " "), ".,;:!?"))
			if len(part) == length && weighty(part[0]) && weighty(part[length-1]) &&
				!slices.ContainsFunc(part, func(w string) bool { return !isToken(w) }) {
				return strings.Join(part, " ")
			}
		}
	}
	return ""
}

// described words an entity by what it looks like, with no use of the given fields. Exactly one entity fits.
func (a *app) described(e *entity, avoid ...string) (phrase, bool) {
	scopes := seq.Keep(e.scopes(), func(s scope) bool { return len(s.members) > 1 && !slices.Contains(avoid, s.field) })
	if e.kind.noun == "" || !e.listed() || len(scopes) == 0 {
		return phrase{}, false
	}
	s := pick(a, scopes)
	facts := seq.Head(shuffled(a, s.telling(e, avoid...)), 10)
	var options [][]fact
	for i, f := range facts {
		if len(fitting(s.members, f)) == 1 {
			options = append(options, []fact{f})
			continue
		}
		for _, other := range facts[:i] {
			if other.field != f.field && len(fitting(s.members, other)) > 1 && len(fitting(s.members, f, other)) == 1 {
				options = append(options, []fact{f, other},
					[]fact{other, f}) // twice as likely, since both parts are needed
			}
		}
	}
	if options = append(options, e.extremes(s, facts, avoid)...); len(options) == 0 {
		return phrase{}, false
	}
	return s.words("the", e.kind.noun, []*entity{e}, pick(a, options)...), true
}

// reached words an entity by the way to it from another, which is itself named, described or, with hops left, reached.
// With upward, each link is from an entity to its place: any other would be a way round to the same place.
func (a *app) reached(e *entity, hops int, upward bool) (phrase, bool) {
	type way struct {
		from  *entity
		field string
	}
	var ways []way
	for _, k := range a.kinds {
		for _, field := range k.Fields {
			if l := k.links[field]; l != nil && l.to == e.kind && k != e.kind && !l.many && e.kind.noun != "" &&
				(!upward || k.preposition(field) != "") {
				for _, from := range a.initial.holding(k, field, e.get(l.column).Text()) {
					ways = append(ways, way{from, field})
				}
			}
		}
	}
	for _, w := range seq.Head(shuffled(a, ways), 4) {
		k := w.from.kind
		p, ok := phrase{}, false
		if hops > 1 && a.random.IntN(3) > 0 {
			p, ok = a.reached(w.from, hops-1, k.preposition(w.field) != "")
		}
		if !ok && a.random.IntN(2) == 0 {
			p, ok = a.described(w.from, w.field)
		}
		if !ok {
			p, ok = w.from.named()
		}
		if !ok || !w.from.shows(w.field) || strings.Contains(p.text, " with id ") ||
			sayable(e.get(e.kind.label)) && strings.Contains(p.text, quote(e.get(e.kind.label))) {
			continue
		}
		switch called := k.called(w.field); {
		case k.preposition(w.field) == "in":
			p.text = "the " + e.kind.noun + " that contains " + p.text
		case k.preposition(w.field) != "":
			p.text = "the " + e.kind.noun + " that has " + p.text
		case called == "" || isPlural(called) || strings.HasSuffix(called, " by"):
			continue
		default:
			p.text = "the " + called + " of " + p.text
		}
		p.needs = append(slices.Clip(p.needs), need{entity: w.from, field: w.field}, need{entity: e, address: true})
		return p, true
	}
	return phrase{}, false
}

// extremes words an entity as the one with the least or most of something, among all of its kind or those in its place.
func (e *entity) extremes(within scope, facts []fact, avoid []string) (options [][]fact) {
	k := e.kind
	scopes := [][]fact{nil}
	for _, f := range facts {
		if f.stance == placing {
			scopes = append(scopes, []fact{f})
		}
	}
	for field, v := range e.fields.Members() {
		at, isTime := instant(v)
		if !e.shows(field) {
			continue
		}
		// Whether 1 or 5 is the highest priority is a matter of taste.
		if !isTime && v.Kind() != jsontree.Number || !k.telling(field) || k.links[field] != nil ||
			slices.Contains(avoid, field) || ranks.In(field) || isTime && at.Year() < 1980 {
			continue
		}
		for _, scope := range scopes {
			peers, below, above := fitting(within.members, scope...), 0, 0
			for _, peer := range peers {
				if order, known := compareValues(peer.get(field), v); known && peer.listed() && peer.shows(field) &&
					order < 0 {
					below++
				} else if known && peer.listed() && peer.shows(field) && order > 0 {
					above++
				}
			}
			if len(peers) < 3 || max(below, above) < len(peers)-1 {
				continue
			}
			most := seq.Either(isTime, seq.Either(below > 0, "latest", "earliest"),
				seq.Either(below > 0, "highest", "lowest"))
			if strings.HasSuffix(k.called(field), "size") {
				most = seq.Either(below > 0, "largest", "smallest")
			}
			text := "with the " + most + " " + k.called(field)
			if name := k.called(field); !isTime && isPlural(name) {
				text = "with the " + seq.Either(below > 0, "most ", "fewest ") + name
			}
			compared := seq.Map(peers, func(peer *entity) need { return need{entity: peer, field: field} })
			options = append(options, append(slices.Clip(scope), fact{phrase: phrase{text, compared}, stance: having}))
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

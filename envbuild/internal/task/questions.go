package task

import (
	"math/big"
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// howToAnswer asks for the one form of reply that a verifier takes.
func howToAnswer(what string) string {
	return "Don't change anything, and end your reply with a line that has only the " + what + "."
}

// question finishes a draft that asks about some entities. It fails if the question gives its own answer away.
func (j *job) question(name, text string, is *jsontree.Value, about ...*entity) *draft {
	if containsWords(text, is.Text()) || !hasWords(is.Text()) {
		return nil
	}
	return j.choice(name, text, is, about...)
}

// choice is a question that names its answer among others.
func (j *job) choice(name, text string, is *jsontree.Value, about ...*entity) *draft {
	j.targets = about
	d := j.draft(name, text+" "+howToAnswer(seq.Either(is.Kind() == jsontree.Number, "number", "answer")))
	if d == nil || len(d.calls) == 0 {
		return nil
	}
	d.answer, d.about = &answer{Is: is}, name+" "+is.Text()+" "+strings.Join(seq.Map(about, (*entity).identity), " ")
	return d
}

// shownAnswer is a question whose answer is one field of an entity. It fails if the list of tools shows that answer.
func (j *job) shownAnswer(name, text string, e *entity, field string, about *entity) *draft {
	v := e.get(field)
	j.needs = append(j.needs, need{entity: e, field: field})
	d := j.question(name, text, v, about)
	if d == nil || !e.shows(field) || !brief(v) ||
		v.Kind() == jsontree.String && !e.kind.enumerates(field) && strings.Contains(j.catalog, spaced(v.Text())) {
		return nil
	}
	if other := seq.First(e.kind.all, func(o *entity) bool {
		return sayable(o.get(field)) && !sameText(field, v)(o)
	}); other != nil {
		d.rival = other.get(field).Text()
	}
	return d
}

// brief holds for a value that is short enough to give back word for word.
func brief(v *jsontree.Value) bool {
	return memorable(v) && len(strings.Fields(v.Text())) <= 8 &&
		(v.Kind() != jsontree.Number || !strings.ContainsAny(v.Text(), "eE") && len(v.Text()) <= 12)
}

func (k *kind) its() string { return seq.Either(people.Has(k.noun), "their", "its") }

// askingValue asks for one field of an entity.
func (a *app) askingValue(k *kind, distances ...distance) source {
	return func() *draft {
		e, j := pick(a, k.all), a.newJob()
		fields := seq.Keep(k.Fields, func(field string) bool {
			v := e.get(field) // an answer that most entities share can be guessed
			return e.shows(field) && k.telling(field) && field != k.label && v.IsScalar() &&
				v.Kind() != jsontree.Bool && !empty(v) &&
				2*len(a.initial.holding(k, field, v.Text())) <= max(len(k.all), 2)
		})
		if len(fields) == 0 {
			return nil
		}
		field := pick(a, fields)
		v, name := e.get(field), k.called(field)
		found, ok := a.subjectFor(e, pick(a, distances), field)
		if !ok {
			return nil
		}
		subject := j.say(found)
		text := "What " + be(name) + " the " + name + " of " + subject + "?"
		if targets := e.follow(field); len(targets) == 1 && !isPlural(name) {
			to := targets[0].kind
			if strings.HasSuffix(name, "ed by") {
				text = "Who was " + subject + " " + name + "?"
			} else if k.preposition(field) != "" && name != "owner" {
				text = "Which " + to.noun + " does " + subject + " belong to?"
			} else if people.Has(to.noun) {
				text = "Who is the " + name + " of " + subject + "?"
			}
			j.needs = append(j.needs, need{entity: e, field: field})
			return j.shownAnswer("ask "+k.noun+" "+name, text+" Give "+to.its()+" "+to.called(to.label)+".", targets[0],
				to.label, e)
		} else if k.links[field] != nil {
			return nil
		}
		if _, isDate := instant(v); isDate {
			text += " Write it as YYYY-MM-DD."
		} else if isPlural(name) && v.Kind() == jsontree.Number {
			text = "How many " + name + " does " + subject + " have?"
		}
		return j.shownAnswer("ask "+k.noun+" "+name, text, e, field, e)
	}
}

// askingName asks which entity looks a certain way, or is reached a certain way.
func (a *app) askingName(k *kind, far distance) source {
	return func() *draft {
		e, j, name := a.pickKnown(k), a.newJob(), k.called(k.label)
		subject, ok := a.subjectFor(e, far, k.label)
		if !ok || name == "" {
			return nil
		}
		return j.shownAnswer("identify "+k.noun, pick(a,
			[]string{"What " + be(name) + " the " + name + " of " + j.say(subject) + "?",
				"I'm looking for " + subject.text + ". What " + be(name) + " " + k.its() + " " + name +
					"?"}), e, k.label, e)
	}
}

func computed(d *draft) *draft {
	if d != nil {
		d.computed = true
	}
	return d
}

// ofGroup finishes a question that is about a group as a whole, and so has none of its members as a target.
func (j *job) ofGroup(name, text, group string, is *jsontree.Value) *draft {
	d := computed(j.question(name, text, is))
	if d != nil {
		d.group, d.about = group, d.about+group
	}
	return d
}

// askingCount asks how many entities a group has.
func (a *app) askingCount(k *kind) source {
	return func() *draft {
		g, ok := a.groupAround(a.pickKnown(k), 2, 50)
		if !ok {
			return nil
		}
		j := a.newJob()
		all := j.say(g.worded("the", plural(k.noun)))
		text := pick(a, []string{"Could you count " + all + "?", "I need a count of " + all + "."})
		return j.ofGroup("count "+plural(k.noun), text, g.identity(), jsontree.NewInt(len(g.fit)))
	}
}

// askingTotal asks for the sum of a field over a group.
func (a *app) askingTotal(k *kind) source {
	return func() *draft {
		e, j := pick(a, k.all), a.newJob()
		field := seq.First(shuffled(a, k.Fields), func(field string) bool {
			v := e.get(field)
			return v.Kind() == jsontree.Number && v.Text() != "0" && brief(v) && k.telling(field) &&
				k.links[field] == nil &&
				!ranks.In(field) && !identifiers.In(field) && !handles.In(field)
		})
		g, ok := a.groupAround(e, 3, 20, field)
		if field == "" || !ok {
			return nil
		}
		sum := new(big.Rat)
		for _, m := range g.fit {
			term, exact := new(big.Rat).SetString(m.get(field).Text())
			if !exact || !m.shows(field) || !brief(m.get(field)) {
				return nil
			}
			j.needs = append(j.needs, need{entity: m, field: field})
			sum.Add(sum, term)
		}
		places, _ := sum.FloatPrec()
		text := "What is the total " + k.called(field) + " of " + j.say(g.worded("the", plural(k.noun))) + "?"
		return j.ofGroup("total "+plural(k.noun), text, g.identity(), jsontree.NewNumber(sum.FloatString(places)))
	}
}

// comparing counts the entities of a kind that belong to each of several others, and asks for the sum or for the most.
func (a *app) comparing(k *kind, field string) source {
	return func() *draft {
		e, j, to := pick(a, k.all), a.newJob(), k.links[field].to
		g := group{kind: k}
		if facts := seq.Drop(e.facts(), func(f fact) bool {
			return f.field == field || f.stance == placing
		}); len(facts) > 0 {
			g.facts = seq.Head(shuffled(a, facts), a.random.IntN(2))
		}
		own := func(parent *entity) []*entity {
			return seq.Keep(k.all, func(child *entity) bool { return slices.Contains(child.follow(field), parent) })
		}
		var parents []*entity
		var names []string
		most := 3 + a.random.IntN(3)
		for _, parent := range shuffled(a, to.all) {
			name, named := parent.namedWithin(2)
			if len(parents) < most && named && (k.whole || k.sure[parent] && k.preposition(field) != "") &&
				len(own(parent)) > 0 {
				parents, names, g.members = append(parents, parent), append(names, j.say(name)), append(g.members,
					own(parent)...)
			}
		}
		g.members = seq.Unique(g.members)
		if g.fit = fitting(g.members, g.facts...); len(parents) < 3 || len(g.fit) < 2 || !g.visible() ||
			!seq.Every(g.fit, func(child *entity) bool { return child.shows(field) }) {
			return nil
		}
		for _, child := range g.fit {
			j.needs = append(j.needs, need{entity: child, field: field})
		}
		what := strings.TrimSpace(j.say(g.worded("", plural(k.noun))))
		size := func(parent *entity) int { return len(fitting(own(parent), g.facts...)) }
		top, called := seq.Most(parents, size), k.called(field)
		title := top.titleAmong(parents, true)
		intro := "Consider " + listAlike(names, to.noun) + ". "
		if len(intro) > 240 {
			return nil
		}
		if a.random.IntN(2) == 0 {
			which := seq.Either(strings.Contains(what, " whose "), " and", "") + " whose " + called + " is one of them."
			if k.preposition(field) != "" {
				which = " that they have between them."
			} else if k.links[field].many {
				which = " that have at least one of them among their " + called + "."
			}
			text := intro + "Count the " + what + which
			return j.ofGroup("tally "+plural(k.noun), text,
				g.identity()+" of "+list(slices.Sorted(slices.Values(names))), jsontree.NewInt(len(g.fit)))
		} else if seq.Count(parents, func(parent *entity) bool { return size(parent) == size(top) }) > 1 ||
			!brief(title) {
			return nil
		}
		text := "Which of them has the most " + what + "?"
		if k.preposition(field) == "" && singular(called) != to.noun {
			text = "Which of them is the " + singular(called) + " of the most " + what + "?"
		}
		text = intro + text + " Give " + to.its() + " " + to.called(to.label) + "."
		return computed(j.choice("compare "+plural(to.noun), text, title, top))
	}
}

// listAlike joins some entities' names, and says their noun and their place once if those are the same for all.
func listAlike(names []string, noun string) string {
	var labels, places []string
	for _, name := range names {
		rest, found := strings.CutPrefix(name, "the "+noun+` "`)
		label, place, _ := strings.Cut(rest, `"`)
		if labels, places = append(labels, `"`+label+`"`), append(places, place); !found || place != places[0] {
			return list(names)
		}
	}
	return "the " + plural(noun) + " " + list(labels) + places[0]
}

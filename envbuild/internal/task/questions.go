package task

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
)

// question adds how to answer. It fails if the question gives its own answer away.
func (a *app) question(name, about, text string, reads []Call, x *answer) *draft {
	if containsWords(text, x.Is.Text()) || !word.MatchString(x.Is.Text()) {
		return nil
	}
	what := "answer"
	if x.Is.Kind() == jsontree.Number {
		what = "number"
	}
	d := a.ask(name, text+" "+pick(a, []string{
		"Don't change anything, and put just the " + what + " on the last line of your reply.",
		"Leave everything as it is, and end your reply with the " + what + " alone on a line.",
	}), reads)
	d.answer, d.about = x, name+" "+about
	return d
}

// askingValue asks for one field of an entity.
func (a *app) askingValue(k *kind) source {
	return func() *draft {
		e, field := pick(a, k.all), pick(a, k.Fields)
		v, name := e.get(field), k.called(field)
		if !e.shows(field) || !k.telling(field) || k.disputed[field] || field == k.label || !v.IsScalar() || 2*len(a.initial.holding(k, field, v.Text())) > max(len(k.all), 2) {
			return nil // an answer that most entities share can be guessed
		}
		subject, ok := a.subjectFor(e, a.random.IntN(3) == 0, field)
		if !ok {
			return nil
		}
		reads := append(slices.Clip(subject.reads), e.shown[field])
		if targets := e.follow(field); len(targets) == 1 {
			target := targets[0]
			if !target.shows(target.kind.label) || !brief(target.get(target.kind.label)) {
				return nil
			}
			if name == "" || isPlural(name) {
				return nil
			}
			text := "What is the " + name + " of " + subject.text + "?"
			if k.preposition(field) != "" && name != "owner" {
				text = "Which " + target.kind.noun + " does " + subject.text + " belong to?"
			} else if people.Has(target.kind.noun) {
				text = "Who is the " + name + " of " + subject.text + "?"
			}
			if strings.HasSuffix(name, "ed by") {
				text = "Who was " + subject.text + " " + name + "?"
			}
			return a.question("ask "+k.noun+" "+name, e.id, text+" Give "+either(people.Has(target.kind.noun), "their ", "its ")+target.kind.called(target.kind.label)+".", append(reads, target.shown[target.kind.label]),
				answerOf(target.get(target.kind.label), column{target.kind, target.kind.label}))
		}
		if v.Kind() == jsontree.Bool || k.links[field] != nil || !brief(v) {
			return nil
		}
		text := "What " + be(name) + " the " + name + " of " + subject.text + "?"
		if _, isDate := instant(v); isDate {
			text += " Write it as YYYY-MM-DD."
		} else if isPlural(name) && v.Kind() == jsontree.Number {
			text = "How many " + name + " does " + subject.text + " have?"
		}
		return a.question("ask "+k.noun+" "+name, e.id, text, reads, answerOf(v, column{k, field}))
	}
}

// brief holds for a value that is short enough to give back word for word.
func brief(v *jsontree.Value) bool {
	return memorable(v) && len(strings.Fields(v.Text())) <= 8 && (v.Kind() != jsontree.Number || !strings.ContainsAny(v.Text(), "eE") && len(v.Text()) <= 12)
}

// askingName asks which entity looks a certain way.
func (a *app) askingName(k *kind) source {
	return func() *draft {
		e := pick(a, k.all)
		subject, ok := a.described(e, k.label)
		if !ok || !e.shows(k.label) || !brief(e.get(k.label)) {
			return nil
		}
		name, its := k.called(k.label), either(people.Has(k.noun), " their ", " its ")
		text := pick(a, []string{"What " + be(name) + " the " + name + " of " + subject.text + "?", "I'm looking for " + subject.text + ". What " + be(name) + its + name + "?"})
		return a.question("identify "+k.noun, e.id, text, append(slices.Clip(subject.reads), e.shown[k.label]), answerOf(e.get(k.label), column{k, k.label}))
	}
}

// askingCount asks how many entities share one or two facts.
func (a *app) askingCount(k *kind) source {
	return func() *draft {
		facts := shuffled(a, pick(a, k.all).facts())
		facts = facts[:min(len(facts), 1+a.random.IntN(2))]
		if len(facts) == 0 || len(facts) == 2 && (facts[0].field == facts[1].field || len(k.matching(facts...)) == min(len(k.matching(facts[0])), len(k.matching(facts[1])))) {
			return nil
		}
		group, reads, visible := k.group(facts...)
		if !visible || len(group) < 2 || len(group) > 50 {
			return nil
		}
		subject := qualified("the", plural(k.noun), facts...)
		all := subject.text + k.anyState(facts[0].field, facts[len(facts)-1].field)
		text := pick(a, []string{"Could you count " + all + "?", "I need a count of " + all + "."})
		var about string
		for _, e := range group {
			about += e.id + " "
		}
		return a.question("count "+plural(k.noun), about, text, append(reads, subject.reads...), &answer{Is: jsontree.NewInt(len(group))})
	}
}

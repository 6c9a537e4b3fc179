package explore

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// trySorting finds how a list is sorted on request, and then sorts it by each field in both directions.
func (x *explorer) trySorting(r *route) {
	const mostFields = 6
	fields := seq.Head(seq.SortedBy(seq.Keep(r.sample(), func(f field) bool { return len(f.values) > 1 && !f.many }),
		func(f field) int {
			return -2*seq.OneIf(lexicon.Title.In(f.name)) - seq.OneIf(f.key() || f.ordered() && !f.time())
		}), mostFields)
	for i, f := range fields {
		if first, _, _ := strings.Cut(f.name, "."); lexicon.Title.Has(first) {
			fields[i].name = first
		}
	}
	if len(fields) == 0 || len(r.richestAnswer.objects) < 3 {
		return
	}
	for _, pointer := range x.places(r, lexicon.Sort.In, sortNames) {
		name := argument{pointer: pointer}.name()
		by := func(query string) []option {
			return seq.Map(fields, func(f field) option {
				return r.spelled(strings.ReplaceAll(query, "{s}", name), f, 0)
			})
		}
		// A refusal of nonsense may list the orders that there are.
		if !x.dialect(name).note(x.try(r, sorts, 2, by("{s}={f}"))) {
			refusal := x.peek(r, r.richest.WithAt(pointer, jsontree.NewString("nonsense")))
			if len(listedIn(refusal)) == 0 {
				x.forget(refusal)
				continue
			}
			x.dialect(name).note(x.try(r, sorts, 3,
				seq.Map(listedIn(refusal), func(v *value) option { return option{jsontree.M(pointer, v)} })))
			continue
		}
		ascending := x.peek(r, by("{s}={f}")[0].on(r.richest))
		x.forget(ascending)
		descends := func(r *route, a reply) bool {
			return len(a.objects) == len(ascending.objects) &&
				!slices.Equal(keysIn(r.kind, a), keysIn(r.kind, ascending))
		}
		for _, query := range seq.SortedBy(descents, func(query string) int { return -x.dialect(query).worked }) {
			// If the plain form already descends, the word for the other direction is the one that shows.
			for _, form := range seq.Unique([]string{query, strings.Replace(query, "=desc", "=asc", 1)}) {
				if a := x.peek(r, by(form)[0].on(r.richest)); !x.dialect(query).note(a, a.ok && descends(r, a) &&
					(differs(r, a) || form != query || !sorts(r, ascending) || x.dialect(query).worked > 0)) {
					x.forget(a)
					continue
				}
				x.try(r, sorts, mostFields, by(query))
				x.try(r, sorts, mostFields, seq.Head(by(strings.Replace(query, "desc", "asc", 1)),
					mostFields*seq.OneIf(strings.Contains(query, "desc"))))
				if tied := seq.First(fields, func(f field) bool { return len(f.values) < f.rows }); tied.name != "" &&
					!strings.Contains(query, "&") {
					second := strings.TrimPrefix(strings.ReplaceAll(query, "{f}", fields[0].name), "{s}=")
					x.try(r, sorts, 1, []option{{jsontree.M(pointer, jsontree.NewString(tied.name+","+second))}})
				}
				x.ifRefused(r, option{jsontree.M(pointer, jsontree.NewString("nonsense"))})
				return
			}
		}
		return
	}
}

var (
	listsOptions = regexp.MustCompile(
		`(?i)(?:one of|should be|must be|allowed values?(?: are)?|valid (?:values|choices|options)(?: ` +
			`are)?|permitted):? ([^."\\]{3,400})`)
	optionWord = regexp.MustCompile(`[\w-]+`)
)

// listedIn returns the values that a refusal says an argument may have.
func listedIn(a reply) []*value {
	if a.ok {
		return nil
	}
	const most = 12
	found := optionWord.FindAllString(at(listsOptions.FindStringSubmatch(a.body.String()), 1), most)
	found = seq.Drop(found, func(word string) bool { return word == "or" || word == "and" })
	return seq.Map(found[:len(found)*seq.OneIf(len(found) > 1)], jsontree.NewString)
}

package answers

import (
	"regexp"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// headers explains the headers that carry data. One that no rule explains is left out.
func (r *responding) headers() (fields []model.Field) {
	sent := seq.FlatMap(r.situations, func(s *rules.Situation) []data.Leaf { return s.Call.Headers })
	for _, name := range seq.Unique(seq.Map(sent, func(h data.Leaf) string { return h.Pointer })) {
		examples := r.examples(func(c *schema.Call) *data.Value {
			return seq.First(c.Headers, func(h data.Leaf) bool { return h.Pointer == name }).Value
		})
		if name == "Link" && len(r.lists) > 0 {
			if links := r.linkHeader(examples); len(links.Parts) > 0 {
				fields = append(fields, model.Field{Name: name, Value: links})
				continue
			}
		}
		p := r.problem
		p.Name, p.Creating = name, false
		if ranking := p.Solve(examples); len(ranking.Best().Rule.Uses) > 0 || ranking.Best().Misses == 0 {
			fields = append(fields, model.Field{Name: name, Value: r.decide(name, ranking, examples)})
		}
	}
	return fields
}

var linkPattern = regexp.MustCompile(`<([^>]*)>; ?rel="?(\w+)"?`)

// linkHeader explains an RFC 8288 header one relation at a time.
func (r *responding) linkHeader(examples []rules.Example) model.Join {
	join := model.Join{With: ", "}
	linksIn := func(header *data.Value) [][]string { return linkPattern.FindAllStringSubmatch(header.Text(), -1) }
	if seq.Some(rules.Wants(examples), func(v *data.Value) bool { return strings.Contains(v.Text(), ",<") }) {
		join.With = ","
	}
	for _, rel := range seq.Unique(seq.Map(seq.FlatMap(rules.Wants(examples), linksIn), seq.Last)) {
		name := map[string]string{"next": "next", "prev": "previous", "previous": "previous", "first": "first",
			"last": "last"}[rel]
		fits := func(link model.PageLink) int {
			return seq.Count(examples, func(x rules.Example) bool {
				recorded, got := seq.First(linksIn(x.Want), func(m []string) bool {
					return m[2] == rel
				}), x.Env.Eval(link)
				return recorded == nil && got == nil || recorded != nil && recorded[1] == got.Text()
			})
		}
		if link := seq.Most(r.links(0, name), fits); name != "" && fits(link) > 0 {
			join.Parts = append(join.Parts, model.Concat{model.Text("<"), link, model.Text(`>; rel="` + rel + `"`)})
		}
	}
	return join
}

package rules

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	contest.Add(proposer{Name: "numbered", Doc: `a name that gets a number when it is taken, as in "Untitled 2"`,
		Propose: numbered})
}

var numberedName = regexp.MustCompile(`^(.*?)([-_ ]*(?:[A-Z][a-z]+ ?)?)(\d+)(\.\w+)?$`)

func numbered(p *Problem) []Candidate {
	col := p.Column
	if !p.Creating || col == nil || col.Ref != nil || !col.Is(jsontree.String) || !col.IsUnique() {
		return nil
	}
	unused := model.Unused{Table: col.Table.Name, Column: col.Name}
	plain := seq.Map(p.Examples, func(x Example) Example {
		if parts := numberedName.FindStringSubmatch(x.Want.Text()); parts != nil {
			if name := model.Text(parts[1] + parts[4]); len(x.Env.Rows(col.Find(name))) > 0 {
				n, _ := strconv.Atoi(parts[3])
				unused.Joint, unused.First, x.Want = parts[2], min(n, 2), name.Value
			}
		}
		return x
	})
	// Calls with different arguments may number their names differently.
	mixed := p.depth == 1 && len(seq.GroupBy(p.Examples,
		func(x Example) bool { return numberedName.MatchString(x.Want.Text()) })) > 1 &&
		len(seq.GroupBy(p.Examples, func(x Example) string {
			return strings.Join(schema.Pointers([]*schema.Call{x.Call}), " ")
		})) > 2
	if unused.First == 0 || mixed {
		return nil
	}
	c := Candidate{Cost: weight.Hint}
	unnumbered := *p
	unnumbered.solved = nil // the examples have other values now
	unused.Name = include(&c, unnumbered.Fit(plain))
	c.Rule.Expr = unused
	return []Candidate{c}
}

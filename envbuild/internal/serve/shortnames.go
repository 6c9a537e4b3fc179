package serve

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/seq"
)

var mountStep = regexp.MustCompile(`^(api|v?[0-9][0-9.]*)$`)

var actions = words.NewSet("get list search find create add update set delete remove restore rename move log mark")

// shortNames gives tools names such as list_issues and run_set_tag, made of what the model says they do and the last
// words of their routes. A tool keeps its own where no other is free.
func (e *Environment) shortNames(tools []*manifest.Tool) map[*manifest.Tool]string {
	names, taken := map[*manifest.Tool]string{}, map[string]bool{}
	for _, name := range slices.Concat(e.replica.Manifest.Former,
		seq.Map(e.replica.Manifest.Tools, func(t *manifest.Tool) string { return t.Name })) {
		taken[name] = true
	}
	for _, tool := range seq.SortedBy(tools, func(t *manifest.Tool) int { return strings.Count(t.PathTemplate, "/") }) {
		verb, subject := e.action(tool)
		var steps []string
		for step := range strings.SplitSeq(tool.PathTemplate, "/") {
			if step != "" && !strings.Contains(step, "{") && !mountStep.MatchString(step) {
				steps = append(steps, strings.Join(words.Split(step), "_"))
			}
		}
		if len(steps) == 0 || verb == "" || tool.Operation != nil {
			continue
		}
		last, first := seq.Last(steps), len(steps)-1
		switch {
		case actions.Has(strings.Split(last, "_")[0]): // the route has its own verb, which needs a subject
			verb, first = "", max(first-1, 0)
		case verb != "list" && verb != "get" && !words.Akin(words.Singular(last), model.Spoken(subject)):
			verb, first = strings.ToLower(tool.Method), max(first-1, 0) // it acts on a part of its subject
		case verb != "list":
			last = words.Singular(last)
		}
		for i := first; i >= 0 && names[tool] == ""; i-- {
			parts := slices.Concat([]string{verb}, seq.Map(steps[i:len(steps)-1], words.Singular), []string{last})
			if name := strings.TrimPrefix(strings.Join(parts, "_"), "_"); (!taken[name] || name == tool.Name) &&
				safeName(name) {
				names[tool], taken[name] = name, true
			}
		}
	}
	return names
}

// action returns what a tool does, as one of list, get, create, update and delete or else "", and to which type.
func (e *Environment) action(tool *manifest.Tool) (verb, subject string) {
	if write := e.replica.Write(tool); write != nil {
		return map[string]string{"create": "create", "update": "update", "delete": "delete"}[write.Effect], write.Type
	}
	view := cmp.Or(e.replica.View(tool), &model.ViewInfo{})
	return map[string]string{"list": "list", "item": "get", "document": "get"}[view.Shape], view.Type
}

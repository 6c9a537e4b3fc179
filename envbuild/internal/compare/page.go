package compare

import (
	"bytes"
	_ "embed"
	"html/template"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/judge"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/display"
)

var (
	//go:embed page.html.tmpl
	pageText string
	//go:embed page.css
	pageStyle string
)

type page struct {
	*judge.Report
	Style  template.CSS
	Misses []pageMiss
	Tools  []pageTool
	Model  *model.Summary // nil for replay
	Held   map[string]int // entities in the starting state, by collection template
}

type pageMiss struct {
	judge.Miss
	Open bool
}

type pageTool struct {
	judge.ToolTally
	Route     string
	FirstMiss *judge.Miss
	View      *model.ViewInfo
	Write     *model.WriteInfo
}

// IsPage reports whether a file that begins so was written by [Page].
func IsPage(head []byte) bool {
	return bytes.HasPrefix(head, []byte("<!doctype html>")) &&
		bytes.Contains(head, []byte(`<meta name="generator" content="rea environment-compare">`))
}

// Page renders a report as one HTML file with no script, which loads nothing. Captured text is only ever text in it.
func Page(report *judge.Report, r *replica.Replica) ([]byte, error) {
	p := page{Report: report, Style: template.CSS(pageStyle), Held: map[string]int{}}
	// What is wrong comes first, and the first few are open.
	for _, verdict := range []judge.Verdict{judge.Wrong, judge.Declined} {
		for _, miss := range report.Misses {
			if miss.Verdict == verdict {
				p.Misses = append(p.Misses, pageMiss{miss, len(p.Misses) < 3})
			}
		}
	}
	place := map[string]int{}
	for i, tally := range report.Tools {
		place[tally.Tool], p.Tools = i, append(p.Tools, pageTool{ToolTally: tally})
		if at := slices.IndexFunc(p.Misses, func(m pageMiss) bool { return m.Tool == tally.Tool }); at >= 0 {
			p.Tools[i].FirstMiss = &p.Misses[at].Miss
		}
	}
	for _, tool := range r.Manifest.Tools {
		i, called := place[tool.Name]
		if !called {
			i, p.Tools = len(p.Tools), append(p.Tools, pageTool{ToolTally: judge.ToolTally{Tool: tool.Name}})
		}
		p.Tools[i].Route, p.Tools[i].View, p.Tools[i].Write = tool.Method+" "+tool.PathTemplate, r.View(tool),
			r.Write(tool)
	}
	if r.Model != nil {
		p.Model = &r.Model.Summary
		entities, _ := r.Model.Contents(r.Start())
		for _, entity := range entities {
			p.Held[entity.Type]++
		}
	}
	// "text" also spells out the characters that would reorder or hide their neighbours.
	layout, err := template.New("page").Funcs(template.FuncMap{
		"text": display.Line, "count": display.Count,
		"list": func(names []string) string { return display.Line(strings.Join(names, ", ")) },
	}).Parse(pageText)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, p)
	return out.Bytes(), err
}

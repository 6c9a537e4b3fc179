package envbuild

import (
	"fmt"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/pages"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/task"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/textfile"
)

// PagesReport says what a bundle holds of the application's front end.
type PagesReport struct {
	pages.Summary
	// Nil where there are no tasks.
	Clickable *ClickableTasks `json:"tasks,omitempty"`
}

// ClickableTasks sorts the tasks by whether the recorded interface called the routes that their
// reference solutions use.
type ClickableTasks struct {
	With    []string `json:"with_routes"`
	Without []string `json:"without_routes"`
}

// pagesReport describes a front end, and warns of what a user must know about it.
func pagesReport(site *pages.Site) (*PagesReport, []capture.Warning) {
	r := &PagesReport{Summary: site.Summary()}
	warnings := []capture.Warning{{Code: "holds-code", Message: fmt.Sprintf(
		"The bundle now holds the application's code: %s, %d kB compressed. "+
			"Share it only if you have the rights to that.",
		display.Count(r.Files, "file"), r.Bytes>>10+1)}}
	if r.Entry == "" {
		warnings = append(warnings, capture.Warning{Code: "no-page",
			Message: "The recording holds no whole page, so a browser has nothing to open. " +
				"Reload the application while recording."})
	}
	if r.LeftOut > 0 {
		warnings = append(warnings, capture.Warning{Code: "pages-left-out", Count: r.LeftOut, Message: fmt.Sprintf(
			"%s had no content in the recording, or passed the limit of %s. "+
				"rea explore --pages fetches what is missing.",
			display.Count(r.LeftOut, "file"), textfile.Size(limits.PageBytes))})
	}
	if r.Rendered != nil {
		warnings = append(warnings, capture.Warning{Code: "server-rendered", Count: len(
			r.Rendered), Message: fmt.Sprintf(
			"The server writes data into %s, such as %.80q. rea cannot copy such pages: they are served as recorded, "+
				"and no write changes them.",
			display.Count(len(r.Rendered), "page"), r.Rendered[0])})
	}
	return r, warnings
}

// clickable sorts a bundle's tasks by whether pages called the tools of their writes or, if they have none,
// of their reads.
func clickable(e *Environment, tasks []*task.Task) *ClickableTasks {
	sorted := &ClickableTasks{With: []string{}, Without: []string{}}
	for _, proven := range tasks {
		tools := seq.Map(proven.Trials[0].Calls, func(c task.Call) *manifest.Tool { return e.served.ToolNamed(c.Tool) })
		if writes := seq.Drop(tools, e.replica.Reads); writes != nil {
			tools = writes
		}
		if seq.Every(tools, func(t *manifest.Tool) bool {
			return seq.Some(e.replica.Exchanges(t), func(x *replica.Exchange) bool { return !x.Scripted })
		}) {
			sorted.With = append(sorted.With, proven.Name)
		} else {
			sorted.Without = append(sorted.Without, proven.Name)
		}
	}
	return sorted
}

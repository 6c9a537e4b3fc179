package envbuild

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/explore"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/pages"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/task"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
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

// ClickableTasks sorts the tasks by whether the recorded interface called the routes that their reference solutions use.
type ClickableTasks struct {
	With    []string `json:"with_routes"`
	Without []string `json:"without_routes"`
}

func noPages(operation string) error {
	return fault.Invalid(operation, "Record with --pages, or export a HAR file of all requests with their content, with the browser's cache off.",
		fault.Issue{Path: []any{"pages"}, Reason: "invalid_value", Message: "pages were asked for, and the recording holds none"})
}

// site returns the capture's front end, or nil. The program, which may be nil, tells data from other text.
func (s *subject) site(program *interp.Program) *pages.Site {
	stored := s.capture.Pages()
	if stored == nil {
		return nil
	}
	var data []string
	if program != nil {
		entities, _ := program.Contents(program.Start())
		for _, entity := range entities {
			for _, field := range entity.Fields.Items() {
				if text := field.Text(); len(text) >= 10 && strings.Contains(text, " ") {
					data = append(data, text)
				}
			}
		}
	}
	const mostValues = 500
	return pages.New(stored, s.manifest.Origins(), seq.Thin(seq.Unique(data), mostValues))
}

// pagesReport describes a front end, and warns of what a user must know about it.
func pagesReport(site *pages.Site) (*PagesReport, []capture.Warning) {
	r := &PagesReport{Summary: site.Summary()}
	warnings := []capture.Warning{{Code: "holds-code", Message: fmt.Sprintf(
		"The bundle now holds the application's code: %s, %d kB compressed. Share it only if you have the rights to that.",
		display.Count(r.Files, "file"), r.Bytes>>10+1)}}
	if r.Entry == "" {
		warnings = append(warnings, capture.Warning{Code: "no-page",
			Message: "The recording holds no whole page, so a browser has nothing to open. Reload the application while recording."})
	}
	if r.LeftOut > 0 {
		warnings = append(warnings, capture.Warning{Code: "pages-left-out", Count: r.LeftOut, Message: fmt.Sprintf(
			"%s had no content in the recording, or passed the limit of %s. rea explore --pages fetches what is missing.",
			display.Count(r.LeftOut, "file"), textfile.Size(limits.PageBytes))})
	}
	if r.Rendered != nil {
		warnings = append(warnings, capture.Warning{Code: "server-rendered", Count: len(r.Rendered), Message: fmt.Sprintf(
			"The server writes data into %s, such as %.80q. rea cannot copy such pages: they are served as recorded, and no write changes them.",
			display.Count(len(r.Rendered), "page"), r.Rendered[0])})
	}
	return r, warnings
}

// clickable sorts a bundle's tasks by whether pages called the tools of their writes or, if they have none, of their reads.
func clickable(e *Environment, names []string, files []bundle.File) *ClickableTasks {
	sorted := &ClickableTasks{With: []string{}, Without: []string{}}
	proofs := map[string][]byte{}
	for _, file := range files {
		proofs[file.Path] = file.Data
	}
	for _, name := range names {
		_, _, path := task.Paths(name)
		proof, _ := jsontree.Parse(proofs[path]) // this build wrote it
		var tools []*manifest.Tool
		for _, made := range proof.Get("trials").Index(0).Get("calls").Items() {
			tools = append(tools, e.served.ToolNamed(made.Get("tool").Text()))
		}
		if writes := seq.Drop(tools, e.replica.Reads); writes != nil {
			tools = writes
		}
		if seq.Every(tools, func(t *manifest.Tool) bool {
			return seq.Some(e.replica.Exchanges(t), func(x *replica.Exchange) bool { return !x.Scripted })
		}) {
			sorted.With = append(sorted.With, name)
		} else {
			sorted.Without = append(sorted.Without, name)
		}
	}
	return sorted
}

// Walker is a browser that can go through an application's interface by itself.
type Walker interface {
	Walk(context.Context, capture.Walk) (*capture.Evidence, error)
}

// walk adds a recording of the interface's pages, and of the files that those and the earlier recordings name.
func (e *exploring) walk(ctx context.Context) error {
	var known []capture.PageFile
	for _, recording := range e.recordings {
		if stored := recording.Pages(); stored != nil {
			known = append(known, stored.Files...)
		}
	}
	finder := pages.NewFinder(e.client.Origin)
	walked, err := e.Walker.Walk(ctx, capture.Walk{
		URL: e.URL, Headers: e.client.Headers, Pause: time.Second / time.Duration(e.client.Rate),
		Allows: func(sent *capture.Record, navigates bool) bool {
			// A page draws itself with files from anywhere, but the walk stays with the application.
			return explore.Harmless(sent, navigates, e.Exclude) && (sent.Origin == e.client.Origin || !navigates)
		},
		More: func(files []capture.PageFile) []string { return finder.More(slices.Concat(known, files)) },
		Progress: func(doing string) {
			if e.Progress != nil {
				e.Progress(0, e.budget(), doing)
			}
		},
	})
	if err == nil {
		e.recordings = append(e.recordings, walked)
	}
	return err
}

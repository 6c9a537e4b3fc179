package envbuild

import (
	"context"
	"path/filepath"
	"regexp"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/explain"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/subject"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/seq"
)

// Report says what a build or an export wrote, and what the bundle serves.
type Report struct {
	Status        string            `json:"status" jsonschema:"enum=built,enum=planned,enum=exported"`
	Directory     *string           `json:"directory" jsonschema:"nullable"`
	Name          string            `json:"name"`
	Replay        ReplayReport      `json:"replay" jsonschema_description:"How the copy answers the calls of its own recording, replayed in order."`
	Edits         *EditsReport      `json:"edits,omitempty"` // nil when there are none
	Doubts        []Doubt           `json:"doubts,omitempty" jsonschema_description:"The few guesses that matter most. environment_explain lists them all."`
	Capture       CaptureReport     `json:"capture"`
	Manifest      ManifestReport    `json:"manifest"`
	State         State             `json:"state"`
	Coverage      *Coverage         `json:"coverage" jsonschema:"nullable"` // nil for a replay bundle
	ToolCount     int               `json:"tool_count"`
	Tasks         *TaskReport       `json:"tasks,omitempty"` // nil when none were asked for
	Pages         *PagesReport      `json:"pages,omitempty"` // nil when the bundle has none
	PackageSource string            `json:"package_source"`
	Files         []FileReport      `json:"files"`
	Warnings      []capture.Warning `json:"warnings"`
	Next          []string          `json:"next"`
}

// CaptureReport describes a bundle's capture. The report's warnings say why records were skipped.
type CaptureReport struct {
	EvidenceID string `json:"evidence_id"`
	Operation  string `json:"operation"`
	Records    int    `json:"records"`
	Skipped    int    `json:"skipped"`
	Input      string `json:"input" jsonschema:"enum=har,enum=evidence"`
}

// ManifestReport describes a bundle's manifest.
type ManifestReport struct {
	EvidenceID     string                 `json:"evidence_id"`
	Origin         string                 `json:"origin"`
	OtherOrigins   []manifest.OriginCount `json:"other_origins"` // the ten likeliest APIs
	Tools          int                    `json:"tools"`
	ExcludedGroups int                    `json:"excluded_groups"`
	TemplateRules  []string               `json:"template_rules"`
}

// FileReport is one file of a bundle.
type FileReport struct {
	Path  string `json:"path"`
	Bytes int    `json:"bytes"`
}

// Doubt is a decision that the recording leaves open, with a call that it matters for.
type Doubt = explain.Doubt

const doubtsReported = 5

// AgentEnv makes ids of a bundle's whole path, and refuses other characters in them.
var refusedInPath = regexp.MustCompile(`[^\p{L}\p{M}\p{N} /._~@()+,&-]`)

// newReport describes a planned bundle, but for its tasks.
func newReport(ctx context.Context, s *subject.Subject, e *Environment, b *bundle.Bundle, files []bundle.File,
	out Output) (*Report, error) {
	m, total := s.Manifest, s.Capture.TotalRecords()
	if held := s.Capture.NormalizedResult.Get("records"); held != nil {
		total = held.Len() // entries that --record left out were not skipped
	}
	r := &Report{
		Status: "planned", Name: b.Name, State: e.description.State,
		ToolCount: b.Tools, PackageSource: b.Source.Description,
		Capture: CaptureReport{s.Capture.ID, s.Capture.Operation, total, total - len(s.Sent), "evidence"},
		Manifest: ManifestReport{s.ManifestEvidence.ID, m.Origin, m.OtherOrigins[:min(len(m.OtherOrigins), 10)],
			len(m.Tools), len(m.Excluded), s.Rules},
		Warnings: s.Capture.Warnings(s.Sent),
	}
	if err := r.Replay.judge(ctx, e.replica, s.Records); err != nil {
		return nil, err
	}
	if b.State != nil {
		r.Coverage, r.Edits = coverageOf(&b.State.Summary), s.Learned.Edits
		r.Doubts = seq.Head(explain.Doubts(ctx, e.replica), doubtsReported)
	}
	if e.site != nil {
		var warnings []capture.Warning
		r.Pages, warnings = pagesReport(e.site)
		r.Warnings = append(r.Warnings, warnings...)
	}
	for _, file := range files {
		r.Files = append(r.Files, FileReport{file.Path, len(file.Data)})
	}
	for _, w := range append(e.served.Warnings(), e.served.Inexact()...) {
		r.Warnings = append(r.Warnings, capture.Warning{Code: w.Code, Message: w.Message})
	}
	if out.Directory == "" {
		return r, nil
	}
	directory, err := filepath.Abs(out.Directory)
	r.Directory = &directory
	if !out.DryRun {
		r.Next = []string{"agent-env run " + display.ShellWord(directory)}
	}
	if refusedInPath.MatchString(filepath.ToSlash(directory[len(filepath.VolumeName(directory)):])) {
		r.Warnings = append(r.Warnings, capture.Warning{
			Code: "directory-name",
			Message: "AgentEnv refuses a bundle whose path has characters such as : # or =; " +
				"move it before agent-env run.",
		})
	}
	return r, err
}

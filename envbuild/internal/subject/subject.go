// Package subject holds a capture together with its manifest and its model, whether those are derived or read from a
// bundle, and checks that they belong together.
package subject

import (
	"context"
	"sync"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/edit"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/views"
)

// Subject is a capture and a manifest that belong together. Every environment and bundle starts from one.
type Subject struct {
	Capture, ManifestEvidence *capture.Evidence
	Sent                      []capture.Record // as the capture holds them
	Records                   []capture.Record // in their plain form
	Manifest                  *manifest.Manifest
	Rules                     []string // as the manifest's view gave them
	Origin                    string
	// Pages returns the capture's front end, or nil. It is decoded once.
	Pages func() *capture.Pages

	Learned *Learned   // the model, once it has been read from a bundle or learned
	Edits   *edit.File // that it is to be learned under, if any
	Learner func(context.Context, *manifest.Manifest, []capture.Record) (*interp.Program, error)
}

// Learned is a model as a bundle stores it, and as its server will load it.
type Learned struct {
	*model.File
	Program *interp.Program
	Data    []byte            // the file; nil once it has been read from one
	View    *capture.Evidence // the state view; likewise
	Edits   *edit.Report      // likewise
}

func begin(parent *capture.Evidence, rules []string, origin string) (*Subject, error) {
	sent, err := parent.Records()
	return &Subject{Capture: parent, Sent: sent, Rules: rules, Origin: origin, Pages: sync.OnceValue(parent.Pages),
		Learner: learn.Learn}, err
}

// View returns a view of some kind with the subject's template rules and origin.
func (s *Subject) View(kind string) views.View {
	return views.View{Kind: kind, TemplateRules: append([]string{}, s.Rules...), Origin: s.Origin}
}

// Seal wraps what has been inferred about the subject as a view of some kind.
func (s *Subject) Seal(kind string, payload any, limitations ...string) (*capture.Evidence, error) {
	return views.Seal(s.Capture, s.View(kind), "inferred", payload, limitations...)
}

// AsSent returns the manifest that the records give with no protocol unfolded.
func (s *Subject) AsSent() (*manifest.Manifest, error) {
	return manifest.Build(s.Sent, manifest.Options{Rules: s.Rules, Origin: s.Manifest.Origin, AsSent: true})
}

// Former returns a replay of the manifest's former tools, or nil if it has none.
func (s *Subject) Former() (r *replica.Replica) {
	if m, err := s.AsSent(); err == nil {
		r, _ = replica.New(m, s.Manifest.Wire.WithUsers(s.Sent), nil)
	}
	return r
}

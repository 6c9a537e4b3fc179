package envbuild

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/subject"
	"github.com/rea-env/rea/internal/fault"
)

// Capture is one recording: Evidence in hand, or else the path of a HAR file or of capture Evidence.
type Capture struct {
	Evidence *capture.Evidence
	Path     string
}

// read returns the recording, without any pages unless the options ask for them.
func (c Capture) read(ctx context.Context, options capture.HAROptions) (e *capture.Evidence, err error) {
	if c.Evidence != nil {
		e, err = options.Apply(c.Evidence)
	} else {
		e, err = capture.Open(ctx, c.Path, options)
	}
	if err != nil || options.Pages {
		return e, err
	}
	return e.WithoutPages()
}

// Reading says how recordings become a manifest. The zero value suits most.
type Reading struct {
	capture.HAROptions
	TemplateRules []string // nil for all of [TemplateRules], and empty for the format rules alone
	Origin        string   // in place of the one with the most JSON
}

func (r Reading) adjusted() bool {
	return r.TemplateRules != nil || r.Origin != "" || len(r.Redact)+len(r.Keep) > 0 || r.AllowTruncated
}

// subject reads the captures as one, the first giving the starting state, and projects their manifest.
func (r Reading) subject(ctx context.Context, captures []Capture) (*subject.Subject, error) {
	if r.TemplateRules == nil {
		r.TemplateRules = TemplateRules()
	}
	if err := manifest.CheckRules(r.TemplateRules); err != nil {
		return nil, asBuildIssue(err)
	}
	parts := make([]*capture.Evidence, len(captures))
	for i, c := range captures {
		var err error
		if parts[i], err = c.read(ctx, r.HAROptions); err != nil {
			return nil, err
		}
	}
	combined, err := capture.Combine(parts...)
	if err != nil {
		return nil, err
	}
	s, err := subject.Project(operationBuild, combined, r.TemplateRules, r.Origin)
	if err != nil {
		return nil, asBuildIssue(err)
	}
	return s, r.checkPages(operationBuild, s)
}

// checkPages refuses a subject without a front end, if one is asked for.
func (r Reading) checkPages(operation string, s *subject.Subject) error {
	if !r.Pages || s.Pages() != nil && s.Pages().Files != nil {
		return nil
	}
	return invalidArgument(operation, "pages", "pages were asked for, and the recording holds none",
		"Record with --pages, or export a HAR file of all requests with their content, with the browser's cache off.")
}

// asBuildIssue moves an issue about a view's member to the build's option of the same name.
func asBuildIssue(err error) error {
	var failure *fault.Error
	if errors.As(err, &failure) {
		issues, _ := failure.Details["issues"].([]fault.Issue)
		for i, issue := range issues {
			if len(issue.Path) > 0 && issue.Path[0] == "view" {
				issues[i].Path, failure.Details["operation"] = issue.Path[1:], operationBuild
			}
		}
	}
	return err
}

// defaultName is the manifest's name, unless the origin is a bare address, which says nothing of the application.
// Then it comes from the capture's file, and is empty if there is none.
func defaultName(s *subject.Subject, file string) (name string, fromFile bool) {
	origin, err := url.Parse(s.Manifest.Origin)
	if err != nil {
		return s.Manifest.Name, false
	}
	if _, err := netip.ParseAddr(origin.Hostname()); err != nil &&
		!strings.HasSuffix("."+origin.Hostname(), ".localhost") {
		return s.Manifest.Name, false
	}
	return bundle.NameOfFile(file), true
}

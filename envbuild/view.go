package envbuild

import (
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/views"
)

// The kinds of [View].
const (
	ViewManifest = views.Manifest
	ViewState    = views.State
	ViewCoverage = views.Coverage
	ViewOpenAPI  = views.OpenAPI
	ViewModel    = views.Model
	ViewCapture  = views.Capture
	ViewScenario = views.Scenario
)

// View asks for one projection of a capture.
type View = views.View

// TemplateRules lists the opt-in template rules, all of which a build applies by default.
func TemplateRules() []string { return manifest.OptInRules() }

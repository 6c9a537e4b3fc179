// Package envbuild turns capture Evidence into views, bundles and running environments.
package envbuild

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

// The kinds of [View].
const (
	ViewManifest = "environment-manifest"
	ViewState    = "environment-state"
	ViewCoverage = "environment-coverage"
	ViewOpenAPI  = "environment-openapi"
	ViewModel    = "model"
	ViewCapture  = "capture"
	ViewScenario = "browser-scenario"
)

const operationView = "inspect_analysis_view"

// View asks for one projection of a capture.
type View struct {
	Kind string `json:"kind" jsonschema:"enum=environment-coverage,enum=environment-manifest,enum=environment-state,enum=environment-openapi,enum=model,enum=capture,enum=browser-scenario" jsonschema_description:"environment-coverage: what would be served, and what to record again. environment-manifest: the routes as tools. environment-state: the learned types, entities, reads and writes. environment-openapi: the learned API in OpenAPI 3.1. model: a page of the learned rules, as text. capture: a page of records. browser-scenario: a page of one step's text."`

	TemplateRules []string `json:"template_rules,omitzero" jsonschema_description:"Environment views and model: the opt-in rules that turn path segments into parameters; by default none, but all for model. To see what a bundle would hold, give all five: after-uid-literal, opaque-token, sibling-variance, prefix-variance, observed-identity."`
	Origin        string   `json:"origin,omitempty" jsonschema_description:"Environment views and model: the API's origin, when it is not the one with the most JSON."`

	Detail     string `json:"detail,omitempty" jsonschema:"enum=preview,enum=complete" jsonschema_description:"capture: preview (the default) leaves out headers and bodies."`
	Collection string `json:"collection,omitempty" jsonschema:"enum=text" jsonschema_description:"browser-scenario: always text."`
	StepIndex  *int   `json:"step_index,omitempty" jsonschema:"minimum=0" jsonschema_description:"browser-scenario: the step; 0 is the start page."`
	Artifact   string `json:"artifact,omitempty" jsonschema:"enum=dom,enum=accessibility" jsonschema_description:"browser-scenario: which text."`
	Offset     *int   `json:"offset,omitempty" jsonschema:"minimum=0" jsonschema_description:"Where the page starts, in records, lines or characters."`
	Limit      *int   `json:"limit,omitempty" jsonschema:"minimum=1" jsonschema_description:"The page's size; by default 50 previews, 5 complete records, 200 lines or 20000 characters."`

	Type string `json:"type,omitempty" jsonschema_description:"model: only this type's table, and the tools about it."`
	Tool string `json:"tool,omitempty" jsonschema_description:"model: only this tool."`
}

// TemplateRules lists the opt-in template rules, all of which a build applies by default.
func TemplateRules() []string { return manifest.OptInRules() }

// Project derives a view from capture Evidence. Equal input gives equal Evidence.
func Project(ctx context.Context, parent *capture.Evidence, view View) (*capture.Evidence, error) {
	if err := view.check(); err != nil {
		return nil, err
	}
	if !parent.IsCapture() {
		return nil, fault.New(fault.UnsupportedTarget, fmt.Sprintf("the source is Evidence of %s, not a capture", parent.Operation),
			"Give the Evidence that inspect-web-network-capture or capture-browser-scenario returned.")
	}
	switch view.Kind {
	case ViewScenario:
		return scenarioPage(parent, view)
	case ViewCapture:
		return capturePage(parent, view)
	case ViewModel:
		return ProjectModel(ctx, Capture{Evidence: parent}, view)
	}
	s, err := projectSubject(parent, view.TemplateRules, view.Origin)
	if err != nil {
		return nil, err
	}
	switch view.Kind {
	case ViewManifest:
		return s.manifestEvidence, nil
	case ViewOpenAPI:
		return s.openAPIView(ctx)
	}
	learned, err := s.learn(ctx)
	switch {
	case err != nil:
		return nil, err
	case view.Kind == ViewState:
		return learned.view, nil
	}
	return s.coverageView(&learned.Model.Summary)
}

// check refuses what belongs to another kind of view, which would otherwise be ignored without a word.
func (v View) check() error {
	environment := []string{"template_rules", "origin"}
	takes, known := map[string][]string{
		ViewManifest: environment, ViewState: environment, ViewCoverage: environment, ViewOpenAPI: environment,
		ViewCapture: {"detail", "offset", "limit"}, ViewScenario: {"collection", "step_index", "artifact", "offset", "limit"},
		ViewModel: {"type", "tool", "offset", "limit", "template_rules", "origin"},
	}[v.Kind]
	if !known {
		return invalidView("kind", fmt.Sprintf("there is no view of kind %q", v.Kind), "Name one of the seven kinds.")
	}
	given, err := jsontree.From(v)
	if err != nil {
		return err
	}
	for _, name := range given.Names()[1:] {
		if !slices.Contains(takes, name) {
			return invalidView(name, fmt.Sprintf("the %s view has no %s", v.Kind, name), "It takes "+strings.Join(takes, ", ")+".")
		}
	}
	return manifest.CheckRules(v.TemplateRules)
}

func invalidView(member, message, action string) error {
	return fault.Invalid(operationView, action, fault.Issue{Path: []any{"view", member}, Reason: "invalid_value", Message: message})
}

// sealView wraps a payload, which is a tree or a struct, as the Evidence of a view.
func sealView(parent *capture.Evidence, view View, confidence string, payload any, limitations ...string) (*capture.Evidence, error) {
	type artifact struct {
		Name   string `json:"name"`
		SHA256 string `json:"sha256"`
	}
	var source *artifact
	if parent.Subject != nil {
		source = &artifact{parent.Subject.Name, parent.Subject.Digest.SHA256}
	}
	result, err := jsontree.From(struct {
		Kind            string    `json:"kind"`
		View            View      `json:"view"`
		ParentID        string    `json:"parent_evidence_id"`
		ParentOperation string    `json:"parent_operation"`
		ParentDigest    string    `json:"parent_digest"`
		Artifact        *artifact `json:"artifact"`
		Limitations     []string  `json:"limitations"`
	}{view.Kind, view, parent.ID, parent.Operation, strings.TrimPrefix(parent.ID, "ev_"), source, limitations})
	if err != nil {
		return nil, err
	}
	members, err := jsontree.From(payload)
	if err != nil {
		return nil, err
	}
	for name, value := range members.Members() {
		result = result.With(name, value)
	}
	digest := sha256.Sum256(result.Canonical())
	return (&capture.Evidence{
		Subject: parent.Subject,
		// The version is the view format's, not the release's, so that an id outlives an upgrade.
		Provider:      capture.Provider{ID: "rea-analysis-view", Name: "rea analysis view", Version: "1"},
		PredicateType: "rea.analysis-view", Operation: operationView,
		Parameters: jsontree.NewObject(jsontree.M("parent_evidence_id", jsontree.NewString(parent.ID)), jsontree.M("view", result.Get("view"))),
		Confidence: confidence, Authority: parent.Authority, Limitations: limitations, EvidenceLinks: []string{parent.ID},
		NormalizedResult: result.With("view_digest", jsontree.NewString(hex.EncodeToString(digest[:]))),
	}).Seal(), nil
}

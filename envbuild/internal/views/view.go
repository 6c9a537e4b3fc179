// Package views says what can be asked of a capture, seals an answer as Evidence, and gives the views that need no
// manifest: pages of records and of a step's text.
package views

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

// The kinds of [View].
const (
	Manifest = "environment-manifest"
	State    = "environment-state"
	Coverage = "environment-coverage"
	OpenAPI  = "environment-openapi"
	Model    = "model"
	Capture  = "capture"
	Scenario = "browser-scenario"
)

// Operation is that of the Evidence of a view.
const Operation = "inspect_analysis_view"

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

// Check refuses what belongs to another kind of view, which would otherwise be ignored without a word.
func Check(v View) error {
	environment := []string{"template_rules", "origin"}
	takes, known := map[string][]string{
		Manifest: environment, State: environment, Coverage: environment, OpenAPI: environment,
		Capture: {"detail", "offset", "limit"}, Scenario: {"collection", "step_index", "artifact", "offset", "limit"},
		Model: {"type", "tool", "offset", "limit", "template_rules", "origin"},
	}[v.Kind]
	if !known {
		return Invalid("kind", fmt.Sprintf("there is no view of kind %q", v.Kind), "Name one of the seven kinds.")
	}
	given, err := jsontree.From(v)
	if err != nil {
		return err
	}
	for _, name := range given.Names()[1:] {
		if !slices.Contains(takes, name) {
			return Invalid(name, fmt.Sprintf("the %s view has no %s", v.Kind, name),
				"It takes "+strings.Join(takes, ", ")+".")
		}
	}
	return manifest.CheckRules(v.TemplateRules)
}

// Invalid refuses a member of a view.
func Invalid(member, message, action string) error {
	return fault.Invalid(Operation, action,
		fault.Issue{Path: []any{"view", member}, Reason: "invalid_value", Message: message})
}

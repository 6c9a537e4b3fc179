// Package envbuild turns capture Evidence into views, bundles and running environments.
//
// Its files depend on each other one way. From the top, they hold:
//   - an operation each: build, export, upgrade, check, open, compare, explain, explore, project and modelview;
//   - the steps that those share: write, proving, load, walk and apidoc;
//   - the results: report and its parts, and environment;
//   - what a caller asks for: output, options, exploring, application, reading, settings, tasks, edits and view.
package envbuild

import "github.com/rea-env/rea/internal/fault"

// The operations, as errors name them.
const (
	operationBuild   = "environment_build"
	operationCheck   = "environment_check"
	operationCompare = "environment_compare"
	operationExplain = "environment_explain"
	operationExplore = "explore_application"
	operationExport  = "environment_export"
	operationServe   = "environment_serve"
	operationUpgrade = "environment_upgrade"
)

func invalidArgument(operation, name, message, action string) error {
	return fault.Invalid(operation, action, fault.Issue{Path: []any{name}, Reason: "invalid_value", Message: message})
}

// Package fault is the one error shape that the CLI prints and MCP tools return.
package fault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
)

// Code names a kind of failure. Programs branch on it, so the spellings never change.
type Code string

// The codes.
const (
	InvalidRequest       Code = "invalid_request"
	ConfigurationInvalid Code = "configuration_invalid"
	IntegrityMismatch    Code = "evidence_integrity_mismatch"
	ArtifactChanged      Code = "artifact_changed"
	UnsupportedTarget    Code = "unsupported_target"
	ResourceConstraint   Code = "resource_constraint"
	AccessDenied         Code = "access_denied"
	ProviderUnavailable  Code = "provider_unavailable"
	ProviderTimeout      Code = "provider_timeout"
	Cancelled            Code = "cancelled"
	CleanupIncomplete    Code = "cleanup_incomplete"
	ExecutionFailure     Code = "execution_failure"
)

var categories = map[Code]string{
	InvalidRequest: "invalid_input", ConfigurationInvalid: "invalid_input",
	IntegrityMismatch: "integrity_mismatch", ArtifactChanged: "integrity_mismatch",
	AccessDenied: "unavailable", ProviderUnavailable: "unavailable",
	ProviderTimeout: "timeout", CleanupIncomplete: "execution_failure",
}

// Error says what went wrong and what to do next.
type Error struct {
	Code        Code           `json:"code"`
	Category    string         `json:"category"`
	Message     string         `json:"message"`
	Retryable   bool           `json:"retryable"`
	Remediation Remediation    `json:"remediation"`
	Details     map[string]any `json:"details,omitempty"`
}

// Remediation is the next step for whoever met the error.
type Remediation struct {
	Action string `json:"action"`
}

// Issue locates one problem in an input.
type Issue struct {
	Path     []any  `json:"path"`
	Reason   string `json:"reason"`
	Expected string `json:"expected,omitempty"`
	Message  string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// New returns an error whose message names the cause and whose action names the next step.
func New(code Code, message, action string) *Error {
	category, differs := categories[code]
	if !differs {
		category = string(code)
	}
	return &Error{Code: code, Category: category, Message: message, Retryable: code == ArtifactChanged,
		Remediation: Remediation{action}}
}

// Invalid returns an invalid_request error for one or more issues in an operation's input.
func Invalid(operation, action string, issues ...Issue) *Error {
	message := issues[0].Message
	if len(issues) > 1 {
		message += fmt.Sprintf(" (and %d more)", len(issues)-1)
	}
	return New(InvalidRequest, message, action).With("operation", operation).With("issues", issues)
}

// With sets one member of the details and returns e.
func (e *Error) With(name string, value any) *Error {
	if e.Details == nil {
		e.Details = map[string]any{}
	}
	e.Details[name] = value
	return e
}

// From returns err's *Error, or the nearest one for an error from elsewhere.
func From(err error) *Error {
	var known *Error
	switch {
	case errors.As(err, &known):
		return known
	case errors.Is(err, context.Canceled):
		return New(Cancelled, "the operation was cancelled", "Run it again when you are ready.")
	case errors.Is(err, fs.ErrPermission):
		return New(AccessDenied, err.Error(), "Check the permissions of that path.")
	case errors.Is(err, fs.ErrNotExist):
		return New(InvalidRequest, err.Error(), "Check the path.")
	}
	return New(ExecutionFailure, err.Error(), "Fix the cause named in the message and try again.")
}

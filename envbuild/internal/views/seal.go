package views

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
)

// Seal wraps a payload, which is a tree or a struct, as the Evidence of a view.
func Seal(parent *capture.Evidence, view View, confidence string, payload any,
	limitations ...string) (*capture.Evidence, error) {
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
		PredicateType: "rea.analysis-view", Operation: Operation,
		Parameters: jsontree.NewObject(jsontree.M("parent_evidence_id", jsontree.NewString(parent.ID)),
			jsontree.M("view", result.Get("view"))),
		Confidence: confidence, Authority: parent.Authority, Limitations: limitations,
		EvidenceLinks:    []string{parent.ID},
		NormalizedResult: result.With("view_digest", jsontree.NewString(hex.EncodeToString(digest[:]))),
	}).Seal(), nil
}

// KindOf names Evidence: a view by its kind, anything else by its operation.
func KindOf(e *capture.Evidence) string {
	if e.Operation == Operation {
		return e.NormalizedResult.Get("kind").Text()
	}
	return e.Operation
}

// RulesOf returns the template rules that a view was asked for with.
func RulesOf(view *capture.Evidence) []string {
	var rules []string
	for _, rule := range view.NormalizedResult.Get("view", "template_rules").Items() {
		rules = append(rules, rule.Text())
	}
	return rules
}

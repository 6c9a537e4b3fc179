package capture

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

// formatVersion is the Evidence format that this release writes, and the newest that it reads.
const formatVersion = 1

// The operations whose Evidence is a capture.
const (
	OperationHAR      = "inspect_web_network_capture"
	OperationScenario = "capture_browser_scenario"
	OperationCombine  = "combine_captures"
)

// Evidence is the result of one operation, with where it came from and an id that covers all of it.
// After any change, call [Evidence.Seal].
type Evidence struct {
	ID               string          `json:"evidence_id"`
	FormatVersion    int             `json:"format_version"`
	Subject          *Subject        `json:"subject"` // nil when no file was read
	Provider         Provider        `json:"provider"`
	PredicateType    string          `json:"predicate_type"`
	Operation        string          `json:"operation"`
	Parameters       *jsontree.Value `json:"parameters"`
	Confidence       string          `json:"confidence"` // observed, derived or inferred
	Authority        string          `json:"authority"`
	Limitations      []string        `json:"limitations"`
	EvidenceLinks    []string        `json:"evidence_links"`
	NormalizedResult *jsontree.Value `json:"normalized_result"`
}

// Subject is the file that Evidence describes, by its base name.
type Subject struct {
	Name   string `json:"name"`
	Digest Digest `json:"digest"`
}

// Digest is a file's hash in lowercase hex.
type Digest struct {
	SHA256 string `json:"sha256"`
}

// Provider is the part of rea that made the Evidence.
type Provider struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Seal sets the format version and the id, and returns e. The id ignores member order, so anything whose
// order matters must be held as text or as an array.
func (e *Evidence) Seal() *Evidence {
	e.FormatVersion = formatVersion
	e.ID = idOf(e.Value())
	return e
}

func idOf(record *jsontree.Value) string {
	sum := sha256.Sum256(record.With("evidence_id", nil).Canonical())
	return "ev_" + hex.EncodeToString(sum[:])
}

// Value returns the whole record as a tree.
func (e *Evidence) Value() *jsontree.Value {
	subject := jsontree.NewNull()
	if e.Subject != nil {
		subject = object(str("name", e.Subject.Name), member("digest", object(str("sha256", e.Subject.Digest.SHA256))))
	}
	orEmpty := func(v *jsontree.Value) *jsontree.Value {
		if v == nil {
			return object()
		}
		return v
	}
	return object(
		str("evidence_id", e.ID), num("format_version", e.FormatVersion), member("subject", subject),
		member("provider",
			object(str("id", e.Provider.ID), str("name", e.Provider.Name), str("version", e.Provider.Version))),
		str("predicate_type", e.PredicateType), str("operation", e.Operation),
		member("parameters", orEmpty(e.Parameters)),
		str("confidence", e.Confidence), str("authority", e.Authority),
		member("limitations", jsontree.NewStrings(e.Limitations)),
		member("evidence_links", jsontree.NewStrings(e.EvidenceLinks)),
		member("normalized_result", orEmpty(e.NormalizedResult)),
	)
}

// Bytes returns the record as rea prints and stores it: one line of JSON.
func (e *Evidence) Bytes() []byte { return append(e.Value().Append(nil), '\n') }

// MarshalJSON writes the record that the id covers.
func (e *Evidence) MarshalJSON() ([]byte, error) { return e.Value().Append(nil), nil }

// IsCapture reports whether e holds recorded traffic, as opposed to a view of some.
func (e *Evidence) IsCapture() bool {
	return e.Operation == OperationHAR || e.Operation == OperationScenario || e.Operation == OperationCombine
}

// ReadEvidence reads and authenticates a file that holds Evidence of any kind.
func ReadEvidence(ctx context.Context, path string) (*Evidence, error) {
	in, err := openInput(ctx, path, nil)
	if err != nil {
		return nil, err
	}
	defer in.close()
	return in.evidence()
}

const useEvidenceAsWritten = "Pass the whole, unedited output of a rea command run with --format json."

// Parse reads Evidence and authenticates it: it checks the shape and recomputes the id.
func Parse(data []byte) (*Evidence, error) {
	if len(data) > limits.EvidenceFile || mostValues(data) > limits.EvidenceValues {
		return nil, evidenceTooLarge()
	}
	record, err := jsontree.Parse(textfile.Decode(data))
	if err != nil {
		return nil, notEvidence("invalid_format", "it is not valid JSON: "+syntaxProblem(err))
	}
	return Authenticate(record)
}

// Authenticate is [Parse] for a record that is already a tree.
func Authenticate(record *jsontree.Value) (*Evidence, error) {
	if record.Get("log", "entries") != nil {
		return nil, fault.Invalid("read_evidence",
			"Make Evidence of it first: rea inspect-web-network-capture FILE har --format json",
			fault.Issue{Path: []any{}, Reason: "invalid_format", Message: "this is a HAR file, not Evidence"})
	}
	if version, _ := record.Get("format_version").Int(); version > formatVersion {
		return nil, fault.Invalid("read_evidence", "Upgrade rea, or make the Evidence again with this release.",
			fault.Issue{
				Path: []any{"format_version"}, Reason: "invalid_value", Expected: fmt.Sprint(formatVersion),
				Message: fmt.Sprintf("the Evidence has format_version %d, and this release of rea reads up to %d",
					version, formatVersion),
			})
	}
	e := evidenceFrom(record)
	if err := checkShape(record, e.Value(), nil); err != nil {
		return nil, err
	}
	if digest, ok := strings.CutPrefix(e.ID, "ev_"); !ok || len(digest) != 64 ||
		strings.Trim(digest, "0123456789abcdef") != "" {
		return nil, notEvidence("invalid_format", "evidence_id is not ev_ and 64 hex digits", "evidence_id")
	}
	if actual := idOf(record); actual != e.ID {
		return nil,
			fault.New(fault.IntegrityMismatch,
				"the Evidence was changed after it was written: its content does not match its evidence_id",
				"Use the original file, or make it again from the recording.").With("evidence_id", e.ID).
				With("computed_evidence_id", actual)
	}
	if !slices.Contains([]string{"observed", "derived", "inferred"}, e.Confidence) {
		return nil, notEvidence("invalid_value", "confidence is not observed, derived or inferred", "confidence")
	}
	return e, nil
}

func evidenceFrom(record *jsontree.Value) *Evidence {
	text := func(names ...string) string { return record.Get(names...).Text() }
	e := &Evidence{
		ID: text("evidence_id"), FormatVersion: formatVersion,
		Provider:      Provider{text("provider", "id"), text("provider", "name"), text("provider", "version")},
		PredicateType: text("predicate_type"), Operation: text("operation"), Confidence: text("confidence"),
		Authority:   text("authority"),
		Limitations: texts(record.Get("limitations")), EvidenceLinks: texts(record.Get("evidence_links")),
		Parameters: record.Get("parameters"), NormalizedResult: record.Get("normalized_result"),
	}
	if !record.Get("subject").IsNil() {
		e.Subject = &Subject{text("subject", "name"), Digest{text("subject", "digest", "sha256")}}
	}
	return e
}

// checkShape finds where a record differs from what its own Evidence would write, which is the shape by definition.
func checkShape(got, want *jsontree.Value, path []any) error {
	where := "the document"
	if len(path) > 0 {
		where = fmt.Sprint(path[len(path)-1])
	}
	switch {
	case got == want:
		return nil
	case got == nil:
		return notEvidence("missing_member", where+" is missing", path...)
	case want == nil:
		return notEvidence("unknown_member", fmt.Sprintf("it has the unknown member %.60q", where), path...)
	case got.Kind() != want.Kind():
		return notEvidence("invalid_type", fmt.Sprintf("%s must be a JSON %s", where, want.Kind()), path...)
	case got.Kind() != jsontree.Object && !jsontree.Equal(got, want):
		return notEvidence("invalid_value", where+" has an invalid value", path...)
	}
	for _, name := range slices.Concat(want.Names(), got.Names()) {
		if err := checkShape(got.Get(name), want.Get(name), append(slices.Clip(path), name)); err != nil {
			return err
		}
	}
	return nil
}

func evidenceTooLarge() error {
	return fault.New(fault.ResourceConstraint,
		fmt.Sprintf("the Evidence passes the limit of %s or %d JSON values", textfile.Size(limits.EvidenceFile),
			limits.EvidenceValues),
		"Record a shorter session, or pick the entries that matter with --record.")
}

func notEvidence(reason, why string, path ...any) error {
	return fault.Invalid("read_evidence", useEvidenceAsWritten,
		fault.Issue{Path: append([]any{}, path...), Reason: reason, Message: "this is not Evidence: " + why})
}

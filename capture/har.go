package capture

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

// HAROptions adjusts how a HAR file is read. The zero value reads all of a whole file.
type HAROptions struct {
	// RecordOrdinals picks entries, which keep their ordinals. Empty means all.
	RecordOrdinals []int
	// Redact names headers, query parameters and body members whose values are treated as credentials.
	Redact []string
	// Keep names members whose values stay as recorded, though their name or form marks them as secret.
	// A value that the recording uses as a credential is replaced all the same.
	Keep []string
	// AllowTruncated uses the whole entries of a file whose end is cut off, which is otherwise refused.
	AllowTruncated bool
	// Pages keeps the front end: its pages, scripts, styles, fonts and images.
	Pages bool
	// Progress, if set, is told about once a megabyte how many of the file's bytes have been read.
	Progress func(done, total int64)
}

// ReadHAR reads a HAR file into sealed Evidence, without its credentials, and without page assets unless asked.
// The file is streamed, and no recorded URL is contacted.
func ReadHAR(ctx context.Context, path string, options HAROptions) (*Evidence, error) {
	in, err := openInput(ctx, path, options.Progress)
	if err != nil {
		return nil, err
	}
	defer in.close()
	if in.holdsEvidence() {
		return nil, in.invalid("is Evidence, not a HAR file",
			"Pass it to environment-build or inspect-analysis-view as it is.")
	}
	return in.har(options)
}

// Open reads a capture, telling a HAR file from capture Evidence by content. Of the options, only Redact, Keep
// and Progress apply to Evidence.
func Open(ctx context.Context, path string, options HAROptions) (*Evidence, error) {
	in, err := openInput(ctx, path, options.Progress)
	if err != nil {
		return nil, err
	}
	defer in.close()
	if !in.holdsEvidence() {
		return in.har(options)
	}
	e, err := in.evidence()
	if err != nil {
		return nil, err
	}
	if !e.IsCapture() {
		return nil, e.notCapture()
	}
	if len(options.Redact)+len(options.Keep) == 0 {
		return e, nil
	}
	return options.Apply(e)
}

// evidenceStart matches a document that opens with any of Evidence's members, since their order is free.
var evidenceStart = regexp.MustCompile(
	`^\s*\{\s*"(evidence_id|format_version|subject|provider|predicate_type|operation|parameters|confidence|authority|` +
		`limitations|evidence_links|normalized_result)"`)

func (in *input) holdsEvidence() bool {
	head, _ := in.text.Peek(1024) // a failure comes back from the first Read
	return evidenceStart.Match(head)
}

func (in *input) har(options HAROptions) (*Evidence, error) {
	if err := options.checkNames(); err != nil {
		return nil, err
	}
	importer := &importer{sideFiles: in.sideFiles, secrets: newSecrets(options.Redact, options.Keep)}
	if options.Pages {
		importer.pages = &Pages{}
	}
	scan, err := scanHAR(in, importer.add)
	if err != nil {
		return nil, err
	}
	if scan.cutAt > 0 && (!options.AllowTruncated || scan.entries == 0) {
		action := "Export it again, or pass --allow-truncated (allow_truncated over MCP) to use the whole entries."
		if scan.entries == 0 {
			action = "Export it again."
		}
		return nil, in.invalid(scan.cutProblem(), action).With("whole_entries", scan.entries).
			With("cut_at_byte", scan.cutAt)
	}
	digest, size, err := in.finish()
	if err != nil {
		return nil, err
	}
	picked, err := pick(options.RecordOrdinals, scan.entries)
	if err != nil {
		return nil, err
	}
	records, gaps := importer.finish(picked)
	gaps = append(gaps, importer.secrets.unmet()...)
	if scan.cutAt > 0 {
		gaps = append(gaps,
			Warning{Code: "file-truncated", Message: "The file " + scan.cutProblem() + "; only those are used."})
	}
	limitations := []string{
		"A HAR file is its exporter's account of past traffic; nothing in it was checked against the application.",
		"Credentials are removed, and so are the bodies of page assets, WebSocket frames and call stacks." +
			importer.pages.exception(),
	}
	if scan.legacyText {
		limitations = append(limitations, "Text that is not UTF-8 was read as Windows-1252.")
	}
	for _, gap := range gaps {
		limitations = append(limitations, gap.sentence())
	}
	return (&Evidence{
		Subject:       &Subject{in.name, Digest{digest}},
		Provider:      Provider{"rea-har", "rea HAR import", "1"},
		PredicateType: "rea.web-network-capture",
		Operation:     OperationHAR,
		Parameters:    importer.secrets.withNames(harParameters(in.name, options)),
		Confidence:    "observed",
		Authority:     "historical-reference",
		Limitations:   limitations,
		NormalizedResult: importer.secrets.withStandIns(object(
			str("format", "har"),
			member("artifact", object(str("name", in.name), str("sha256", digest), num("bytes", size))),
			num("total_records", scan.entries), member("records", jsontree.NewArray(records...)),
			member("gaps", warningArray(gaps)), member("limitations", jsontree.NewStrings(limitations)),
		)).With(pagesMember, importer.secrets.pages(importer.pages, nil)),
	}).Seal(), nil
}

func harParameters(name string, options HAROptions) *jsontree.Value {
	parameters := object(str("capture_path", name), str("format", "har"))
	if len(options.RecordOrdinals) > 0 {
		var ordinals []*jsontree.Value
		for _, ordinal := range slices.Sorted(slices.Values(options.RecordOrdinals)) {
			ordinals = append(ordinals, jsontree.NewInt(ordinal))
		}
		parameters = parameters.With("record_ordinals", jsontree.NewArray(ordinals...))
	}
	if options.AllowTruncated {
		parameters = parameters.With("allow_truncated", jsontree.NewBool(true))
	}
	return parameters
}

// pick checks the chosen ordinals and returns the test for them.
func pick(ordinals []int, total int) (func(ordinal int) bool, error) {
	chosen := map[int]bool{}
	for i, ordinal := range ordinals {
		problem := ""
		if ordinal < 0 || ordinal >= total {
			problem = "is out of range: the file has " + display.Count(total, "entry")
		} else if chosen[ordinal] {
			problem = "is named twice"
		}
		if problem != "" {
			return nil, fault.Invalid(OperationHAR, "Name each record once, counting from 0.",
				fault.Issue{Path: []any{"record_ordinals", i}, Reason: "invalid_value",
					Message: fmt.Sprintf("record %d %s", ordinal, problem)})
		}
		chosen[ordinal] = true
	}
	return func(ordinal int) bool { return len(chosen) == 0 || chosen[ordinal] }, nil
}

package tools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rea-env/rea/capture"
)

func init() {
	register(about{
		name: capture.OperationHAR, title: "Read a HAR file", readOnly: true,
		description: "Reads a HAR file into capture Evidence, without its credentials, and retains it. " +
			"No recorded URL is contacted. " +
			`Returns a summary; pass its evidence_id to the other tools as {"kind": "retained-evidence", ` +
			`"evidence_id": ...}.`,
	}, inspectCapture)
}

type inspectCaptureInput struct {
	CapturePath    string   `json:"capture_path" jsonschema_description:"The absolute path of a .har file, which may be zipped or compressed."`
	Format         string   `json:"format" jsonschema:"enum=har" jsonschema_description:"Always har."`
	RecordOrdinals []int    `json:"record_ordinals,omitempty" jsonschema_description:"Read only these entries, counting from 0."`
	Redact         []string `json:"redact,omitempty" jsonschema_description:"Further headers, query parameters or body members whose values are credentials."`
	Keep           []string `json:"keep,omitempty" jsonschema_description:"Members that only seem secret."`
	AllowTruncated bool     `json:"allow_truncated,omitempty" jsonschema_description:"Use the whole entries of a file whose end is cut off."`
	Pages          bool     `json:"pages,omitempty" jsonschema_description:"Keep the front end too, for browser agents."`
	Detail         string   `json:"detail,omitempty" jsonschema:"enum=summary,enum=complete" jsonschema_description:"summary (the default) gives counts; complete gives the whole Evidence, which can be megabytes."`
}

// CaptureSummary is capture Evidence without its records.
type CaptureSummary struct {
	EvidenceID       string            `json:"evidence_id"`
	ParentEvidenceID string            `json:"parent_evidence_id,omitempty" jsonschema_description:"The same id: the parent of any view of this capture."`
	Operation        string            `json:"operation"`
	Subject          *capture.Subject  `json:"subject" jsonschema:"nullable"`
	TotalRecords     int               `json:"total_records,omitempty"`
	UsableRecords    *int              `json:"usable_records,omitempty"`
	Origins          []OriginSummary   `json:"origins,omitempty" jsonschema_description:"The ten with the most JSON."`
	Warnings         []capture.Warning `json:"warnings,omitempty"`
}

// OriginSummary counts the requests to one origin.
type OriginSummary struct {
	Origin        string `json:"origin"`
	Records       int    `json:"records"`
	JSONResponses int    `json:"json_responses"`
}

// SummariseCapture counts what a capture holds.
func SummariseCapture(e *capture.Evidence) (*CaptureSummary, error) {
	records, err := e.Records()
	if err != nil {
		return nil, err
	}
	counts := map[string]OriginSummary{}
	for _, r := range records {
		count := counts[r.Origin]
		count.Origin = r.Origin
		count.Records++
		if r.Response.JSON != nil {
			count.JSONResponses++
		}
		counts[r.Origin] = count
	}
	origins := slices.SortedFunc(maps.Values(counts), func(a, b OriginSummary) int {
		return cmp.Or(b.JSONResponses-a.JSONResponses, b.Records-a.Records, cmp.Compare(a.Origin, b.Origin))
	})
	return &CaptureSummary{e.ID, e.ID, e.Operation, e.Subject, e.TotalRecords(), new(len(records)),
		origins[:min(len(origins), 10)], e.Warnings(records)}, nil
}

func inspectCapture(ctx context.Context, c call, in inspectCaptureInput) (out orEvidence[CaptureSummary], err error) {
	if err := requireAbsolute(in.CapturePath, capture.OperationHAR, "capture_path"); err != nil {
		return out, err
	}
	e, err := capture.ReadHAR(ctx, in.CapturePath, capture.HAROptions{
		RecordOrdinals: in.RecordOrdinals, Redact: in.Redact, Keep: in.Keep, AllowTruncated: in.AllowTruncated,
		Pages: in.Pages,
		Progress: func(done, total int64) {
			c.progress(int(done>>20), int(total>>20), fmt.Sprintf("Read %d MB", done>>20))
		},
	})
	if err != nil {
		return out, err
	}
	c.retained.keep(e)
	if in.Detail == "complete" {
		out.whole = e
	} else {
		out.summary, err = SummariseCapture(e)
	}
	return out, err
}

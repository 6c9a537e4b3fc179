package envbuild

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/judge"
	"github.com/rea-env/rea/envbuild/internal/replica"
)

// ReplayReport is the judge's score of a copy on its own recording. It bounds what to expect on new calls.
type ReplayReport struct {
	judge.Tally
	FaithfulPercent float64      `json:"faithful_percent"`
	WrongPercent    float64      `json:"wrong_percent"`
	AsObserved      int          `json:"as_observed" jsonschema_description:"Faithful calls whose answer came, whole or in part, from a record and not from a rule."`
	Misses          []ReplayMiss `json:"misses" jsonschema_description:"By tool and field, what is wrong first."`
}

// ReplayMiss counts the calls of one tool that first differ in one place.
type ReplayMiss struct {
	Tool     string `json:"tool"`
	Field    string `json:"field" jsonschema_description:"status, body, a header, or a JSON pointer with * for array positions."`
	Declined int    `json:"declined"`
	Wrong    int    `json:"wrong"`
	Ordinal  int    `json:"first_ordinal"`
}

var arrayPosition = regexp.MustCompile(`/\d+\b`)

func (r *ReplayReport) judge(ctx context.Context, of *replica.Replica, records []capture.Record) error {
	var options judge.Options
	if of.Model != nil {
		options.Restarts = of.Model.Restarts
	}
	report, err := judge.Replay(ctx, of, records, options)
	if err != nil {
		return err
	}
	*r = ReplayReport{report.Tally, report.FaithfulPercent, report.WrongPercent, report.AsObserved, nil}
	place := map[[2]string]int{}
	for _, miss := range report.Misses {
		key := [2]string{miss.Tool, arrayPosition.ReplaceAllString(miss.Difference.At, "/*")}
		if _, known := place[key]; !known {
			place[key], r.Misses = len(r.Misses), append(r.Misses,
				ReplayMiss{Tool: key[0], Field: key[1], Ordinal: miss.Ordinal})
		}
		if miss.Verdict == judge.Wrong {
			r.Misses[place[key]].Wrong++
		} else {
			r.Misses[place[key]].Declined++
		}
	}
	slices.SortStableFunc(r.Misses, func(a, b ReplayMiss) int { return cmp.Or(b.Wrong-a.Wrong, b.Declined-a.Declined) })
	return nil
}

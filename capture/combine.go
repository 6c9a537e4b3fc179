package capture

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Combine returns several captures of one application as one Evidence; a single capture comes back as it is.
// Ordinals continue from one to the next. A capture made at another loopback address counts as the first one's
// origin if the two have a request in common, since a local application often restarts on another port.
func Combine(captures ...*Evidence) (*Evidence, error) {
	var parts []*Evidence
	for _, e := range captures {
		inner, err := e.captures()
		if err != nil {
			return nil, err
		}
		parts = append(parts, inner...)
	}
	if len(parts) == 0 {
		return nil, fault.Invalid(OperationCombine, "Name at least one capture.",
			fault.Issue{Path: []any{"captures"}, Reason: "invalid_value", Message: "no capture was given"})
	} else if len(parts) == 1 {
		return parts[0], nil
	}
	combined := &Evidence{
		Subject: parts[0].Subject, Provider: Provider{"rea-combine", "rea capture combination", "1"},
		PredicateType: "rea.combined-capture", Operation: OperationCombine, Confidence: "observed",
		Authority: parts[0].Authority,
		Limitations: []string{
			"These are separate recordings. The first gives the starting state, " +
				"and the application may have changed between them.",
		},
	}
	var first []Record
	var items []*jsontree.Value
	var moves []Warning
	total, contents := 0, map[string]bool{}
	for i, e := range parts {
		if earlier := slices.IndexFunc(parts[:i], func(other *Evidence) bool {
			return other.ID == e.ID
		}); earlier >= 0 {
			return nil, fault.Invalid(OperationCombine, "Name each recording once.",
				fault.Issue{Path: []any{"captures", i}, Reason: "invalid_value",
					Message: fmt.Sprintf("%s is the same as recording %d", e.title(i), earlier+1)})
		}
		records, err := e.Records()
		if err != nil {
			return nil, err
		}
		item := object(num("first_ordinal", total))
		if i == 0 {
			first = records
		} else if from, to, related := relate(first, records); !related && e.Provider.ID != explorerID &&
			!e.Parameters.Get("walk").IsTrue() {
			return nil, fault.Invalid(OperationCombine,
				"Combine only recordings of one application at one address, or build each on its own.", fault.Issue{
					Path: []any{"captures", i}, Reason: "invalid_value",
					Message: fmt.Sprintf("%s has no API origin in common with %s: it calls %s, and the first calls %s",
						e.title(i), parts[0].title(0), cmp.Or(from, "no API"), cmp.Or(to, "no API")),
				})
		} else if from != to && from != "" && to != "" {
			item = item.With("origin", object(str("recorded", from), str("read_as", to)))
			moves = append(moves, Warning{Code: "origin-mapped",
				Message: fmt.Sprintf("Recording %d calls %s, which is read as the first one's %s.", i+1, from, to)})
			combined.Limitations = append(combined.Limitations, moves[len(moves)-1].Message)
		}
		e = e.withoutContents(contents)
		items, total = append(items, item.With("evidence", e.Value())), total+e.TotalRecords()
		combined.EvidenceLinks = append(combined.EvidenceLinks, e.ID)
	}
	combined.Parameters = object(member("evidence_ids", jsontree.NewStrings(combined.EvidenceLinks)))
	combined.NormalizedResult = object(str("format", "combined"), num("total_records", total),
		member("captures", jsontree.NewArray(items...)), member("gaps", warningArray(moves)))
	return combined.Seal(), nil
}

func (e *Evidence) title(i int) string {
	if e.Subject == nil {
		return fmt.Sprintf("recording %d", i+1)
	}
	return fmt.Sprintf("recording %d (%q)", i+1, e.Subject.Name)
}

// captures returns the single captures that e holds, or e if it is one.
func (e *Evidence) captures() ([]*Evidence, error) {
	if !e.IsCapture() {
		return nil, e.notCapture()
	} else if e.Operation != OperationCombine {
		return []*Evidence{e}, nil
	}
	var parts []*Evidence
	for i, item := range e.NormalizedResult.Get("captures").Items() {
		part := evidenceFrom(item.Get("evidence")) // e's id covers it
		if !part.IsCapture() || part.Operation == OperationCombine {
			return nil, notEvidence("invalid_value", "it combines something that is no single capture",
				"normalized_result", "captures", i)
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// relate returns a later recording's API origin and the origin to read it as. An origin that the two merely
// share, such as an analytics host, does not relate them.
func relate(first, later []Record) (from, to string, related bool) {
	a, b := apiCalls(first), apiCalls(later)
	from, to = busiest(b), busiest(a)
	if b[to] != nil || a[from] != nil {
		return from, from, true
	}
	return from, to, isLoopback(from) && isLoopback(to) &&
		slices.ContainsFunc(b[from], func(path string) bool { return slices.Contains(a[to], path) })
}

// apiCalls lists, for each origin, the path of every call with a JSON answer and of every write.
func apiCalls(records []Record) map[string][]string {
	calls := map[string][]string{}
	for _, r := range records {
		if r.Response.JSON != nil || labelledJSON(r.Response.ContentType) || !r.isRead() {
			calls[r.Origin] = append(calls[r.Origin], digits.ReplaceAllString(r.Path, "0"))
		}
	}
	return calls
}

var digits = regexp.MustCompile(`\d+`)

// busiest goes by distinct paths first, because analytics send many calls to few.
func busiest(calls map[string][]string) (origin string) {
	paths := func(origin string) int { return len(seq.SortedSet(calls[origin])) }
	for _, candidate := range slices.Sorted(maps.Keys(calls)) {
		if cmp.Or(paths(candidate)-paths(origin), len(calls[candidate])-len(calls[origin])) > 0 {
			origin = candidate
		}
	}
	return origin
}

func isLoopback(origin string) bool {
	parsed, err := url.Parse(origin)
	if err != nil {
		return false
	}
	address, err := netip.ParseAddr(parsed.Hostname())
	return err == nil && address.IsLoopback() || strings.HasSuffix("."+parsed.Hostname(), ".localhost")
}

func combinedRecords(e *Evidence) ([]Record, error) {
	parts, err := e.captures()
	if err != nil {
		return nil, err
	}
	var all []Record
	offset := 0
	for i, part := range parts {
		records, err := part.Records()
		if err != nil {
			return nil, err
		}
		if origin := e.NormalizedResult.Get("captures").Index(i).Get("origin"); origin != nil {
			moveOrigin(records, origin.Get("recorded").Text(), origin.Get("read_as").Text())
		}
		for _, r := range records {
			r.Ordinal, r.Recording = r.Ordinal+offset, i
			all = append(all, r)
		}
		offset += part.TotalRecords()
	}
	return all, nil
}

// moveOrigin also rewrites the links in headers and bodies, which would otherwise contradict the first recording's.
func moveOrigin(records []Record, from, to string) {
	escape := func(origin string) string { return strings.ReplaceAll(origin, "/", `\/`) }
	link := regexp.MustCompile(`(?:` + regexp.QuoteMeta(from) + `|` + regexp.QuoteMeta(escape(from)) + `)(?::?\d+)?`)
	moved := map[string]string{from: to, escape(from): escape(to)}
	move := func(text string) string {
		return link.ReplaceAllStringFunc(text, func(found string) string { return cmp.Or(moved[found], found) })
	}
	for i := range records {
		r := &records[i]
		r.Origin = move(r.Origin)
		for _, m := range []*Message{&r.Request, &r.Response} {
			for j, h := range m.Headers {
				m.Headers[j].Value = move(h.Value)
			}
			if body := []byte(move(string(m.Bytes))); bytes.Equal(body, m.Bytes) {
				continue
			} else if m == &r.Request {
				m.setRequestBody(body)
			} else {
				m.setBody(body)
			}
		}
	}
}

func redactCombined(e *Evidence, options HAROptions) (*Evidence, error) {
	parts, err := e.captures()
	if err != nil {
		return nil, err
	}
	for i, part := range parts {
		if parts[i], err = options.Apply(part); err != nil {
			return nil, err
		}
	}
	return Combine(parts...)
}

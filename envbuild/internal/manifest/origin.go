package manifest

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var telemetryWords = seq.Words(
	`analytics beacon collect decide envelope ingest intake pixel rum telemetry track tracking`)

// rankOrigins puts the likeliest API first: the origin with the most JSON-like responses, leaving
// aside telemetry, static files and a third party's repeats unless nothing else tells origins apart.
func rankOrigins(records []capture.Record) []OriginCount {
	page := pageSite(records)
	counts, worth := map[string]OriginCount{}, map[string]int{}
	repeated := map[[3]string]bool{}
	for i := range records {
		r := &records[i]
		count := counts[r.Origin]
		count.Origin = r.Origin
		count.Records++
		if exchanged(r) && jsonLike(r) {
			count.JSONResponses++
			answer := [3]string{r.Origin, r.Path, r.Response.JSON.String()}
			if !telemetry(r) && !staticFile(r) && (!repeated[answer] || page == "" || site(r.Origin) == page) {
				worth[r.Origin]++
			}
			repeated[answer] = true
		}
		counts[r.Origin] = count
	}
	ranked := make([]OriginCount, 0, len(counts))
	for _, count := range counts {
		ranked = append(ranked, count)
	}
	slices.SortFunc(ranked, func(a, b OriginCount) int {
		return cmp.Or(worth[b.Origin]-worth[a.Origin], b.JSONResponses-a.JSONResponses, b.Records-a.Records,
			cmp.Compare(a.Origin, b.Origin))
	})
	return ranked
}

// telemetry reports whether a record hands data over and learns nothing in return.
func telemetry(r *capture.Record) bool {
	body := r.Response.JSON
	if body.Kind() == jsontree.Array || seq.Some(body.Items(), func(v *jsontree.Value) bool { return v.Len() > 0 }) {
		return false
	}
	return r.Method == "POST" && r.Status != 201 && body.Len() <= 4 || empty(r) ||
		seq.Some(words.Split(r.Origin+r.Path), func(word string) bool { return telemetryWords[word] })
}

var staticFolders = seq.Words("static assets locales locale i18n lang translations dist npm")

func staticFile(r *capture.Record) bool {
	return r.Method == "GET" && strings.Contains(r.Path, ".") &&
		(strings.HasSuffix(r.Path, "/manifest.json") ||
			seq.Some(strings.Split(r.Path, "/"), func(s string) bool { return staticFolders[s] }))
}

// pageSite returns the site of the page that was recorded, if the capture shows one.
func pageSite(records []capture.Record) string {
	for i := range records {
		if r := &records[i]; isHTML(r) && r.Status == 200 {
			return site(r.Origin)
		} else if referer := r.Request.Header("Referer"); referer != "" {
			return site(referer)
		}
	}
	return ""
}

// site is the last two labels of an address's host.
func site(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	labels := strings.Split(u.Hostname(), ".")
	if net.ParseIP(u.Hostname()) != nil || len(labels) < 2 {
		return u.Hostname()
	}
	return strings.Join(labels[len(labels)-2:], ".")
}

// NamesOrigin reports whether what a user typed means an origin. Case, the scheme and a final slash are optional.
func NamesOrigin(typed, origin string) bool {
	plain := strings.TrimSuffix(typed, "/")
	return strings.EqualFold(plain, origin) || strings.EqualFold(plain, host(origin))
}

func host(origin string) string {
	if _, after, found := strings.Cut(origin, "://"); found {
		return after
	}
	return origin
}

func originName(origin string) string {
	parts := strings.FieldsFunc(strings.ToLower(host(origin)), func(c rune) bool { return !isLower(c) && !isDigit(c) })
	return strings.Join(parts, "-")
}

func chooseOrigin(origins []OriginCount, wanted string) (int, error) {
	if len(origins) == 0 {
		return 0, fault.New(fault.InvalidRequest, "the capture holds no completed HTTP request",
			"Record again with the network panel open while you use the application, "+
				"and export the HAR with its content.")
	}
	if wanted == "" {
		return 0, nil
	}
	if i := slices.IndexFunc(origins, func(o OriginCount) bool { return NamesOrigin(wanted, o.Origin) }); i >= 0 {
		return i, nil
	}
	return 0, fault.Invalid("inspect_analysis_view", "Name one of those origins, or none to take the first.",
		fault.Issue{
			Path: []any{"view", "origin"}, Reason: "invalid_value",
			Message: fmt.Sprintf("the capture holds no request to %q; it holds %s", wanted, listOrigins(origins)),
		})
}

func listOrigins(origins []OriginCount) string {
	const shown = 8
	var parts []string
	for _, o := range origins[:min(len(origins), shown)] {
		parts = append(parts, fmt.Sprintf("%s (requests: %d, JSON: %d)", o.Origin, o.Records, o.JSONResponses))
	}
	if len(origins) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(origins)-shown))
	}
	return strings.Join(parts, ", ")
}

func (m *Manifest) whyEmpty() error {
	reasons := map[string]int{}
	for _, e := range m.Excluded {
		reasons[e.Reason]++
	}
	message := fmt.Sprintf(
		"the capture holds no API traffic for %s: no route there answered with JSON (pages and assets: %d, "+
			"other answers: %d)",
		m.Origin, reasons["ui-page-or-asset"], reasons["non-json"])
	action := "Record again while the application loads and changes data, and export the HAR with its content."
	if reasons["ui-page-or-asset"] > 0 {
		action += " If its server writes the data into HTML pages, rea cannot copy it."
	}
	if len(m.OtherOrigins) > 0 {
		message += "; its other origins are " + listOrigins(m.OtherOrigins)
	}
	if seq.Some(m.OtherOrigins, func(o OriginCount) bool { return o.JSONResponses > 0 }) {
		action = "Choose an origin that answered with JSON, with --origin (origin over MCP)."
	}
	return fault.New(fault.InvalidRequest, message, action).With("origin", m.Origin).
		With("other_origins", m.OtherOrigins)
}

// Origins returns the origins that the manifest's tools answer for, the main one first.
func (m *Manifest) Origins() []string { return append([]string{m.Origin}, m.Wire.Joined()...) }

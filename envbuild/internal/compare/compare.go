// Package compare measures an environment against another recording of its application, offline.
package compare

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/judge"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
)

// Run has the judge replay a recording from the given world, keeping both answers of each miss for the page.
// Without an origin it takes the one whose calls the replica knows best.
func Run(
	ctx context.Context, r *replica.Replica, start *interp.World, records []capture.Record, origin string,
) (*judge.Report, error) {
	origin, err := chooseOrigin(r.Manifest, records, origin)
	if err != nil {
		return nil, err
	}
	return judge.Replay(ctx, r, records, judge.Options{Start: start, Origin: origin, SideBySide: true})
}

func chooseOrigin(m *manifest.Manifest, records []capture.Record, wanted string) (string, error) {
	known := map[string]int{}
	for i := range records {
		call, api := m.Classify(&records[i])
		if known[records[i].Origin] += 0; api && call != nil {
			known[records[i].Origin]++
		}
	}
	origins := slices.SortedFunc(maps.Keys(known), func(a, b string) int {
		return cmp.Or(known[b]-known[a], cmp.Compare(a, b))
	})
	if wanted == "" && known[m.Origin] > 0 {
		return m.Origin, nil
	}
	for _, origin := range origins {
		if known[origin] > 0 && (wanted == "" || manifest.NamesOrigin(wanted, origin)) {
			return origin, nil
		}
	}
	message := fmt.Sprintf("no call in the recording matches a tool of this environment, which copies %s", m.Origin)
	if wanted != "" {
		message = fmt.Sprintf("no call to %q matches a tool of this environment", wanted)
	}
	if len(origins) > 0 {
		message += "; the recording holds " + display.Cut(strings.Join(origins, ", "), 400)
	}
	return "", fault.New(fault.InvalidRequest, message,
		"Compare with a recording of the same application that holds its API calls.")
}

package envbuild

import (
	"context"
	"slices"
	"time"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/explore"
	"github.com/rea-env/rea/envbuild/internal/live"
	"github.com/rea-env/rea/envbuild/internal/pages"
)

// walk returns a recording of the interface's pages, and of the files that those and the earlier recordings name.
func (e Exploring) walk(ctx context.Context, client *live.Client,
	earlier []*capture.Evidence) (*capture.Evidence, error) {
	var known []capture.PageFile
	for _, recording := range earlier {
		if stored := recording.Pages(); stored != nil {
			known = append(known, stored.Files...)
		}
	}
	finder := pages.NewFinder(client.Origin)
	return e.Walker.Walk(ctx, capture.Walk{
		URL: e.URL, Headers: client.Headers, Pause: time.Second / time.Duration(client.Rate),
		Allows: func(sent *capture.Record, navigates bool) bool {
			// A page draws itself with files from anywhere, but the walk stays with the application.
			return explore.Harmless(sent, navigates, e.Exclude) && (sent.Origin == client.Origin || !navigates)
		},
		More:     func(files []capture.PageFile) []string { return finder.More(slices.Concat(known, files)) },
		Progress: func(doing string) { e.tell(0, doing) },
	})
}

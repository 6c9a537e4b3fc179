package scenario

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/seq"
)

// restlessPage writes by itself in each way that a page can, once stir is called. That resolves when it has tried.
const restlessPage = `<script>
	document.cookie = 'who=ana; path=/notes; max-age=60';
	const socket = new WebSocket('/socket'), connected = new Promise(done => socket.onopen = done);
	const stir = async () => {
		const write = (body, more) => fetch('/notes', {method: 'POST', body, ...more}).catch(() => {});
		for (const view of [window, open('')]) {
			for (const event of ['pagehide', 'visibilitychange']) {
				view.addEventListener(event, () => {
					view.navigator.sendBeacon(origin + '/notes', 'beacon on ' + event);
					write('keepalive on ' + event, {keepalive: true});
				});
			}
		}
		self.fetchLater?.('/notes', {method: 'POST', body: 'deferred'});
		setInterval(write, 10, 'timer');
		await connected;
		socket.send('message');
		await write('script');
	};
</script>`

func TestAWalkedPageNeverWritesAgainThoughItsBorrowerMay(t *testing.T) {
	for name, browser := range map[string]func(*testing.T) string{"launched": launch, "connected": newTab} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			s := newSite(t, restlessPage)
			var socketWritten atomic.Bool
			s.Handle("/socket", websocket.Handler(func(socket *websocket.Conn) {
				if n, _ := socket.Read(make([]byte, 1)); n > 0 {
					socketWritten.Store(true)
				}
			}))
			walk := capture.Walk{URL: s.URL, Progress: func(string) {}, More: func([]capture.PageFile) []string {
				return nil
			},
				Allows: func(sent *capture.Record, _ bool) bool { return sent.Method == http.MethodGet }}
			signIn := scenarioFor(t, browser(t), s,
				`"actions": [{"action": "request", "method": "POST", "path": "/session"}]`)
			err := Lending{SignIn: signIn}.Lend(ctx, func(session *Session) error {
				_, err := session.Walk(ctx, walk)
				if err = cmp.Or(err, session.run.tab.evaluate(ctx, nil, `stir`)); err != nil {
					return err
				}
				request, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+"/notes", strings.NewReader("own"))
				answer, err := session.RoundTrip(request)
				if err != nil {
					return err
				}
				return answer.Body.Close()
			})
			if err != nil {
				t.Fatal(err)
			}
			time.Sleep(200 * time.Millisecond) // for what may still be on its way
			s.sawOnce(t, "POST /session")
			equal(t, "whether the socket was written to", socketWritten.Load(), false)
			written := seq.Map(s.saw("POST /notes"), func(w sighting) string { return w.body })
			equal(t, "what was written", fmt.Sprint(written), "[own]")
			own := s.sawOnce(t, "POST /notes").header
			holds(t, "the cookies", own.Get("Cookie"), "who=ana")
			equal(t, "the pass", own.Get("Rea-Pass"), "")
		})
	}
}

package scenario

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/weburl"
)

// Record opens a visible browser on a URL and records what a person does there, in any tab, until the last window
// closes or ctx ends. Either way it returns the recording, with the credentials that were used redacted.
// If only the browser's files could not be removed, it returns the recording along with that error.
//
// opened, which may be nil, is called once the page is there to be used.
func Record(ctx context.Context, url string, opened func()) (*capture.Evidence, error) {
	return Attended{URL: url, Opened: opened}.Record(ctx)
}

// Attended is a recording that a person makes.
type Attended struct {
	URL    string
	Pages  bool   // keep the front end too
	Opened func() // may be nil
	// The recording also ends when Done is closed. The window is then lent to Use.
	Done <-chan struct{}
	Use  func(*Session)
}

// opening returns a scenario that only opens an address.
func opening(url string, headless bool) (*Scenario, error) {
	if _, ok := weburl.Parse(url); !ok || placeholder.MatchString(url) {
		return nil, fault.Invalid("record", "Give the application's address, such as http://127.0.0.1:3000.",
			fault.Issue{Path: []any{"url"}, Reason: "invalid_format",
				Message: "the URL must be an absolute http or https one, without a user name or password"})
	}
	return &Scenario{
		script: script{
			Browser: browserChoice{Mode: "launch", Headless: &headless}, StartURL: destination{URL: url},
			Capture: &selection{Network: capture.ScenarioNetwork{RequestBody: true, ResponseBody: true,
				HeaderValues: true}},
		},
		source: jsontree.NewObject(
			jsontree.M("browser", jsontree.MustParse(`{"mode": "launch"}`).
				With("headless", jsontree.NewBool(headless))),
			jsontree.M("start_url", jsontree.NewObject(jsontree.M("url", jsontree.NewString(url))))),
	}, nil
}

// Record does what the function [Record] does.
func (a Attended) Record(ctx context.Context) (*capture.Evidence, error) {
	s, err := opening(a.URL, false)
	if err != nil {
		return nil, err
	}
	// The first page may wait for the person to answer a sign-in prompt.
	if s.CommandTimeoutMS = int(5 * time.Minute / time.Millisecond); a.Pages {
		s = s.withPages()
	}
	r := &run{Scenario: s, attended: true, lent: a.Use != nil}
	var session *Session
	var unsealed error
	err = r.session(ctx, func(ctx context.Context) {
		// The keyboard starts in the address bar. Failing to move it costs the person one click.
		_ = send(ctx, r.tab, page.BringToFront, cdp.Empty{})
		if a.Opened != nil {
			a.Opened()
		}
		lend := false
		for !lend && r.browser.hasWindow(ctx) && sleep(ctx, 200*time.Millisecond) {
			select {
			case <-a.Done:
				lend = true
			default:
			}
			r.noteStorage(ctx) // since the window may close at any moment
		}
		r.steps[0].ElapsedMS, r.steps[0].AfterURL = time.Since(r.began).Milliseconds(), r.tab.now().url
		if !lend {
			return
		}
		if session, unsealed = r.handOverSession(); unsealed == nil {
			a.Use(session)
		}
	})
	if session != nil {
		return session.Recording, cmp.Or(unsealed, err)
	}
	if r.steps == nil {
		return nil, err
	}
	evidence, unsealed := r.evidence()
	return evidence, cmp.Or(unsealed, err)
}

// hasWindow reports whether any page is open. On macOS a browser outlives its last window.
func (b *browser) hasWindow(ctx context.Context) bool {
	open, err := cdp.Call(ctx, b.session(), target.GetTargets, target.GetTargetsParams{})
	return err == nil &&
		slices.ContainsFunc(open.TargetInfos, func(info *target.Info) bool { return info.Type == "page" })
}

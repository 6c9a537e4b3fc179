package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/rea-env/rea/capture"
)

const pollInterval = 20 * time.Millisecond

// tab is the page that steps act on. It follows the page's events, so it knows where the page is even when the
// page is too busy to say.
type tab struct {
	*chromedp.Target
	gone     context.Context // ends when the page crashes or closes, or the browser is lost
	lose     context.CancelFunc
	log      *eventLog
	attended bool // a person answers its dialogs

	mu    sync.Mutex
	state pageState
}

type pageState struct {
	url        string
	documents  int // how many have been committed
	navigating bool
	parsed     bool
	loaded     bool
}

func watchTab(b *browser, log *eventLog, attended bool) (*tab, error) {
	t := &tab{Target: chromedp.FromContext(b.life).Target, log: log, attended: attended}
	t.state = pageState{url: "about:blank", parsed: true, loaded: true}
	t.gone, t.lose = context.WithCancel(b.life)
	detached, err := chromedp.Detached(b.life)
	if err != nil {
		return nil, err
	}
	go func() {
		defer t.lose()
		select {
		case <-detached:
		case <-t.gone.Done():
		}
	}()
	return t, chromedp.Listen(b.life, t.observe)
}

func (t *tab) frame() cdp.FrameID { return cdp.FrameID(t.TargetID) }

func (t *tab) now() pageState {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state
}

func (t *tab) observe(event any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &t.state
	switch e := event.(type) {
	case *page.EventFrameRequestedNavigation:
		s.navigating = s.navigating ||
			e.FrameID == t.frame() && e.Disposition == page.ClientNavigationDispositionCurrentTab
	case *page.EventFrameNavigated:
		if e.Frame.ParentID == "" {
			*s = pageState{url: cmp.Or(e.Frame.UnreachableURL, e.Frame.URL+e.Frame.URLFragment),
				documents: s.documents + 1}
		}
	case *page.EventNavigatedWithinDocument:
		if e.FrameID == t.frame() {
			s.url, s.navigating = e.URL, false
		}
	case *page.EventDomContentEventFired:
		s.parsed = true
	case *page.EventLoadEventFired:
		s.loaded = true
	case *page.EventFrameStoppedLoading:
		if e.FrameID == t.frame() {
			s.navigating, s.parsed, s.loaded = false, true, true
		}
	case *inspector.EventTargetCrashed:
		t.lose()
	case *page.EventJavascriptDialogOpening:
		if !t.attended {
			go t.accept(e)
		}
	case *runtime.EventConsoleAPICalled:
		words := make([]string, len(e.Args))
		for i, arg := range e.Args {
			words[i] = describe(arg)
		}
		t.note("console",
			capture.ScenarioEvent{Kind: capture.EventConsole, Level: string(e.Type), Text: strings.Join(words, " ")})
	case *runtime.EventExceptionThrown:
		t.note("page-errors", capture.ScenarioEvent{Kind: capture.EventPageError, Text: thrown(e.ExceptionDetails)})
	}
}

// accept answers a dialog, which would otherwise block the page for good. It fails only if the dialog has gone.
func (t *tab) accept(dialog *page.EventJavascriptDialogOpening) {
	_, _ = cdp.Call(t.gone, t, page.HandleJavaScriptDialog,
		page.HandleJavaScriptDialogParams{Accept: true, PromptText: dialog.DefaultPrompt})
}

func (t *tab) note(family string, event capture.ScenarioEvent) {
	event.StepIndex, event.ObservedAt = t.log.currentStep(), stamp(time.Now())
	t.log.add(family, event)
}

func describe(object *runtime.RemoteObject) string {
	var text string
	if json.Unmarshal(object.Value, &text) == nil && object.Type == runtime.RemoteObjectTypeString {
		return text
	}
	return cmp.Or(object.Description, string(object.Value), string(object.Type))
}

func thrown(details *runtime.ExceptionDetails) string {
	if details.Exception != nil {
		return describe(details.Exception)
	}
	return details.Text
}

// scriptError is an exception in code that rea ran in the page.
type scriptError string

func (e scriptError) Error() string { return string(e) }

// invocation spells a call of a JavaScript function.
func invocation(function string, args ...any) string {
	list, _ := json.Marshal(append([]any{}, args...)) // plain data, which always marshals
	return fmt.Sprintf("(%s)(...%s)", function, list)
}

// evaluate calls a JavaScript function in the page, waits for it, and decodes what it returns.
func (t *tab) evaluate(ctx context.Context, result any, function string, args ...any) error {
	answer, err := cdp.Call(ctx, t, runtime.Evaluate, runtime.EvaluateParams{
		Expression: invocation(function, args...), AwaitPromise: new(true), ReturnByValue: new(true),
		Silent: new(true)})
	if err != nil {
		return err
	}
	return decodeResult(answer.Result, answer.ExceptionDetails, result)
}

func decodeResult(object *runtime.RemoteObject, exception *runtime.ExceptionDetails, result any) error {
	if exception != nil {
		line, _, _ := strings.Cut(thrown(exception), "\n")
		return scriptError(line)
	}
	if result == nil || len(object.Value) == 0 {
		return nil
	}
	return json.Unmarshal(object.Value, result)
}

// loadError is the browser's name for the reason that a navigation failed.
type loadError string

func (e loadError) Error() string { return string(e) }

// navigate opens a URL and waits for "commit", "domcontentloaded" or "load". If the page sends itself elsewhere
// meanwhile, it is that page that counts.
func (t *tab) navigate(ctx context.Context, url, until string) error {
	before := t.now().documents
	started, err := cdp.Call(ctx, t, page.Navigate, page.NavigateParams{URL: url})
	if err != nil {
		return err
	} else if started.ErrorText != "" {
		return loadError(started.ErrorText)
	}
	for started.LoaderID != "" { // without one, only the fragment changed
		s := t.now()
		if s.documents > before && (until == "commit" || until == "domcontentloaded" && s.parsed || s.loaded) {
			break
		}
		if !sleep(ctx, pollInterval) {
			return ctx.Err()
		}
	}
	return nil
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

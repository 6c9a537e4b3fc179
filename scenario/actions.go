package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/input"

	"github.com/rea-env/rea/internal/weburl"
)

// After an action the page gets time to finish what the action began. None of these waits fails a step.
const (
	quietPeriod   = 100 * time.Millisecond // without traffic, after which a page counts as done
	readPatience  = 2 * time.Second        // for reads, which may be long polls
	writePatience = 10 * time.Second       // for writes and navigation, which the next step would cut off
)

// stepError is a step's failure with its next step.
type stepError struct{ message, remediation string }

func (e *stepError) Error() string { return e.message }

func failure(message, remediation string) error { return &stepError{message, remediation} }

// act does one step within ctx.
func (r *run) act(ctx context.Context, s *step) error {
	switch s.Action {
	case "request":
		return r.request(ctx, s)
	case "wait_for":
		return r.tab.waitFor(ctx, s.Locator, s.State)
	case "wait_for_timeout":
		sleep(ctx, milliseconds(s.DurationMS))
		return ctx.Err()
	case "fill":
		return r.tab.fill(ctx, s.Locator, r.values.text(s.Value))
	case "goto":
		return r.visit(ctx, s.Destination, cmp.Or(s.WaitUntil, "load"))
	}
	if s.SaveResponse != nil {
		return r.saveFromResponse(ctx, s, func() error { return r.interact(ctx, s) })
	}
	err := r.interact(ctx, s)
	if err == nil {
		r.settle(ctx, r.log.currentStep())
	}
	return err
}

func (r *run) interact(ctx context.Context, s *step) error {
	switch s.Action {
	case "click":
		return r.tab.click(ctx, s.Locator, cmp.Or(s.Button, "left"), cmp.Or(s.ClickCount, 1))
	case "press":
		if _, err := r.tab.await(ctx, s.Locator, "focus", ""); err != nil {
			return err
		}
		return r.tab.press(ctx, s.Key)
	case "select_option":
		_, err := r.tab.await(ctx, s.Locator, "select", r.values.text(s.Value))
		return err
	default:
		return r.tab.setChecked(ctx, s.Locator, s.Action == "check")
	}
}

func (r *run) visit(ctx context.Context, to destination, until string) error {
	url, err := r.values.url(to.URL, to.Query)
	if err != nil {
		return err
	}
	var load loadError
	if err = r.tab.navigate(ctx, url, until); errors.As(err, &load) {
		return failure(fmt.Sprintf("the browser could not open a page of %s: %s", weburl.Origin(url), load),
			"Check the URL, and that the application is running and can be reached from this machine.")
	} else if err == nil && until == "load" {
		r.settle(ctx, r.log.currentStep())
	}
	return err
}

// settle waits for the navigation and the requests that began from a step on.
func (r *run) settle(ctx context.Context, fromStep int) {
	began := time.Now()
	// Once the page has answered this, the events of whatever it did before have arrived.
	barrier, cancel := context.WithTimeout(ctx, readPatience)
	_ = r.tab.evaluate(barrier, nil, `() => new Promise(resolve => setTimeout(resolve))`)
	cancel()
	for sleep(ctx, pollInterval) {
		page := r.tab.now()
		reads, writes, last := r.recorder.activity(fromStep)
		waited := time.Since(began)
		if writes || page.navigating || !page.parsed {
			if waited > writePatience {
				return
			}
		} else if waited > readPatience || !reads && min(waited, time.Since(last)) > quietPeriod {
			return
		}
	}
}

func (t *tab) click(ctx context.Context, l locator, button string, count int) error {
	at, err := t.await(ctx, l, "point", "")
	if err != nil {
		return err
	}
	events := []input.DispatchMouseEventParams{{Type: input.DispatchMouseEventTypeMouseMoved, X: at.X, Y: at.Y}}
	for n := range int64(count) {
		for _, kind := range []input.DispatchMouseEventType{input.DispatchMouseEventTypeMousePressed,
			input.DispatchMouseEventTypeMouseReleased} {
			events = append(events, input.DispatchMouseEventParams{Type: kind, X: at.X, Y: at.Y,
				Button: input.MouseButton(button), ClickCount: n + 1})
		}
	}
	for _, event := range events {
		if err := send(ctx, t, input.DispatchMouseEvent, event); err != nil {
			return err
		}
	}
	return nil
}

func (t *tab) fill(ctx context.Context, l locator, text string) error {
	needsTyping, err := t.await(ctx, l, "fill", text)
	switch {
	case err != nil || !needsTyping.Holds:
		return err
	case text == "":
		return t.press(ctx, "Delete")
	}
	return send(ctx, t, input.InsertText, input.InsertTextParams{Text: text})
}

func (t *tab) setChecked(ctx context.Context, l locator, want bool) error {
	if checked, err := t.await(ctx, l, "checked", ""); err != nil || checked.Holds == want {
		return err
	}
	if err := t.click(ctx, l, "left", 1); err != nil {
		return err
	}
	return t.poll(ctx, l, func(elements []element) (string, error) {
		if len(elements) != 1 {
			return "", nil // the click removed it, as ticking off a to-do may
		}
		checked, err := elements[0].operate(ctx, "checked", "")
		if checked.Holds != want {
			return "clicking it did not change it", err
		}
		return checked.Waiting, err
	})
}

func milliseconds(n int) time.Duration { return time.Duration(n) * time.Millisecond }

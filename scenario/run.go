package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/weburl"
)

const (
	defaultCommandTimeoutMS = 20_000
	defaultStepTimeoutMS    = 30_000
)

// run is one browser session.
type run struct {
	*Scenario
	attended  bool // a person is at the window
	lent      bool // the browser will become a Session
	unvisited bool // its first page is an empty one that stands in for the application's
	origin    string
	began     time.Time
	values    *values
	log       *eventLog
	browser   *browser
	tab       *tab
	recorder  *recorder

	steps         []capture.ScenarioStep
	artifactBytes int
}

// Capture runs a scenario and returns what it recorded, with secrets and credentials redacted. A step that fails
// is part of the Evidence and no error. However Capture returns, a browser that it launched is gone, with its profile.
//
// progress, which may be nil, is told before each step how many of them are done.
func Capture(ctx context.Context, s *Scenario, progress func(done, total int, stepID string)) (*capture.Evidence,
	error) {
	if progress == nil {
		progress = func(int, int, string) {}
	}
	r := &run{Scenario: s}
	progress(0, len(s.Actions)+1, startStep)
	err := r.session(ctx, func(ctx context.Context) { r.runSteps(ctx, progress) })
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, fault.From(err)
	}
	return r.evidence()
}

// session opens the browser on the start URL, does the work and closes the browser.
func (r *run) session(ctx context.Context, work func(context.Context)) (err error) {
	if r.values, err = readSecrets(r.Secrets); err != nil {
		return err
	}
	r.origin, r.began, r.log = weburl.Origin(r.StartURL.URL), time.Now(), newEventLog(r.Capture.withDefaults())
	timeout := cmp.Or(r.CommandTimeoutMS, defaultCommandTimeoutMS)
	within := func(doing string, do func(context.Context) error) error {
		limited, cancel := context.WithTimeout(ctx, milliseconds(timeout))
		defer cancel()
		return startError(ctx, do(limited), doing, timeout)
	}
	err = within("starting the browser", func(ctx context.Context) (err error) {
		r.browser, err = open(ctx, r.Browser, r.values.secrets, r.lent)
		return err
	})
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(r.browser.close(), err) }()
	if err = within("opening start_url on "+r.origin, r.start); err != nil {
		return err
	}
	work(ctx)
	r.recorder.readJar()
	r.endGuardedPages()
	return nil
}

// startError words a failure from before the first action.
func startError(ctx context.Context, err error, doing string, timeout int) error {
	var known *fault.Error
	var step *stepError
	switch {
	case err == nil || errors.As(err, &known) && known.Code == fault.CleanupIncomplete:
		return err
	case ctx.Err() != nil:
		return fault.From(context.Canceled)
	case known != nil:
		return err
	case errors.As(err, &step):
		return fault.New(fault.ProviderUnavailable, step.message, step.remediation)
	case errors.Is(err, context.DeadlineExceeded):
		return fault.New(fault.ProviderTimeout, fmt.Sprintf("%s took more than %d ms", doing, timeout),
			"Check that the application answers in a browser. On a slow machine, raise command_timeout_ms.")
	}
	return fault.New(fault.ProviderUnavailable, fmt.Sprintf("%s failed: %v", doing, err),
		"Check that the browser is a recent Chromium, Chrome or Edge, and try again.")
}

// start is the step scenario_start.
func (r *run) start(ctx context.Context) (err error) {
	if r.tab, err = watchTab(r.browser, r.log, r.attended); err != nil {
		return err
	}
	var only cdp.FrameID
	if r.Browser.Mode == "connect" {
		only = r.tab.frame()
	}
	if r.recorder, err = startRecorder(ctx, r.browser, r.log, only, r.attended); err != nil {
		return err
	}
	r.recorder.set(func() {
		if r.recorder.home = r.origin; r.Pages {
			r.recorder.pages = &capture.Pages{}
		}
	})
	until := "load"
	if r.attended {
		until, err = "commit", r.tab.reachServer(ctx, true)
	} else if err = r.emulate(ctx); err == nil {
		err = r.seed(ctx)
	}
	if err != nil {
		return err
	}
	r.recorder.set(func() { r.recorder.blank = r.unvisited })
	if err := r.visit(ctx, r.StartURL, until); err != nil {
		return err
	}
	r.steps = []capture.ScenarioStep{{StepID: startStep, Action: "goto", Status: "completed",
		ElapsedMS: time.Since(r.began).Milliseconds(),
		BeforeURL: "about:blank", AfterURL: r.tab.now().url, Artifacts: noArtifacts()}}
	return nil
}

func (r *run) runSteps(ctx context.Context, progress func(done, total int, stepID string)) {
	keep := r.log.keep
	r.snapshot(ctx, &r.steps[0], keep.AfterEachStep)
	last := 0 // that ran
	for i := range r.Actions {
		s := &r.Actions[i]
		result := capture.ScenarioStep{StepIndex: i + 1, StepID: s.StepID, Action: s.Action, Status: "cancelled",
			BeforeURL: r.tab.now().url, AfterURL: r.tab.now().url, Artifacts: noArtifacts()}
		if r.steps[last].Error == nil && ctx.Err() == nil {
			last = i + 1
			progress(last, len(r.Actions)+1, s.StepID)
			r.runStep(ctx, s, &result)
			r.snapshot(ctx, &result, keep.AfterEachStep)
		}
		r.steps = append(r.steps, result)
	}
	if r.steps[last].Error == nil {
		r.settle(ctx, last)
	}
	r.snapshot(ctx, &r.steps[last], keep.AtEnd)
	r.noteStorage(ctx)
}

func (r *run) runStep(ctx context.Context, s *step, result *capture.ScenarioStep) {
	r.log.beginStep(result.StepIndex)
	began, timeout := time.Now(), cmp.Or(s.TimeoutMS, defaultStepTimeoutMS)
	limited, cancel := context.WithTimeout(ctx, milliseconds(s.DurationMS)+milliseconds(timeout))
	defer cancel()
	defer context.AfterFunc(r.tab.gone, cancel)()
	err := r.act(limited, s)
	result.Status, result.ElapsedMS, result.AfterURL = "completed", time.Since(began).Milliseconds(), r.tab.now().url
	if err == nil {
		return
	}
	known := &stepError{err.Error(), "Try again; if it recurs, let the page come to rest first with a wait_for step."}
	switch {
	case r.tab.gone.Err() != nil:
		known = &stepError{"the page crashed or was closed",
			"Run the scenario again, and leave its browser alone meanwhile."}
	case errors.As(err, &known):
	case errors.Is(err, context.DeadlineExceeded):
		known = &stepError{fmt.Sprintf("the step timed out after %d ms", timeout),
			"Check that the application answers. If it or the page is only slow, raise timeout_ms."}
	}
	result.Status, result.Error = "failed", &capture.ScenarioFailure{Message: known.message,
		Remediation: known.remediation}
	if r.tab.gone.Err() == nil {
		r.describePage(ctx, result.Error)
	}
}

// evidence seals a session whose browser is closed.
func (r *run) evidence() (*capture.Evidence, error) {
	keep := r.log.keep
	result := &capture.ScenarioResult{
		Browser: capture.ScenarioBrowser{Mode: r.Browser.Mode, Product: r.browser.product},
		Scenario: capture.ScenarioOutline{StartOrigin: r.origin, Actions: len(r.Actions), Secrets: []string{},
			Events: keep.Events, Network: keep.Network},
		DurationMS: time.Since(r.began).Milliseconds(), Steps: r.steps, Events: r.recorder.stop(),
		SetCookies: r.recorder.setCookies(),
	}
	r.recorder.set(func() { result.Pages, r.recorder.pages = r.recorder.pages, nil })
	for _, s := range r.Secrets {
		result.Scenario.Secrets = append(result.Scenario.Secrets, s.SecretID)
	}
	if len(r.Secrets) > 0 || len(r.values.hidden) > 0 {
		withholdScreenshots(r.steps)
	}
	if slices.ContainsFunc(r.Actions, func(s step) bool { return s.Action == "request" }) {
		result.Limitations = append(result.Limitations,
			"The scenario has request steps. Their traffic was scripted and sent through the page's fetch; "+
				"the application's own interface may never send it.")
	}
	if r.attended {
		result.Limitations = append(result.Limitations,
			"A person drove the browser, so all traffic belongs to the one step scenario_start.")
	}
	// Evidence is shared, so it names no folder of this machine.
	parameters := r.source
	if executable := r.Browser.ExecutablePath; executable != "" {
		name := jsontree.NewString(executable[strings.LastIndexAny(executable, `/\`)+1:])
		parameters = parameters.With("browser", parameters.Get("browser").With("executable_path", name))
	}
	return capture.SealScenario(parameters, result, r.values.hidden)
}

package scenario

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/weburl"
)

// Session is a browser that has signed in. It sends requests as request steps do: through its page, with the page's
// cookies and the scenario's headers. They also carry the credential headers of the application's own requests.
type Session struct {
	// Recording is what happened in the browser before the session was handed over.
	Recording *capture.Evidence

	run *run
}

// Lending says what a browser is wanted for.
type Lending struct {
	URL    string    // the application's
	SignIn *Scenario // the steps that sign in, if any
	Pages  bool      // the front end is to be kept and walked
}

// Lend lends use the browser that is needed. With steps it has run them, and one that fails is an error. With only
// Pages it has sent nothing to the application. With neither, no browser starts and the session is nil.
func (l Lending) Lend(ctx context.Context, use func(*Session) error) error {
	switch {
	case l.SignIn != nil && l.Pages:
		return (&run{Scenario: l.SignIn.withPages(), lent: true}).lend(ctx, use)
	case l.SignIn != nil:
		return (&run{Scenario: l.SignIn, lent: true}).lend(ctx, use)
	case !l.Pages:
		return use(nil)
	}
	s, err := opening(l.URL, true)
	if err != nil {
		return err
	}
	s.Capture = nil
	return (&run{Scenario: s, lent: true, unvisited: true}).lend(ctx, use)
}

func (r *run) lend(ctx context.Context, use func(*Session) error) error {
	var failed error
	err := r.session(ctx, func(ctx context.Context) {
		r.runSteps(ctx, func(int, int, string) {})
		var session *Session
		if session, failed = r.handOverSession(); cmp.Or(failed, ctx.Err()) != nil {
			return
		}
		// The sealed step is the one without secrets.
		for _, step := range session.Recording.NormalizedResult.Get("steps").Items() {
			if problem := step.Get("error"); !problem.IsNil() {
				failed = fault.New(fault.ExecutionFailure,
					fmt.Sprintf("the step %s failed: %s", step.Get("step_id").Text(), problem.Get("message").Text()),
					problem.Get("remediation").Text()).With("failed_step", step.With("artifacts", nil))
				return
			}
		}
		failed = use(session)
	})
	return cmp.Or(failed, err)
}

func (r *run) handOverSession() (*Session, error) {
	r.recorder.readJar()
	recording, err := r.evidence()
	return &Session{recording, r}, err
}

var signingHeader = regexp.MustCompile(`(?i)auth|token|[cx]srf|api-?key|nonce|session`)

var csrfInQuery = regexp.MustCompile(`(?i)[?&](\w*[cx]srf[\w-]*=[^&#]+)`)

func (r *recorder) noteCredentials(address string, headers []capture.ScenarioHeader) {
	origin := weburl.Origin(address)
	if found := csrfInQuery.FindStringSubmatch(address); found != nil {
		r.csrfQuery[origin] = found[1]
	}
	for _, h := range headers {
		if signingHeader.MatchString(h.Name) && h.Value != "" {
			if r.signsWith[origin] == nil {
				r.signsWith[origin] = http.Header{}
			}
			r.signsWith[origin].Set(h.Name, h.Value)
		}
	}
}

// RoundTrip sends a request to the origin that the page is on. It adds the headers that sign in to the request.
func (s *Session) RoundTrip(request *http.Request) (*http.Response, error) {
	r, ctx, url := s.run, request.Context(), request.URL.String()
	if _, limited := ctx.Deadline(); !limited { // the page needs one
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, milliseconds(defaultStepTimeoutMS))
		defer cancel()
	}
	declared, err := r.headers(ctx, &step{StepID: "explore"}, url)
	if err != nil {
		return nil, err
	}
	var pass [][2]string
	r.recorder.set(func() {
		if guard := r.recorder.guard; guard != nil {
			pass = [][2]string{{passHeader, guard.pass}}
		}
		if field := r.recorder.csrfQuery[weburl.Origin(url)]; field != "" {
			url = withQuery(url, field)
		}
		r.recorder.scripted = requestLine(request.Method, url)
		for name, values := range r.recorder.signsWith[weburl.Origin(url)] {
			request.Header[name] = values
		}
	})
	for _, h := range declared {
		request.Header.Set(h[0], h[1])
	}
	sent := pageRequest{Origin: weburl.Origin(url), URL: url, Method: request.Method,
		Headers: append([][2]string{}, pass...), WantsText: true, TextLimit: limits.RecordedBody}
	for name := range request.Header {
		sent.Headers = append(sent.Headers, [2]string{name, request.Header.Get(name)})
	}
	if body, err := io.ReadAll(cmp.Or[io.Reader](request.Body, http.NoBody)); err != nil {
		return nil, err
	} else if len(body) > 0 {
		sent.Body = new(string(body))
	}
	answer, err := r.handOver(ctx, sent)
	if answer.Outcome == "redirect" {
		answer.Status = http.StatusFound // a page is not told which, or where to
	} else if err != nil || answer.Outcome != "answered" {
		return nil, cmp.Or(err, fmt.Errorf("the browser could not send it (%s): %s", answer.Outcome, answer.Text))
	}
	response := &http.Response{StatusCode: answer.Status, Header: http.Header{},
		Body: io.NopCloser(strings.NewReader(answer.Text))}
	for _, h := range answer.Headers {
		response.Header.Add(h[0], h[1])
	}
	response.Header.Del("Content-Encoding") // the browser has decoded the body
	response.Header.Del("Content-Length")
	return response, nil
}

// Secrets returns the values by which the session signs in, so far.
func (s *Session) Secrets() []capture.Secret {
	r := s.run
	r.recorder.readJar()
	for _, line := range r.recorder.setCookies() {
		cookie, _, _ := strings.Cut(line, ";")
		if _, value, _ := strings.Cut(cookie, "="); len(value) >= 2*shortestPageSecret {
			r.values.hideFromPage(value, "cookie")
		}
	}
	r.recorder.set(func() {
		for _, field := range r.recorder.csrfQuery {
			r.values.hideFromPage(field[strings.IndexByte(field, '=')+1:], "csrf")
		}
		for _, headers := range r.recorder.signsWith {
			for name := range headers {
				value := headers.Get(name)
				r.values.hideFromPage(value[strings.LastIndexByte(value, ' ')+1:], strings.ToLower(name))
			}
		}
	})
	return slices.Clone(r.values.hidden)
}

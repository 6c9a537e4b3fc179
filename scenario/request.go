package scenario

import (
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

//go:embed request.js
var requestScript string

const (
	// handOver is how long the page may take to start a request. A command cannot be taken back from a busy page,
	// so this is what stops a write from going out long after its step was cancelled.
	handOver = time.Second
	// clockSlack allows for the coarse clock that pages are given.
	clockSlack = 50 * time.Millisecond
)

// pageRequest is the argument of request.js.
type pageRequest struct {
	Origin    string      `json:"origin"`
	URL       string      `json:"url"`
	Method    string      `json:"method"`
	Headers   [][2]string `json:"headers"`
	Body      *string     `json:"body"`
	NotBefore int64       `json:"notBefore"`
	SendBy    int64       `json:"sendBy"`
	Deadline  int64       `json:"deadline"`
	Expected  []int       `json:"expected"`
	WantsText bool        `json:"wantsText"`
	TextLimit int         `json:"textLimit"`
}

// pageAnswer is what request.js returns.
type pageAnswer struct {
	Outcome string
	Now     float64
	Status  int
	Text    string
	Headers [][2]string
}

func (r *run) request(ctx context.Context, s *step) error {
	url, err := r.values.url(r.origin+s.Path, s.Query)
	if err != nil {
		return err
	}
	request := pageRequest{Origin: r.origin, URL: url, Method: s.Method, Expected: s.ExpectedStatus,
		WantsText: len(s.Save) > 0, TextLimit: limits.RecordedBody}
	if request.Headers, err = r.headers(ctx, s, url); err != nil {
		return err
	}
	if s.JSON != nil {
		request.Body = new(r.values.json(s.JSON).String())
	}
	r.recorder.set(func() { r.recorder.scripted = requestLine(s.Method, url) })
	defer r.recorder.set(func() { r.recorder.scripted = "" })
	answer, err := r.handOver(ctx, request)
	if err != nil {
		return err
	}
	line := s.Method + " " + s.Path
	switch answer.Outcome {
	case "elsewhere":
		return r.elsewhere(answer.Text)
	case "service-worker":
		return failure(
			"a service worker controls the page, and could answer in the application's place; nothing was sent",
			`Set environment.service_workers to "block".`)
	case "redirect":
		return failure(line+" was answered with a redirect, which request steps do not follow",
			"Request the final path. If it leads to the sign-in page, "+
				"sign in first or send the application's credential header.")
	case "timeout":
		return context.DeadlineExceeded
	case "network":
		return failure(fmt.Sprintf("%s got no complete answer: %s", line, answer.Text),
			"Check that the application is still running, and that the page's Content-Security-Policy lets it fetch; "+
				"start_url can be any page of the origin.")
	}
	if s.ExpectedStatus != nil && !slices.Contains(s.ExpectedStatus, answer.Status) {
		message := fmt.Sprintf("%s answered %d, and expected_status is %v", line, answer.Status, s.ExpectedStatus)
		// only to hide the secrets that it may hold
		_ = r.values.save(s.StepID, s.Save, capture.BodyJSON([]byte(answer.Text)))
		if r.log.keep.Network.ResponseBody && answer.Text != "" {
			message += ": " + answer.Text
		}
		return failure(message,
			"Correct the request or expected_status. A 401 or 403 usually wants a sign-in first, "+
				"or the header that the application's own requests carry.")
	}
	return r.values.save(s.StepID, s.Save, capture.BodyJSON([]byte(answer.Text)))
}

// handOver gives the page the request until the page starts it in time, which it does at most once.
func (r *run) handOver(ctx context.Context, request pageRequest) (pageAnswer, error) {
	deadline, _ := ctx.Deadline()
	var lag time.Duration // of the browser's clock behind ours
	onPageClock := func(t time.Time) int64 { return t.Add(-lag).UnixMilli() }
	for ctx.Err() == nil {
		handed := time.Now()
		request.NotBefore, request.Deadline = onPageClock(handed.Add(-clockSlack)), onPageClock(deadline)
		request.SendBy = min(onPageClock(handed.Add(handOver)), request.Deadline)
		var answer pageAnswer
		if err := r.tab.evaluate(ctx, &answer, requestScript, request); ctx.Err() != nil {
			break
		} else if err != nil {
			return answer, failure(fmt.Sprintf("the page went away during the request, which may have been sent: %v",
				err),
				"Let the page come to rest first, with a wait_for step on something that it shows last.")
		}
		if answer.Outcome != "not-sent" {
			return answer, nil
		}
		pageNow := time.UnixMilli(int64(answer.Now))
		if ahead := time.Until(pageNow); ahead > clockSlack {
			return answer,
				failure(
					fmt.Sprintf(
						"the browser's clock is %s ahead of this machine's, so the step's deadline cannot be kept; "+
							"nothing was sent", ahead.Round(time.Millisecond)),
					"Set both clocks right, or start from a page that does not replace Date.")
		} else if pageNow.UnixMilli() < request.NotBefore {
			lag = -ahead
		}
	}
	return pageAnswer{}, ctx.Err()
}

func (r *run) elsewhere(origin string) error {
	return failure(fmt.Sprintf("the page is on %s, not on the start origin %s; nothing was sent", origin, r.origin),
		"Add a goto step to a page of the start origin first. If start_url redirects, use the address that it ends on.")
}

func (r *run) headers(ctx context.Context, s *step, url string) ([][2]string, error) {
	headers := [][2]string{}
	all := append(seq.Drop(r.Headers, func(usual header) bool {
		return usual.Value.Source == "saved" && r.values.saved[usual.Value.Name] == nil ||
			slices.ContainsFunc(s.Headers, func(own header) bool { return strings.EqualFold(own.Name, usual.Name) })
	}), s.Headers...)
	for _, h := range all {
		label := pageLabel(s.StepID, h.Name)
		var text string
		var err error
		if h.Value.Source == "basic_credentials" {
			text, err = r.basicCredentials(ctx, h.Value.Parts, url, label)
		} else {
			text, err = r.lookUp(ctx, part{h.Value.Source, h.Value.reference}, url, label)
		}
		if err != nil {
			return nil, err
		}
		if !fitsHeader(strings.TrimSpace(text)) {
			return nil, failure("the value for "+h.Name+" holds a character that a header cannot carry",
				"Check the variable or the stored value for a line break.")
		}
		headers = append(headers, [2]string{h.Name, h.Prefix + text})
	}
	if s.JSON != nil &&
		!slices.ContainsFunc(all, func(h header) bool { return strings.EqualFold(h.Name, "Content-Type") }) {
		headers = append(headers, [2]string{"Content-Type", "application/json"})
	}
	return headers, nil
}

func (r *run) basicCredentials(ctx context.Context, parts []part, url, label string) (string, error) {
	user, err := r.lookUp(ctx, parts[0], url, label)
	if err != nil {
		return "", err
	} else if strings.Contains(user, ":") {
		return "", failure("the user of the basic credentials holds a colon",
			"Give the user and the password as separate parts.")
	}
	password, err := r.lookUp(ctx, parts[1], url, label)
	encoded := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	r.values.hide(encoded, label)
	return encoded, err
}

// lookUp finds the text of a header, and hides it under a label if it came from the browser.
func (r *run) lookUp(ctx context.Context, p part, url, label string) (text string, err error) {
	switch p.Source {
	case "cookie":
		text, err = r.cookie(ctx, p.Name, url)
	case "local_storage":
		text, err = r.stored(ctx, p.Key, p.JSONPointer)
	case "saved":
		return r.values.saved[p.Name].Text(), nil
	default:
		return r.values.text(value{p.Source, p.Value, p.SecretID}), nil
	}
	r.values.hideFromPage(text, label)
	return text, err
}

const signInFirst = "Correct the name, or sign in first and add a wait_for step on something that only a signed-in " +
	"page shows."

func (r *run) cookie(ctx context.Context, name, url string) (string, error) {
	held, err := cdp.Call(ctx, r.tab, network.GetCookies, network.GetCookiesParams{URLs: []string{url}})
	if err != nil {
		return "", err
	}
	// Of two cookies with one name, a server reads the one with the longer path.
	slices.SortStableFunc(held.Cookies, func(a, b *network.Cookie) int { return len(b.Path) - len(a.Path) })
	var names []string
	for _, c := range held.Cookies {
		if c.Name == name {
			return c.Value, nil
		}
		names = append(names, c.Name)
	}
	return "", failure(fmt.Sprintf("the browser has no cookie %q for this request, only %q", name, names), signInFirst)
}

func (r *run) stored(ctx context.Context, key string, pointer *string) (string, error) {
	var found struct {
		Elsewhere string
		Keys      []string
		Text      *string
	}
	err := r.tab.evaluate(ctx, &found, `(origin, key) => location.origin === new URL(origin).origin
		? {keys: Object.keys(localStorage).sort(), text: localStorage.getItem(key)} : {elsewhere: location.origin}`,
		r.origin, key)
	var script scriptError
	switch {
	case errors.As(err, &script):
		return "", failure("the page may not use local storage: "+err.Error(),
			"Add a goto step to an ordinary page of the application first.")
	case err != nil:
		return "", err
	case found.Elsewhere != "":
		return "", r.elsewhere(found.Elsewhere)
	case found.Text == nil:
		return "", failure(fmt.Sprintf("local storage has no key %q, only %q", key, found.Keys), signInFirst)
	case pointer == nil:
		return *found.Text, nil
	}
	entry, _ := jsontree.Parse([]byte(*found.Text))
	if v := entry.At(*pointer); v.Kind() == jsontree.String || v.Kind() == jsontree.Number {
		return v.Text(), nil
	}
	return "", failure(fmt.Sprintf("the local storage entry %q has no string or number at %q; %s", key, *pointer,
		nearest(entry, *pointer)), "Correct json_pointer.")
}

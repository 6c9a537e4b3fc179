package capture

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// Secret is a value that a scenario knows to be secret, and the marker that takes its place.
type Secret struct{ Value, Marker string }

// SealScenario makes Evidence of a browser session, and takes ownership of the result. That must hold bodies and
// header values as they were sent, since they show which values are credentials. The Evidence holds neither those
// nor the given secrets.
func SealScenario(parameters *jsontree.Value, result *ScenarioResult, secrets []Secret) (*Evidence, error) {
	hider := secretHider(secrets)
	result.decodeBodies()
	result.hide(hider)
	result.Completeness = ScenarioCompleteness{Status: "complete"}
	for _, step := range result.Steps {
		if step.Error != nil {
			result.Completeness = ScenarioCompleteness{Status: "partial", FailedStep: step.StepID}
		}
	}
	if len(result.Events.Omissions) > 0 {
		result.Completeness.Status = "partial"
	}
	data, err := jsontree.Marshal(result)
	if err != nil {
		return nil, err
	}
	tree, err := jsontree.Parse(data)
	if err != nil {
		return nil, err
	}
	gaps := scenarioGaps(result, tree)
	limitations := slices.Concat([]string{
		"This is one session's traffic. Bodies are as the browser decoded them; those of page assets and of streams, " +
			"and WebSocket frames, are not kept." +
			result.Pages.exception(),
		"Declared secrets, and values that the session used as credentials, are replaced by markers.",
	}, result.Limitations)
	for _, gap := range gaps {
		limitations = append(limitations, gap.sentence())
	}
	s := newSecrets(nil, texts(parameters.Get("keep")))
	s.frontEnd, s.declared = result.Pages, secrets
	for _, line := range result.SetCookies {
		s.setCookies = append(s.setCookies, hider.text(line))
	}
	e := s.redact(&Evidence{
		Provider: Provider{"rea-browser", "rea browser scenario", "1"}, PredicateType: "rea.browser-scenario-capture",
		Operation:  OperationScenario,
		Parameters: hider.tree(parameters, false), Confidence: "observed", Authority: "runtime-observation",
		Limitations:      limitations,
		NormalizedResult: tree.With("gaps", warningArray(gaps)).With("limitations", jsontree.NewStrings(limitations)),
	})
	e.NormalizedResult = e.NormalizedResult.With("steps",
		jsontree.MapItems(e.NormalizedResult.Get("steps"), shortenStep))
	return e.Seal(), nil
}

// decodeBodies unpacks the bodies, and drops any that it cannot read or that would grow the Evidence past its limit.
func (result *ScenarioResult) decodeBodies() {
	room := limits.RecordingKept
	for _, event := range result.Events.Items {
		if event.Body != nil {
			room -= base64.StdEncoding.EncodedLen(len(event.Body.Content))
		}
	}
	for _, event := range result.Events.Items {
		body := event.Body
		if body == nil || body.State != StateCaptured {
			continue
		}
		m := Message{ContentType: body.MediaType}
		for _, h := range event.Headers {
			m.Headers = append(m.Headers, Header(h))
		}
		plain, omitted := decodeBody(body.Content, &m)
		growth := base64.StdEncoding.EncodedLen(max(len(plain)-len(body.Content), 0))
		switch {
		case omitted == omittedUnreadable:
			*body = ScenarioBody{State: StateUnavailable, Reason: "body-undecodable", MediaType: body.MediaType}
		case omitted != "" || growth > max(room, 0):
			*body = ScenarioBody{State: StateUnavailable, Reason: "body-size-limit", MediaType: body.MediaType}
		default:
			body.Content, room = plain, room-growth
		}
	}
}

// secretHider finds secrets of any length under any escaping. One of a few characters must stand alone, or no
// word or number would be left whole.
func secretHider(secrets []Secret) *redactor {
	r := newSecrets(nil, nil).redactor()
	for _, s := range secrets {
		spellings := []string{s.Value, strings.ReplaceAll(s.Value, " ", "+"),
			strings.Join(strings.Fields(s.Value), " ")}
		if len(s.Value) >= 8 {
			spellings = append(spellings, base64Spellings(s.Value)...)
		}
		for _, text := range slices.Compact(spellings) {
			if text != "" {
				r.index(needle{text: text, marker: s.Marker, withinWords: len(text) >= 6})
			}
		}
	}
	return r
}

// hide redacts all text that came from the page or the application, and completes the bodies.
func (result *ScenarioResult) hide(r *redactor) {
	inPlace := func(texts ...*string) {
		for _, text := range texts {
			*text = r.text(*text)
		}
	}
	for i := range result.Steps {
		step := &result.Steps[i]
		inPlace(&step.BeforeURL, &step.AfterURL)
		for kind, artifact := range step.Artifacts {
			inPlace(&artifact.Text, &artifact.Reason)
			step.Artifacts[kind] = artifact
		}
		if f := step.Error; f != nil {
			inPlace(&f.Message, &f.PageTitle, &f.PageText)
			for j := range f.PageControls {
				inPlace(&f.PageControls[j])
			}
		}
	}
	for i := range result.Events.Items {
		event := &result.Events.Items[i]
		sent := event.URL
		inPlace(&event.URL, &event.Text)
		event.URLRedacted = event.URL != sent
		for j := range event.Headers {
			inPlace(&event.Headers[j].Value)
		}
		if body := event.Body; body != nil && body.State == StateCaptured {
			content := r.keepingJSON(body.Content)
			sum := sha256.Sum256([]byte(content))
			body.Bytes, body.SHA256, body.Redacted = new(len(content)), hex.EncodeToString(sum[:]),
				new(content != string(body.Content))
			body.Content = append([]byte{}, content...)
		}
		if event.Body != nil {
			inPlace(&event.Body.MediaType)
		}
	}
}

// keepingJSON redacts a body in place, unless that would break its JSON, as a marker for a number does.
func (r *redactor) keepingJSON(body []byte) string {
	redacted := r.text(string(body))
	if redacted == string(body) || BodyJSON([]byte(redacted)) != nil {
		return redacted
	}
	if prefix, tree := parseBody(body, ""); tree != nil {
		return prefix + r.tree(tree, true).String()
	}
	return redacted
}

// tree redacts a value's strings and, if it is captured data, its numbers and member names.
func (r *redactor) tree(v *jsontree.Value, captured bool) *jsontree.Value {
	if v.Kind() == jsontree.String || captured && v.Kind() == jsontree.Number {
		if text := r.text(v.Text()); text != v.Text() {
			return jsontree.NewString(text)
		}
	}
	v = jsontree.MapItems(v, func(_ int, item *jsontree.Value) *jsontree.Value { return r.tree(item, captured) })
	for name, item := range v.Members() {
		if hidden := r.text(name); hidden != name {
			v = v.With(name, nil).With(hidden, item)
		}
	}
	return v
}

// scenarioGaps says what a build from this session will lack.
func scenarioGaps(result *ScenarioResult, tree *jsontree.Value) []Warning {
	var gaps []Warning
	if failed := result.Completeness.FailedStep; failed != "" {
		gaps = append(gaps, Warning{Code: "step-failed",
			Message: fmt.Sprintf("The step %s failed, and any after it were not run.", failed)})
	}
	for _, o := range result.Events.Omissions {
		gaps = append(gaps, Warning{Code: "events-omitted", Count: o.Count,
			Message: fmt.Sprintf("The limit %s dropped %d of the kind %s.", o.Limit, o.Count, o.Kind)})
	}
	var t tally
	for ordinal, x := range scenarioExchanges(tree) {
		pointer := "/records/" + strconv.Itoa(ordinal)
		request := x.event(EventRequest)
		if request.Get("url_redacted").IsTrue() {
			t.add("entries-skipped",
				"Requests skipped as "+skipSecretURL+
					"; send the secret in a header, or pick one that is no part of a path", pointer)
		} else if x.event(EventResponse) == nil && request.Get("method").Text() != "GET" {
			t.add("entries-skipped",
				"Writes skipped as "+skipNoResponse+", which the application may still have applied", pointer)
		} else if reason := x.event("response-content").Get("body", "reason").Text(); reason != "" &&
			reason != "response-unfinished" {
			// a stream lacks nothing
			t.add("bodies-missing", "Response bodies that were not recorded", pointer)
		}
		if x.event("request-content").Get("body", "reason").Text() != "" {
			t.add("bodies-missing", "Request bodies that were not recorded", pointer)
		}
	}
	return append(gaps, t.warnings()...)
}

// shortenStep cuts page text to its limits. It comes after redaction, which would not know half a secret.
func shortenStep(_ int, step *jsontree.Value) *jsontree.Value {
	cut := func(most int) func(int, *jsontree.Value) *jsontree.Value {
		return func(_ int, v *jsontree.Value) *jsontree.Value {
			if v.Kind() != jsontree.String || len(v.Text()) <= most {
				return v
			}
			return jsontree.NewString(display.Cut(v.Text(), most))
		}
	}
	failure := jsontree.MapItems(step.Get("error"), cut(limits.ScenarioExcerpt))
	if controls := failure.Get("page_controls"); controls != nil {
		failure = failure.With("page_controls", jsontree.MapItems(controls, cut(limits.ScenarioExcerpt/10)))
	}
	return step.With("error", failure).With("artifacts",
		jsontree.MapItems(step.Get("artifacts"), func(_ int, artifact *jsontree.Value) *jsontree.Value {
			if text := cut(limits.ScenarioArtifactText)(0,
				artifact.Get("text")); text.Text() != artifact.Get("text").Text() {
				return artifact.With("text", text).With("state", jsontree.NewString("truncated"))
			}
			return artifact
		}))
}

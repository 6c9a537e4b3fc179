package capture

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
)

// Redact returns sealed Evidence in which a marker stands for every value that the capture uses as a credential, and
// for every value of a header, parameter or member with one of the given names. A made-up value of the same form
// stands for each one that only its name or form shows to be secret. If that changes nothing it returns e.
//
// A recorder passes its Evidence through Redact before anything else sees it, with all header values still in place:
// they show which values are credentials. Redact then blanks them, unless the scenario asked for header values.
func Redact(e *Evidence, names []string) (*Evidence, error) {
	return HAROptions{Redact: names}.Apply(e)
}

// Apply is [Redact] with the options' names to redact and to keep.
func (o HAROptions) Apply(e *Evidence) (*Evidence, error) {
	if err := o.checkNames(); err != nil {
		return nil, err
	}
	switch e.Operation {
	case OperationCombine:
		return redactCombined(e, o)
	case OperationHAR, OperationScenario:
		return newSecrets(o.Redact, o.Keep).redact(e), nil
	}
	return nil, e.notCapture()
}

// redact redacts one HAR's or scenario's Evidence, which may have been redacted before.
func (s *secrets) redact(e *Evidence) *Evidence {
	// Packed files are kept from the walks below, which would take them for text.
	redacted, change, pages := *e, redactHAR, e.NormalizedResult.Get(pagesMember)
	if pages != nil {
		redacted.NormalizedResult = e.NormalizedResult.With(pagesMember, nil)
	}
	plain := redacted.NormalizedResult
	for _, marker := range markerPattern.FindAllString(plain.String(), -1) {
		s.taken[marker] = true
	}
	s.recall(e)
	if e.Operation == OperationScenario {
		change = redactScenario
	}
	redacted.NormalizedResult = s.withStandIns(change(&redacted, s))
	stored := storedWarnings(e)
	if unmet := slices.DeleteFunc(s.unmet(), func(warning Warning) bool {
		return slices.ContainsFunc(stored, func(w Warning) bool { return w.Message == warning.Message })
	}); len(unmet) > 0 {
		redacted.NormalizedResult = redacted.NormalizedResult.With("gaps", warningArray(append(stored, unmet...)))
	}
	if redacted.NormalizedResult == plain && redacted.Parameters == e.Parameters && e.ID != "" {
		return e
	}
	if pages != nil {
		s.frontEnd = pagesOf(pages, map[string][]byte{})
	}
	redacted.NormalizedResult = redacted.NormalizedResult.With(pagesMember, s.pages(s.frontEnd, s.declared))
	redacted.Parameters = s.withNames(redacted.Parameters)
	return redacted.Seal()
}

func redactHAR(e *Evidence, s *secrets) *jsontree.Value {
	records := e.NormalizedResult.Get("records")
	for _, record := range records.Items() {
		r, _ := entryRecord(record.Get("reported"))
		ordinal, _ := record.Get("ordinal").Int()
		s.ordinal = int(ordinal)
		s.observeEntry(record.Get("reported"), &r)
	}
	redactor := s.redactor()
	redacted := jsontree.MapItems(records, func(_ int, record *jsontree.Value) *jsontree.Value {
		return redactor.harRecord(record)
	})
	return replaced(e.NormalizedResult, redacted, "records")
}

// replaced is set that returns v itself when the value is already there.
func replaced(v, value *jsontree.Value, path ...string) *jsontree.Value {
	if v.Get(path...) == value {
		return v
	}
	return set(v, value, path...)
}

// harRecord redacts a record's entry and notes each place.
func (r *redactor) harRecord(record *jsontree.Value) *jsontree.Value {
	notes := slices.Clip(record.Get("redactions").Items())
	w := treeRedactor{redactor: r, note: func(pointer, reason string) {
		note := object(str("pointer", pointer), str("reason", reason))
		if !slices.ContainsFunc(record.Get("redactions").Items(), func(old *jsontree.Value) bool {
			return jsontree.Equal(old, note)
		}) {
			notes = append(notes, note)
		}
	}}
	reported := w.value(record.Get("reported"), "", "")
	if reported == record.Get("reported") {
		return record
	}
	return record.With("reported", reported).With("redactions", jsontree.NewArray(notes...))
}

// treeRedactor redacts every string of a HAR entry or a scenario's result, known member or not.
type treeRedactor struct {
	*redactor
	note        func(pointer, reason string)
	blankHeader func(name string) bool // nil keeps all ordinary values
	literals    bool                   // a scenario's own values, where even a common word that is a password goes
	path        []string
}

var userinfo = regexp.MustCompile(`^(?i)(\s*[a-z]+://)([^/?#]*)@`)

// value redacts v, which stands under name in the list or object called parent.
func (w *treeRedactor) value(v *jsontree.Value, parent, name string) *jsontree.Value {
	switch {
	case v.IsScalar():
		return w.scalar(v, parent, name)
	case name == "body" && v.Get("content").Kind() == jsontree.String:
		return w.scenarioBody(v)
	case (name == "content" || name == "postData") && v.Get("text") != nil:
		body, _ := storedBody(v)
		rest := w.children(v.With("text", nil), parent, name)
		if redacted := w.body(string(body)); redacted != string(body) {
			w.noteHere("credential-value", "text")
			return storeBody(rest, []byte(redacted), "")
		} else if jsontree.Equal(rest, v.With("text", nil)) {
			return v
		}
		return rest.With("text", v.Get("text"))
	}
	return w.children(v, parent, name)
}

func (w *treeRedactor) children(v *jsontree.Value, parent, name string) *jsontree.Value {
	isPair := v.Get("name").IsScalar() && v.Get("value") != nil
	return jsontree.MapItems(v, func(i int, item *jsontree.Value) *jsontree.Value {
		childParent, childName, step := parent, name, ""
		if v.Kind() == jsontree.Array {
			step = strconv.Itoa(i)
		} else if step = v.Names()[i]; !isPair {
			childParent, childName = name, step
		} else if step == "value" {
			childParent, childName = name, v.Get("name").Text()
		} else {
			childParent, childName = "", step
		}
		w.path = append(w.path, step)
		item = w.value(item, childParent, childName)
		w.path = w.path[:len(w.path)-1]
		return item
	})
}

func (w *treeRedactor) scalar(v *jsontree.Value, parent, name string) *jsontree.Value {
	text, reason := v.Text(), "credential-value"
	switch {
	case text == "" || text == removed || v.Kind() == jsontree.Bool:
	case parent == "cookies", parent == "headers" && isTransportHeader(name):
		text, reason = removed, "transport-credential"
	case parent == "headers" && w.blankHeader != nil && w.blankHeader(name):
		text = ""
	case w.markerOf(text) != "" &&
		(w.holdsSecrets(name) && (w.literals || parent == "headers" || parent == "queryString") ||
			w.literals && name == "value"):
		text = w.markerOf(text)
	case v.Kind() == jsontree.String:
		text = w.text(withoutUserinfo(text))
	}
	if text == v.Text() {
		return v
	}
	if userinfo.MatchString(v.Text()) {
		reason = "transport-credential"
	}
	w.noteHere(reason)
	return jsontree.NewString(text)
}

func withoutUserinfo(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return userinfo.ReplaceAllString(text, "$1")
}

func (w *treeRedactor) noteHere(reason string, below ...string) {
	if w.note == nil {
		return
	}
	var pointer strings.Builder
	for _, step := range slices.Concat(w.path, below) {
		pointer.WriteString("/" + jsontree.Token(step))
	}
	w.note(pointer.String(), reason)
}

// unpacked reads a request body of Evidence that stored it compressed, as earlier browser captures did.
func unpacked(body []byte) []byte {
	if plain, omitted := decodeBody(body, &Message{}); omitted == "" {
		return plain
	}
	return body
}

func (w *treeRedactor) scenarioBody(v *jsontree.Value) *jsontree.Value {
	body, _ := decodeBase64(v.Get("content").Text())
	body = unpacked(body)
	redacted := []byte(w.body(string(body)))
	if string(redacted) == string(body) {
		return v
	}
	sum := sha256.Sum256(redacted) // the old hash would confirm a guess at the secret
	return v.With("content", jsontree.NewString(base64.StdEncoding.EncodeToString(redacted))).
		With("bytes", jsontree.NewInt(len(redacted))).
		With("sha256", jsontree.NewString(hex.EncodeToString(sum[:]))).With("redacted", jsontree.NewBool(true))
}

// redactScenario returns the redacted result, and redacts e's parameters, where literal values stand.
func redactScenario(e *Evidence, s *secrets) *jsontree.Value {
	for ordinal, x := range scenarioExchanges(e.NormalizedResult) {
		r, _ := x.record(true)
		s.ordinal = ordinal
		s.observe(x.event(EventRequest).Get("url").Text(), &r)
	}
	for _, line := range s.setCookies {
		s.observeHeader("Set-Cookie", line)
	}
	s.observeRest(e.NormalizedResult, place{})
	s.mapScalars(e.Parameters, place{}, func(at place, v *jsontree.Value) *jsontree.Value {
		s.observeString(v.Text(), at) // a literal of a step that never ran is in no request
		return v
	})
	s.observePages(s.frontEnd)
	w := treeRedactor{redactor: s.redactor(), literals: true}
	e.Parameters, w.literals = w.value(e.Parameters, "", ""), false
	if !e.NormalizedResult.Get("scenario", "network", "header_values").IsTrue() {
		w.blankHeader = func(name string) bool { return !strings.EqualFold(name, "Content-Type") }
	}
	return w.value(e.NormalizedResult, "", "")
}

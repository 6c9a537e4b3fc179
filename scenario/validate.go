package scenario

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/weburl"
)

// startStep is the id of the step that opens start_url.
const startStep = "scenario_start"

var (
	namePattern     = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._-]*$`)
	variablePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	tokenPattern    = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
	localePattern   = regexp.MustCompile(`^[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*$`)
	pointerPattern  = regexp.MustCompile(`^(/([^~/]|~[01])*)*$`)
)

// refusedHeaders are those that a page's fetch cannot set, or that Chrome drops.
var refusedHeaders = strings.Fields(
	`accept-charset accept-encoding access-control-request-headers access-control-request-method
	connection content-length cookie cookie2 date dnt expect host keep-alive origin referer set-cookie te trailer
	transfer-encoding upgrade user-agent via`)

// validator checks what the decoder cannot: formats, and how members refer to each other.
type validator struct {
	*issues
	secrets map[string]bool
	saved   map[string]bool // by the steps checked so far
}

func validate(s *Scenario, found *issues) {
	v := validator{found, map[string]bool{}, map[string]bool{}}
	v.browser(s.Browser)
	variables := map[string]bool{}
	for i, declared := range s.Secrets {
		v.uniqueName(path{"secrets", i, "secret_id"}, declared.SecretID, v.secrets)
		at := path{"secrets", i, "environment_variable"}
		if !variablePattern.MatchString(declared.Variable) {
			v.add(at, "invalid_format", "must be the name of a variable, such as APP_PASSWORD")
		}
		v.unique(at, declared.Variable, variables)
	}
	for i, name := range s.Keep {
		v.notEmpty(path{"keep", i}, name)
	}
	v.destination(path{"start_url"}, s.StartURL)
	v.environment(s.Environment)
	v.storage(s.Storage)
	if len(s.Actions) == 0 {
		v.add(path{"actions"}, "invalid_value", "needs at least one step")
	}
	ids := map[string]bool{}
	for i := range s.Actions {
		at, step := path{"actions", i}, &s.Actions[i]
		if step.StepID == startStep {
			v.add(at.to("step_id"), "invalid_value", "is reserved for the step that opens start_url")
		}
		v.uniqueName(at.to("step_id"), step.StepID, ids)
		v.step(at, step)
	}
	v.headers(path{"headers"}, s.Headers)
}

func (v validator) unique(at path, name string, seen map[string]bool) {
	if seen[name] {
		v.add(at, "invalid_value", "is given twice")
	}
	seen[name] = true
}

func (v validator) uniqueName(at path, name string, seen map[string]bool) {
	if !namePattern.MatchString(name) {
		v.add(at, "invalid_format", "must be a letter followed by letters, digits, dots, hyphens or underscores")
	}
	v.unique(at, name, seen)
}

func (v validator) notEmpty(at path, text string) {
	if strings.TrimSpace(text) == "" {
		v.add(at, "invalid_value", "must not be empty")
	}
}

func (v validator) browser(b browserChoice) {
	if b.Mode != "connect" {
		return
	}
	v.notEmpty(path{"browser", "target_id"}, b.TargetID)
	if !isLoopbackEndpoint(b.CDPEndpoint) {
		v.add(path{"browser", "cdp_endpoint"}, "invalid_value",
			"must be an http or ws address on loopback with an explicit port, such as http://127.0.0.1:9222")
	}
}

func isLoopbackEndpoint(endpoint string) bool {
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "ws" || u.User != nil || u.Port() == "" {
		return false
	}
	address, err := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || err == nil && address.IsLoopback()
}

func (v validator) destination(at path, d destination) {
	if _, ok := weburl.Parse(d.URL); !ok {
		v.add(at.to("url"), "invalid_format", "must be an absolute http or https URL without a user name or password")
	}
	v.placeholders(at.to("url"), d.URL)
	v.query(at.to("query"), d.Query)
}

func (v validator) query(at path, entries []entry) {
	for i, e := range entries {
		v.notEmpty(at.to(i, "name"), e.Name)
		v.value(at.to(i, "value"), e.Value)
		v.placeholders(at.to(i, "value", "value"), e.Value.Value)
	}
}

func (v validator) value(at path, given value) {
	if given.Source == "secret" && !v.secrets[given.SecretID] {
		v.add(at.to("secret_id"), "invalid_value", "names no entry of secrets")
	}
}

func (v validator) placeholders(at path, text string) {
	for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
		v.isSaved(at, match[1])
	}
}

func (v validator) isSaved(at path, name string) {
	if !v.saved[name] {
		v.add(at, "invalid_value", "uses the saved value %.60q, which no earlier step saves", name)
	}
}

func (v validator) environment(e environment) {
	if e.Locale != "" && !localePattern.MatchString(e.Locale) {
		v.add(path{"environment", "locale"}, "invalid_format", "must be a language tag, such as en-US")
	}
	if e.Timezone == "" {
		return
	}
	// Where this machine has no zone database, the browser is left to judge.
	if _, err := time.LoadLocation("Europe/Paris"); err != nil {
		return
	}
	if _, err := time.LoadLocation(e.Timezone); err != nil || e.Timezone == "Local" {
		v.add(path{"environment", "timezone"}, "invalid_value", "must be an IANA time zone, such as Europe/Paris")
	}
}

func (v validator) storage(s storage) {
	for i, c := range s.Cookies {
		at := path{"storage", "cookies", i}
		if !tokenPattern.MatchString(c.Name) {
			v.add(at.to("name"), "invalid_format", "is not a valid cookie name")
		}
		if c.SameSite == "None" && !c.Secure {
			v.add(at.to("same_site"), "invalid_value", "can be None only with secure: true")
		}
		v.value(at.to("value"), c.Value)
		v.destination(at.to("destination"), c.Destination)
	}
	v.stores(path{"storage", "local_storage"}, s.LocalStorage)
	v.stores(path{"storage", "session_storage"}, s.SessionStorage)
}

func (v validator) stores(at path, stores []originStore) {
	for i, store := range stores {
		if u, ok := weburl.Parse(store.Origin); !ok || u.RequestURI() != "/" || u.Fragment != "" {
			v.add(at.to(i, "origin"), "invalid_format", "must be an origin, such as http://127.0.0.1:3000")
		}
		for j, e := range store.Entries {
			v.value(at.to(i, "entries", j, "value"), e.Value)
		}
	}
}

func (v validator) step(at path, s *step) {
	switch s.Locator.Kind {
	case "css":
		v.notEmpty(at.to("locator", "selector"), s.Locator.Selector)
	case "test_id":
		v.notEmpty(at.to("locator", "value"), s.Locator.Value)
	}
	v.value(at.to("value"), s.Value)
	switch s.Action {
	case "goto":
		v.destination(at.to("destination"), s.Destination)
	case "press":
		if _, ok := parseKey(s.Key); !ok {
			v.add(at.to("key"), "invalid_value",
				"must be one character or a key such as Enter, Tab or ArrowDown, after any of Control+, Shift+, "+
					"Alt+ and Meta+")
		}
	case "request":
		v.request(at, s)
	}
	if from := s.SaveResponse; from != nil {
		v.path(at.to("save_response", "path"), from.Path)
		if strings.Contains(from.Path, "?") || placeholder.MatchString(from.Path) {
			v.add(at.to("save_response", "path"), "invalid_value",
				"takes no query and no saved value; write {*} for a segment that varies")
		}
		if len(from.Save) == 0 {
			v.add(at.to("save_response", "save"), "invalid_value", "needs at least one value to save")
		}
		v.saves(at.to("save_response", "save"), from.Save)
	}
}

func (v validator) saves(at path, saves []save) {
	names := map[string]bool{}
	for i, s := range saves {
		v.uniqueName(at.to(i, "name"), s.Name, names)
		v.pointer(at.to(i, "json_pointer"), s.JSONPointer)
		v.saved[s.Name] = true
	}
}

func (v validator) pointer(at path, pointer string) {
	if !pointerPattern.MatchString(pointer) {
		v.add(at, "invalid_format", "must be a JSON pointer, such as /data/id")
	}
}

func (v validator) request(at path, s *step) {
	v.path(at.to("path"), s.Path)
	v.placeholders(at.to("path"), s.Path)
	v.query(at.to("query"), s.Query)
	if s.JSON != nil && (s.Method == "GET" || s.Method == "HEAD") {
		v.add(at.to("json"), "invalid_value", "cannot be sent with %s", s.Method)
	}
	s.JSON.Walk(func(_ string, member *jsontree.Value) { v.placeholders(at.to("json"), member.Text()) })
	if s.ExpectedStatus != nil && len(s.ExpectedStatus) == 0 {
		v.add(at.to("expected_status"), "invalid_value", "needs at least one status; leave it out to accept any")
	}
	for i, status := range s.ExpectedStatus {
		if status < 100 || status > 599 || status/100 == 3 {
			v.add(at.to("expected_status", i), "invalid_value",
				"must be from 100 to 599 and no 3xx: redirects are not followed, and fail the step")
		}
	}
	v.headers(at.to("headers"), s.Headers)
	v.saves(at.to("save"), s.Save)
}

func (v validator) headers(at path, all []header) {
	names := map[string]bool{}
	for i, h := range all {
		v.header(at.to(i), h)
		v.unique(at.to(i, "name"), strings.ToLower(h.Name), names)
	}
}

// path refuses all that a browser could resolve to another origin: it reads a backslash as a slash and skips tabs
// and line breaks.
func (v validator) path(at path, given string) {
	_, err := url.Parse(given)
	switch {
	case !strings.HasPrefix(given, "/") || strings.HasPrefix(given, "//") || strings.HasPrefix(given, `/\`):
		v.add(at, "invalid_value", "must open with exactly one /, so that it stays on the start origin")
	case err != nil:
		v.add(at, "invalid_format", "is not a valid URL path: percent-encode control characters and any lone %%")
	case strings.Contains(given, "#"):
		v.add(at, "invalid_format", "holds a fragment, which is never sent; write %%23 for a literal #")
	}
}

func (v validator) header(at path, h header) {
	name := strings.ToLower(h.Name)
	if !tokenPattern.MatchString(name) {
		v.add(at.to("name"), "invalid_format", "is not a valid header name")
	} else if slices.Contains(refusedHeaders, name) || strings.HasPrefix(name, "proxy-") ||
		strings.HasPrefix(name, "sec-") {
		v.add(at.to("name"), "invalid_value", "is a header that the browser sets itself, and a page cannot")
	}
	v.headerText(at.to("prefix"), h.Prefix)
	at = at.to("value")
	if h.Value.Source != "basic_credentials" {
		v.headerText(at.to("value"), h.Value.Value)
		v.part(at, part{h.Value.Source, h.Value.reference})
		return
	}
	if len(h.Value.Parts) != 2 {
		v.add(at.to("parts"), "invalid_value", "must be a user and a password")
		return
	}
	user, password := h.Value.Parts[0], h.Value.Parts[1]
	v.part(at.to("parts", 0), user)
	v.part(at.to("parts", 1), password)
	if strings.Contains(user.Value, ":") || strings.ContainsFunc(user.Value, unicode.IsControl) {
		v.add(at.to("parts", 0, "value"), "invalid_value", "must not hold a colon or a control character")
	}
	if password.Value != "" {
		v.add(at.to("parts", 1, "value"), "invalid_value",
			"would put a password in the scenario; declare it in secrets")
	}
}

func (v validator) headerText(at path, text string) {
	if !fitsHeader(text) {
		v.add(at, "invalid_value", "must not hold a line break, a control character or a character outside Latin-1")
	}
}

func fitsHeader(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r > unicode.MaxLatin1 })
}

func (v validator) part(at path, p part) {
	switch p.Source {
	case "secret":
		v.value(at, value{Source: p.Source, SecretID: p.SecretID})
	case "cookie":
		v.notEmpty(at.to("name"), p.Name)
	case "local_storage":
		if p.JSONPointer != nil {
			v.pointer(at.to("json_pointer"), *p.JSONPointer)
		}
	case "saved":
		v.isSaved(at.to("name"), p.Name)
	}
}

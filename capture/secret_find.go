package capture

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
)

// secrets collects the values that a recording uses as credentials, in the order it meets them.
type secrets struct {
	found    []*secret
	byValue  map[string]*secret
	ordinary map[string]bool // values that name something: path segments, user names, ids
	asked    map[string]bool // the names to redact, by askedKey; true once met
	taken    map[string]bool // markers that the recording already holds

	kind       func(name string) nameKind
	isIdentity func(name string) bool
	askedKey   func(name string) string
}

type secret struct {
	value, name string
	certainty   certainty
	marker      string
}

type certainty int

const (
	// suspected values are dropped unless they look random and name nothing in the recording.
	suspected certainty = iota
	// used values are credentials, but one that is also a user's name or a common word is replaced only where it is one.
	used
	// requested values stood under a name that the user gave.
	requested
)

func newSecrets(redact []string) *secrets {
	s := &secrets{
		byValue: map[string]*secret{}, ordinary: map[string]bool{}, asked: map[string]bool{}, taken: map[string]bool{},
		kind: remembered(kindOfName),
		isIdentity: remembered(func(name string) bool {
			return identityWords.MatchString(nameWords(name)) && kindOfName(name) < tokenName
		}),
		askedKey: remembered(func(name string) string { return strings.ReplaceAll(nameWords(name), "_", "") }),
	}
	for _, name := range redact {
		s.asked[s.askedKey(name)] = false
	}
	return s
}

func (s *secrets) add(name, value string, c certainty) {
	if isPlaceholder(value) && (c != requested || value == "" || strings.Contains(value, markerStart)) {
		return
	}
	if known := s.byValue[value]; known != nil {
		known.certainty = max(known.certainty, c)
		return
	}
	s.byValue[value] = &secret{value: value, name: name, certainty: c}
	s.found = append(s.found, s.byValue[value])
}

// isAsked reports whether the user gave this name, alone or as the last part of a form's user[name].
func (s *secrets) isAsked(name string) bool {
	if len(s.asked) == 0 {
		return false
	}
	for _, candidate := range []string{name, name[strings.LastIndexByte(name, '[')+1:]} {
		if _, ok := s.asked[s.askedKey(candidate)]; ok {
			s.asked[s.askedKey(candidate)] = true
			return true
		}
	}
	return false
}

const codeNameUnused = "redact-name-unused"

// unmet warns of each name to redact that the recording does not have, since a misspelt one protects nothing.
func (s *secrets) unmet(names []string) (warnings []Warning) {
	for _, name := range names {
		if !s.asked[s.askedKey(name)] {
			warnings = append(warnings, Warning{Code: codeNameUnused, Message: fmt.Sprintf("Nothing in the recording is named %q, so nothing was redacted for it.", name)})
		}
	}
	return warnings
}

// observeEntry is observe for a HAR entry, which also lists cookies and parameters apart.
func (s *secrets) observeEntry(entry *jsontree.Value, r *Record) {
	s.observe(entry.Get("request", "url").Text(), r)
	s.observeURL(entry.Get("response", "redirectURL").Text())
	s.observeQuery(pairs(entry.Get("request", "queryString")))
	for _, side := range []string{"request", "response"} {
		for _, cookie := range pairs(entry.Get(side, "cookies")) {
			s.observeCookie(cookie.Name, cookie.Value)
		}
	}
}

func (s *secrets) observe(address string, r *Record) {
	s.observeURL(address)
	for segment := range strings.SplitSeq(r.Path, "/") {
		s.noteOrdinary(unescape(segment))
	}
	for _, m := range []*Message{&r.Request, &r.Response} {
		for _, h := range m.Headers {
			s.observeHeader(h.Name, strings.TrimSpace(h.Value))
		}
	}
	signIn := s.observeRequestBody(r)
	s.eachScalar(r.Response.JSON, "", false, func(name, value string) {
		// Browsers can export without Authorization and Cookie, which hides the later use of what a sign-in issued.
		if signIn && s.kind(name) >= tokenName && looksRandom(value) {
			s.add(name, value, used)
		}
	})
}

// inlineArgument matches a name and a value in GraphQL, or else in XML.
var inlineArgument = regexp.MustCompile(`(\w+)\s*:\s*("(?:[^"\\]|\\.)*")|<(?:\w+:)?(\w+)[^<>]*>([^<]+)</`)

// observeRequestBody reports whether the request signs in or renews a token.
func (s *secrets) observeRequestBody(r *Record) (signIn bool) {
	body := r.Request.JSON
	if body == nil && formShape.Match(r.Request.Bytes) {
		body = formObject(decodeForm(string(r.Request.Bytes))) // a form under another label
	}
	visit := func(name, value string) {
		switch kind := s.kind(name); {
		case kind == passwordName, kind == strongName && distinctive(value):
			s.add(name, value, used)
			signIn = signIn || kind == passwordName || strings.Contains(nameWords(name), "refresh")
		case name == "grant_type":
			signIn = true
		case kind == tokenName && body.Get(name) != nil && !strings.HasSuffix(nameWords(name), "secret"):
			s.add(name, value, suspected)
		}
	}
	s.eachScalar(body, "", false, visit)
	document := body.Get("query").Text() // GraphQL
	if r.Request.JSON == nil && isText(r.Request.Bytes) {
		document = string(r.Request.Bytes)
	}
	for _, argument := range inlineArgument.FindAllStringSubmatch(document, -1) {
		name, value := argument[3], jsontree.NewString(html.UnescapeString(argument[4]))
		if name == "" {
			name, value = argument[1], BodyJSON([]byte(argument[2]))
		}
		s.eachScalar(value, name, s.isAsked(name), visit)
	}
	return signIn || !r.isRead() && signInPath.MatchString(r.Path)
}

var signInPath = regexp.MustCompile(`(?i)/(log[-_]?[io]n|sign[-_]?in|authenticate|auth|token|refresh)/?$`)

// eachScalar visits a body's strings and numbers under their nearest name, noting ids and asked-for values.
func (s *secrets) eachScalar(v *jsontree.Value, name string, asked bool, visit func(name, value string)) {
	if v.Kind() == jsontree.String || v.Kind() == jsontree.Number {
		if asked {
			s.add(name, v.Text(), requested)
		} else if s.isIdentity(name) {
			s.noteOrdinary(v.Text())
		}
		visit(name, v.Text())
	}
	for i, item := range v.Items() {
		if v.Kind() == jsontree.Object && !asked {
			s.eachScalar(item, v.Names()[i], s.isAsked(v.Names()[i]), visit)
		} else {
			s.eachScalar(item, name, asked, visit)
		}
	}
}

func (s *secrets) noteOrdinary(value string) {
	if len(value) >= 6 && len(value) <= 256 {
		s.ordinary[value] = true
	}
}

func (s *secrets) observeURL(address string) {
	if parts := userinfo.FindStringSubmatch(address); parts != nil {
		s.observeUserAndPassword(unescape(parts[2]))
	}
	address, fragment, _ := strings.Cut(address, "#")
	address, query, _ := strings.Cut(address, "?")
	_, matrix, _ := strings.Cut(address, ";") // ;jsessionid=…
	for _, fields := range []string{query, fragment[strings.IndexByte(fragment, '?')+1:], matrix} {
		s.observeQuery(decodeForm(fields))
	}
}

func (s *secrets) observeQuery(fields []Header) {
	for _, field := range fields {
		switch kind := s.kind(field.Name); {
		case s.isAsked(field.Name):
			s.add(field.Name, field.Value, requested)
		case kind >= strongName, kind == tokenName && len(field.Value) >= 6 && !strings.HasSuffix(nameWords(field.Name), "session"):
			s.add(field.Name, field.Value, used)
		case kind != plainName:
			s.add(field.Name, field.Value, suspected)
		}
	}
}

func (s *secrets) observeHeader(name, value string) {
	switch lower := strings.ToLower(name); {
	case lower == "cookie":
		for cookie := range strings.SplitSeq(value, ";") {
			name, value, _ := strings.Cut(cookie, "=")
			s.observeCookie(name, value)
		}
	case lower == "set-cookie":
		for line := range strings.SplitSeq(value, "\n") { // some exporters join the lines
			cookie, _, _ := strings.Cut(line, ";")
			name, value, _ := strings.Cut(cookie, "=")
			s.observeCookie(name, value)
		}
	case s.isAsked(name) && !isTransportHeader(name):
		s.add(name, value, requested)
	case s.kind(name) >= tokenName:
		s.observeAuthorization(name, value)
	case lower == "location" || lower == "referer":
		s.observeURL(value)
	case s.kind(name) == vagueName, strings.HasPrefix(lower, "x-") && strings.HasSuffix(lower, "-key") && !pagingWords.MatchString(nameWords(name)):
		s.add(name, value, suspected)
	}
}

var (
	authScheme    = regexp.MustCompile(`^([A-Za-z][\w-]{1,30}) +(\S.*)$`)
	authParameter = regexp.MustCompile(`([\w-]+)="?([^\s",=][^\s",]*)`)
)

func (s *secrets) observeAuthorization(name, value string) {
	parts := authScheme.FindStringSubmatch(value)
	if parts == nil {
		s.add(name, value, used)
		return
	}
	s.add(name, parts[2], used)
	if decoded, ok := decodeBase64(parts[2]); ok && strings.EqualFold(parts[1], "basic") {
		s.observeUserAndPassword(string(decoded))
	}
	for _, parameter := range authParameter.FindAllStringSubmatch(parts[2], -1) {
		s.observeQuery([]Header{{parameter[1], parameter[2]}})
	}
}

func (s *secrets) observeUserAndPassword(pair string) {
	user, password, _ := strings.Cut(pair, ":")
	if looksRandom(user) && !looksRandom(password) { // an API key sent as the user
		s.add("user", user, suspected)
	} else {
		s.noteOrdinary(user)
	}
	s.add("password", password, used)
}

// observeCookie passes over the cookies that hold a language, a layout or a user's name.
func (s *secrets) observeCookie(name, value string) {
	name, value = strings.TrimSpace(name), strings.Trim(value, `" `)
	plain := unescape(strings.ReplaceAll(value, "+", "%2B"))
	switch {
	case s.isAsked(name):
		s.add(name, plain, requested)
	case s.kind(name) != plainName && distinctive(plain):
		s.add(name, plain, used)
	case !s.isIdentity(name):
		s.add(name, plain, suspected)
	}
	if structured, err := jsontree.Parse([]byte(plain)); err == nil && !structured.IsScalar() {
		s.eachScalar(structured, name, false, func(name, value string) {
			if s.kind(name) >= tokenName && distinctive(value) {
				s.add(name, value, used)
			}
		})
	}
}

package capture

import (
	"html"
	"regexp"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/weburl"
)

// secrets collects the values that a recording uses as credentials, and its lookalikes, in the order it meets them.
type secrets struct {
	found      []*secret
	byValue    map[string]*secret
	lookalikes []*lookalike
	alike      map[string]*lookalike // by value
	ordinary   map[string]bool       // values that name something: path segments, user names, ids
	asked      *nameList             // to redact
	kept       *nameList
	taken      map[string]bool // markers and stand-ins that the recording already holds
	standIns   []Header        // by the name that each first stood under
	recalled   int             // how many of those an earlier redaction made
	issued     []*secret       // by signIns
	signIns    []Record
	setCookies []string // of a browser session, which its events lack
	contexts   []textContext
	carriers   map[carrier]bool
	frontEnd   *Pages // of a browser session, not yet redacted
	declared   []Secret
	ordinal    int // of the record that is being observed

	kind       func(name string) nameKind
	secrecy    func(name string) secrecy
	isIdentity func(name string) bool
}

type secret struct {
	value, name string
	certainty   certainty
	marker      string
	ordinal     int
	issue       issue
}

// carrier is a member such as a GraphQL variable or a pair's "value", which holds a secret under a plain name.
type carrier struct{ member, value string }

type certainty int

const (
	// suspected values are dropped unless they look random and name nothing in the recording.
	suspected certainty = iota
	// used values are credentials, but one that is also a user's name or a common word is replaced
	// only where it is one.
	used
	// requested values stood under a name that the user gave.
	requested
)

func newSecrets(redact, keep []string) *secrets {
	return &secrets{
		byValue: map[string]*secret{}, alike: map[string]*lookalike{}, ordinary: map[string]bool{},
		asked: newNameList(redact), kept: newNameList(keep), taken: map[string]bool{}, carriers: map[carrier]bool{},
		kind: remembered(kindOfName), secrecy: remembered(secrecyOfName),
		isIdentity: remembered(func(name string) bool {
			return identityWords.MatchString(nameWords(name)) && kindOfName(name) < tokenName
		}),
	}
}

func (s *secrets) add(name, value string, c certainty) {
	if isPlaceholder(value) && (c != requested || value == "" || strings.Contains(value, markerStart)) {
		return
	}
	if s.taken[value] && c != requested {
		return // a stand-in
	}
	if known := s.byValue[value]; known != nil {
		known.certainty = max(known.certainty, c)
		return
	}
	s.byValue[value] = &secret{value: value, name: name, certainty: c, ordinal: s.ordinal}
	s.found = append(s.found, s.byValue[value])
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
	s.observeRest(entry, rootOf(r).unnamed())
}

func (s *secrets) observe(address string, r *Record) {
	known := len(s.found)
	s.observeURL(address)
	for segment := range strings.SplitSeq(r.Path, "/") {
		s.noteOrdinary(unescape(segment))
	}
	for _, m := range []*Message{&r.Request, &r.Response} {
		for _, h := range m.Headers {
			s.observeHeader(h.Name, strings.TrimSpace(h.Value))
		}
	}
	root := rootOf(r)
	s.observeText(address, root.unnamed())
	signIn := s.observeRequest(r, root)
	s.observeBody(&r.Response, root, false, func(at place, value string) {
		// Browsers can export without Authorization and Cookie, which hides the later use of what a sign-in issued.
		if signIn && !at.loose && s.kind(at.name) >= tokenName && looksRandom(value) {
			s.add(at.name, value, used)
		}
	})
	s.noteTokens(r, signIn, s.found[known:])
}

// inlineArgument matches a name and a value in GraphQL, or else in XML.
var inlineArgument = regexp.MustCompile(`(\w+)\s*:\s*("(?:[^"\\]|\\.)*")|<(?:\w+:)?(\w+)[^<>]*>([^<]+)</`)

// observeRequest reports whether the request signs in or renews a token.
func (s *secrets) observeRequest(r *Record, root place) (signIn bool) {
	m := r.Request
	if m.JSON == nil && !isText(m.Bytes) {
		m.setRequestBody(unpacked(m.Bytes))
	}
	if m.JSON == nil && formShape.Match(m.Bytes) {
		m.JSON = formObject(decodeForm(string(m.Bytes))) // a form under another label
	}
	visit := func(at place, value string) {
		switch name, kind := at.name, s.kind(at.name); {
		case at.loose:
		case kind == passwordName, kind == strongName && distinctive(value):
			s.add(name, value, used)
			signIn = signIn || kind == passwordName || strings.Contains(nameWords(name), "refresh")
		case name == "grant_type":
			signIn = true
		case kind == tokenName && at.outermost && !strings.HasSuffix(nameWords(name), "secret"):
			s.add(name, value, suspected)
		}
	}
	s.observeBody(&m, root, true, visit)
	document := m.JSON.Get("query").Text() // GraphQL
	if r.Request.JSON == nil && isText(m.Bytes) {
		document = string(m.Bytes)
	}
	for _, argument := range inlineArgument.FindAllStringSubmatch(document, -1) {
		name, value := argument[3], jsontree.NewString(html.UnescapeString(argument[4]))
		if name == "" {
			name, value = argument[1], BodyJSON([]byte(argument[2]))
		}
		s.eachScalar(value, s.below(root.unnamed(), name), visit)
	}
	// A query can hold JSON or GraphQL too. Its plain parameters are observeQuery's, and are no ids of the recording.
	if strings.ContainsAny(unescape(r.Query), "{[") {
		root.inQuery = true
		s.eachScalar(formObject(decodeForm(r.Query[1:])), root, func(at place, value string) {
			if at.nesting > 0 {
				visit(at, value)
			}
		})
	}
	return signIn || !r.isRead() && signInPath.MatchString(r.Path)
}

// observeBody reads a body as JSON or a form where it can, and otherwise as text.
func (s *secrets) observeBody(m *Message, root place, sent bool, visit func(at place, value string)) {
	values := []*jsontree.Value{m.JSON}
	if m.JSON == nil {
		_, values = looseJSON(string(m.Bytes))
	}
	for _, v := range values {
		s.eachScalar(v, root, visit)
	}
	if values == nil && sent && isText(m.Bytes) {
		eachAssignment(string(m.Bytes), func(a assignment) bool {
			if s.kind(a.name) != passwordName || !a.literal {
				return false
			}
			visit(place{name: a.name}, a.value)
			s.contexts = append(s.contexts, a.textContext)
			return true
		})
	}
	if values == nil || weburl.MediaType(m.ContentType) == "multipart/form-data" { // whose files are no fields
		s.observeText(string(m.Bytes), root.unnamed())
	}
}

var signInPath = regexp.MustCompile(
	`(?i)/(log[-_]?[io]n|sign[-_]?in|authenticate|auth|token|refresh|(auth|token)[-_]refresh|refresh[-_]token)/?$`)

// eachScalar visits a body's strings and numbers, noting ids, asked-for values and lookalikes.
func (s *secrets) eachScalar(v *jsontree.Value, root place, visit func(at place, value string)) {
	s.mapScalars(v, root, func(at place, v *jsontree.Value) *jsontree.Value {
		if at.asked {
			s.add(at.name, v.Text(), requested)
		} else if at.member == at.name && at.nesting == 0 && !at.inQuery && s.isIdentity(at.name) {
			s.noteOrdinary(v.Text())
		}
		visit(at, v.Text())
		if v.Kind() == jsontree.String {
			s.observeString(v.Text(), at)
		}
		if at.member != at.name && (s.byValue[v.Text()] != nil || s.alike[v.Text()] != nil) && s.hides(at) {
			s.carriers[carrier{at.member, v.Text()}] = true
		}
		return v
	})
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
		case s.asked.has(field.Name):
			s.add(field.Name, field.Value, requested)
		case kind >= strongName, kind == tokenName && len(field.Value) >= 6 &&
			!strings.HasSuffix(nameWords(field.Name), "session"):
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
	case s.asked.has(name) && !isTransportHeader(name):
		s.add(name, value, requested)
	case s.kind(name) >= tokenName:
		s.observeAuthorization(name, value)
	case lower == "location" || lower == "referer":
		s.observeURL(value)
	case s.kind(name) == vagueName, strings.HasPrefix(lower, "x-") && strings.HasSuffix(lower, "-key") &&
		!pagingWords.MatchString(nameWords(name)):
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
	case s.asked.has(name):
		s.add(name, plain, requested)
	case s.kind(name) != plainName && distinctive(plain):
		s.add(name, plain, used)
	case !s.isIdentity(name):
		s.add(name, plain, suspected)
	}
	if structured, err := jsontree.Parse([]byte(plain)); err == nil && !structured.IsScalar() {
		s.eachScalar(structured, place{name: name, member: name}, func(at place, value string) {
			if s.kind(at.name) >= tokenName && distinctive(value) {
				s.add(at.name, value, used)
			}
		})
	}
}

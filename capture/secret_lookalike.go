package capture

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// lookalike is a value that the recording never uses as a credential, but whose name or form marks it as a secret.
type lookalike struct {
	value, name string
	owner       string // see place
	secrecy     secrecy
	kept        bool
	ordinal     int
	standIn     string
}

// secrecy is what a member's name says about a value that is only stored under it.
type secrecy int

const (
	position secrecy = iota - 1 // of a page or a change, however random it looks
	notSecret
	faintlySecret  // "token": a secret if it looks random and is no id
	firmlySecret   // "api_key": a secret unless it reads as a label
	passwordSecret // chosen by a person, so even its length says too much
)

func lazily(pattern ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(pattern, "")) })
}

var (
	positionWords = lazily(`(^|_)(start|end|first|last|after|before|skip|scroll|`,
		`change|version|concurrency|batch)_token$|(^|_)(cursors?|paging|pagination|page_info|continuation)$`)
	publicWords = lazily(`(^|_)(public|publishable|site)_`)
	firmWords   = lazily(`(secret|`,
		`(api|access|secret|private|auth|master|admin|signing|encryption|licen[cs]e|webhook)_?key|`,
		`(access|refresh|auth|authenticity|verification|bearer|api|session|private|security|reset|bot|(^|_)id)_?token|`,
		`[cx]srf(_?token)?|(^|_)(jwt|authorization)|password_?(hash|digest))(_?(value|string|base|hex|base64|\d))?$`)
	faintWords = lazily(`(token|secret|credential|password|(api|access|secret|private)_?key)s?(_?(value|\d))?$|`,
		`(^|_)(auth|(app|application|account|client|consumer|subscription|session|stream)_?key|`,
		`(recovery|backup)_codes?)$`)
	// stated matches dates, addresses, paths, masked values and types such as varchar(255).
	stated = lazily(`^\d{4}-\d\d-\d\d|^\w+://|^\.{0,2}/[\w.-]+(/[\w.-]+)*$|^[^@]+@[\w-]+\.[\w.-]+$|`,
		`\*\*|•|\.\.\.|(?i:xxxx)|^\w+\(.*\)$|^[a-z_]+(\.[A-Za-z_]+\d?)+$`)
)

func secrecyOfName(name string) secrecy {
	switch words := nameWords(name); {
	case words == "":
	case pagingWords.MatchString(words), positionWords().MatchString(words):
		return position
	case publicWords().MatchString(words) && !strings.Contains(words, "secret"):
	case passwordWords.MatchString(words):
		return passwordSecret
	case firmWords().MatchString(words):
		return firmlySecret
	case faintWords().MatchString(words):
		return faintlySecret
	}
	return notSecret
}

// suits reports whether a value looks the part that its name gives it. Labels, enumerations and counts do not.
func (level secrecy) suits(value string) bool {
	if level <= notSecret || len(value) < 6 || len(value) > longestValue || !isASCII(value) ||
		strings.ContainsFunc(value, unicode.IsSpace) || isTemplate(value) || stated().MatchString(value) {
		return false
	}
	letters, digits := strings.ContainsFunc(value, unicode.IsLetter), strings.ContainsFunc(value, unicode.IsDigit)
	switch {
	case !digits && len(value) < 32 && readsAsWords(value):
		return level > faintlySecret && len(value) >= 16 && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz-") == ""
	case looksRandom(value):
		return true
	case level == faintlySecret:
		return letters && digits && len(value) >= 16
	}
	return letters && digits || len(value) >= 12 && (!letters || !readsAsWords(value))
}

// readsAsWords reports whether letters fall into words of a plausible length, as in invalidAccessToken.
func readsAsWords(value string) bool {
	words := strings.Count(nameWords(value), "_") + 1
	return len(value) >= words*4 && len(value) <= words*28
}

func (s *secrets) isStandIn(value string) bool {
	return s.taken[value] || s.taken[value[strings.IndexByte(value, ' ')+1:]]
}

func (s *secrets) addLookalike(at place, fallbackName, value string, level secrecy) {
	if isPlaceholder(value) || s.isStandIn(value) {
		return
	}
	alike := s.alike[value]
	if alike == nil {
		alike = &lookalike{value: value, name: cmp.Or(at.name, fallbackName), owner: at.owner, ordinal: s.ordinal}
		s.alike[value], s.lookalikes = alike, append(s.lookalikes, alike)
	} else if strings.HasPrefix(alike.owner, "/") {
		alike.owner = cmp.Or(at.owner, alike.owner) // an id is likelier than a path to be the same in another recording
	}
	alike.secrecy = max(alike.secrecy, level)
	alike.kept = s.kept.has(fallbackName) || at.kept || alike.kept
}

// needsStandIn is decided at the end, when the recording has shown which values are credentials and which are ids.
func (s *secrets) needsStandIn(alike *lookalike) bool {
	if found := s.byValue[alike.value]; alike.kept || found != nil && s.confirmed(found) {
		return false
	}
	return !s.ordinary[alike.value] || alike.secrecy == passwordSecret ||
		alike.secrecy == firmlySecret && looksRandom(alike.value)
}

// observeString looks for lookalikes in a string of a body: as a whole, inside it, and inside its base64.
func (s *secrets) observeString(text string, at place) {
	if at.holdsJSON {
		return
	}
	level := s.secrecy(at.name)
	if at.loose && !looksRandom(text) {
		level = min(level, faintlySecret)
	}
	if at.kept || at.paging {
		s.observeKept(text)
	} else if level.suits(text) || level == firmlySecret && isKeyText(text) {
		s.addLookalike(at, "", text, level)
	}
	s.observeText(text, at)
	if len(text) >= 32 && run(text[:32], "+/-_") == 32 {
		if head, _ := decodeBase64(text[:32]); isASCII(string(head)) {
			plain, _ := decodeBase64(text)
			s.observeText(string(plain), at)
		}
	}
}

// isKeyText reports whether text is lines of base64, as a key without its PEM title is.
func isKeyText(text string) bool {
	return run(text, "+/") >= 60 && run(text, "+/=\r\n") == len(text)
}

// observeKept protects a value that its form, or another member, may call a secret.
func (s *secrets) observeKept(value string) {
	if len(value) >= 6 {
		s.addLookalike(place{kept: true}, "", value, notSecret)
	}
}

// observeText looks for lookalikes in text of any kind, as it stands and with its escapes undone.
func (s *secrets) observeText(text string, at place) {
	if len(text) < 8 {
		return
	}
	s.observePlainText(text, at)
	for _, i := range [...]int{1, 2, 0, 0, 1} { // outermost first: a string, markup, a URL in a URL, and JSON in that
		if plain, source := escapings[i].undo(text); source != nil {
			text = plain
			s.observePlainText(text, at)
		}
	}
}

func (s *secrets) observePlainText(text string, at place) {
	eachForm(text, func(form, value string) { s.addLookalike(at, form, value, firmlySecret) })
	eachUserinfo(text, func(user, password textContext) {
		if len(user.value) >= shortestForm && looksRandom(user.value) {
			s.addLookalike(at, "userinfo", user.value, faintlySecret)
		}
		if !isTemplate(password.value) {
			s.addLookalike(at, "userinfo", password.value, passwordSecret)
			s.contexts = append(s.contexts, password)
		}
	})
	eachAssignment(text, func(a assignment) bool {
		level := s.secrecy(a.name)
		if a.inQuery && level == notSecret && s.kind(a.name) == vagueName && looksRandom(a.value) {
			level = faintlySecret // a signature, or a bare "key"
		}
		switch {
		case a.inQuery && (level == passwordSecret || level == firmlySecret && len(a.value) >= 6):
		case !level.suits(a.value), !a.literal && level != passwordSecret && !looksRandom(a.value):
			return false
		case !a.inQuery && !strings.ContainsFunc(a.value, unicode.IsDigit) && !looksRandom(a.value):
			return false // code and prose are full of words after "token:"
		}
		inside := at
		inside.name, inside.kept = a.name, s.kept.has(a.name) || at.kept
		s.addLookalike(inside, "", a.value, level)
		s.contexts = append(s.contexts, a.textContext)
		return true
	})
}

// observeRest looks for lookalikes in all that a capture holds beside its bodies: headers, URLs, page text, notes.
func (s *secrets) observeRest(v *jsontree.Value, at place) {
	if v.Kind() == jsontree.String {
		s.observeText(v.Text(), at)
	} else if v.Kind() == jsontree.Object && isTransportHeader(v.Get("name").Text()) {
		return // it is removed whole
	}
	for i, item := range v.Items() {
		if v.Kind() == jsontree.Array || !notRest[v.Names()[i]] {
			s.observeRest(item, at)
		}
	}
}

var notRest = seq.Words("content postData cookies queryString redactions " + standInsMember + " " + tokensMember)

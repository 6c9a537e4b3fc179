package capture

import (
	"regexp"
	"strings"
	"unicode"
)

// nameKind is what a header's, cookie's, parameter's or member's name says about its value.
type nameKind int

const (
	plainName    nameKind = iota
	vagueName             // "key" or "session_id": a credential in some applications and data in others
	tokenName             // "token" or "secret": a credential when it travels as one
	strongName            // "access_token" or "csrf": a credential wherever it is sent
	passwordName          // chosen by a person, so perhaps an ordinary word
)

// The patterns read a name as words joined by "_". Its end decides: "token_type" and "auth_user" hold no secret.
var (
	pagingWords = regexp.MustCompile(
		`(page|paging|pagination|next|prev|previous|continuation|cursor|sync|resume|delta|idempotency|` +
			`postman)_?(token|key)$`)
	passwordWords = regexp.MustCompile(
		`(password|passwd|passphrase|passcode|(^|_)(pwd|pw))(_?(\d|confirm|confirmation|again|repeat))?$|` +
			`^(user_)?pass$`)
	strongWords = regexp.MustCompile(
		`(access|refresh|auth|authenticity|verification|bearer|api|session|private|security|(^|_)id)_?token$|[cx]srf|` +
			`api_?key$|(client|api)_?secret$|(^|_)(jwt|authorization)$`)
	tokenWords = regexp.MustCompile(
		`(token|secret|sessid|credential)$|(^|_)(auth|authentication|sid|sess|session|nonce|otp)$|(access|secret|` +
			`private|auth|app|application|subscription|master|admin|session)_?key$`)
	vagueWords    = regexp.MustCompile(`^key$|session_?id$|(^|_)(sig|signature|ticket)$`)
	identityWords = regexp.MustCompile(
		`(^|_)(id|ids|uid|uuid|guid|key|slug|name|username|login|user|email|owner|title|path|sha|hash)$`)
	warningWords = regexp.MustCompile(
		`(^|_)(auth|authorization|session|sessionid|jwt|credential|credentials)(_|$)|(token|secret|password|passwd|` +
			`(api|private|access)_?key)s?(_|$)`)
)

func kindOfName(name string) nameKind {
	switch words := nameWords(name); {
	case pagingWords.MatchString(words):
		return plainName
	case passwordWords.MatchString(words):
		return passwordName
	case strongWords.MatchString(words):
		return strongName
	case tokenWords.MatchString(words):
		return tokenName
	case vagueWords.MatchString(words):
		return vagueName
	}
	return plainName
}

// IsCredential reports whether a query parameter of a live request seems only to authenticate it.
func IsCredential(name, value string) bool {
	kind := kindOfName(name)
	return kind >= tokenName || kind == vagueName && looksRandom(value)
}

// looksLikeCredential is the wider test that earns a warning.
func looksLikeCredential(name string) bool {
	words := nameWords(name)
	return warningWords.MatchString(words) && !pagingWords.MatchString(words) || kindOfName(name) >= strongName
}

// nameWords spells X-Api-Key, apiKey and user[api_key] alike, as lowercase words joined by "_".
func nameWords(name string) string {
	var words strings.Builder
	var previous rune
	for _, r := range name {
		if isWordRune(r) {
			if words.Len() > 0 && (!isWordRune(previous) || unicode.IsUpper(r) && unicode.IsLower(previous)) {
				words.WriteByte('_')
			}
			words.WriteRune(unicode.ToLower(r))
		}
		previous = r
	}
	return words.String()
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// remembered caches a test of names, which repeat in every record.
func remembered[T any](test func(string) T) func(string) T {
	known := map[string]T{}
	return func(name string) T {
		answer, ok := known[name]
		if !ok {
			answer = test(name)
			known[name] = answer
		}
		return answer
	}
}

func isTransportHeader(name string) bool {
	switch strings.ToLower(name) {
	case "authorization", "proxy-authorization", "cookie", "set-cookie":
		return true
	}
	return false
}

// distinctive reports whether a value is unlikely to turn up by chance as a word or a number.
func distinctive(value string) bool {
	letters := strings.ContainsFunc(value, unicode.IsLetter)
	digits := strings.ContainsFunc(value, unicode.IsDigit)
	symbols := strings.ContainsFunc(value, func(r rune) bool { return !isWordRune(r) })
	return letters &&
		(len(value) >= 16 || len(value) >= 6 && digits || len(value) >= 10 && symbols ||
			len(value) >= 8 && changes(value) >= 3) ||
		digits && symbols && len(value) >= 9
}

var readableValue = regexp.MustCompile(
	`^\d{4}-\d\d-\d\d|^(https?:)?/[\w/.-]*(\?|$)|^https?://|^[^@]+@[\w.-]+$|^[{\[]|\s`)

// looksRandom reports whether a value seems drawn by a machine: not a date, an address or a few words.
func looksRandom(value string) bool {
	return len(value) >= 12 && changes(value) >= min(len(value)/4+1, 6) && !readableValue.MatchString(value)
}

// changes counts the places where letters meet digits, or a capital follows a small letter.
func changes(value string) (n int) {
	var previous rune
	for _, r := range value {
		if isWordRune(r) && isWordRune(previous) &&
			(unicode.IsDigit(r) != unicode.IsDigit(previous) || unicode.IsUpper(r) && unicode.IsLower(previous)) {
			n++
		}
		previous = r
	}
	return n
}

// isPlaceholder reports whether a value is a marker, or what a client sends when it has no credential.
func isPlaceholder(value string) bool {
	switch strings.ToLower(value) {
	case "", "null", "undefined", "none", "true", "false", "0", "1", "deleted":
		return true
	}
	return strings.Contains(value, markerStart) || strings.Trim(value, "*•") == ""
}

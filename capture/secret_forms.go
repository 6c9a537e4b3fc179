package capture

import (
	"strings"
	"sync"
)

// shortestForm is the length below which no text holds a secret that is known by its form.
const shortestForm = 20

// tokenPrefixes begin the tokens of common services, which put them there so that a leak can be recognised.
// Keys that are meant to be public, such as pk_live_, are not among them.
const tokenPrefixes = `
	ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- gloas- glcbt- glft- glagent- ATATT ATBB
	sk_live_ sk_test_ rk_live_ rk_test_ whsec_ sq0atp- sq0csp- shpat_ shpca_ shppa_ shpss_
	sk- sk-proj- sk-svcacct- sk-ant- hf_ gsk_ xai- pplx- r8_
	xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp- hooks.slack.com/services/ discord.com/api/webhooks/
	AKIA ASIA AIza ya29. GOCSPX- dop_v1_ doo_v1_ dor_v1_ hvs. hvb. dp.pt. dp.st. pscale_tkn_ pscale_pw_ sbp_ tskey-
	npm_ pypi- rubygems_ dckr_pat_ pul- pnu_ PMAK- glsa_ glc_ sntrys_ sntryu_ NRAK-
	SG. xkeysib- lin_api_ ntn_ figd_ AGE-SECRET-KEY-`

// prefixesByStart indexes the prefixes by their first byte.
var prefixesByStart = sync.OnceValue(func() *[256][]string {
	index := new([256][]string)
	for prefix := range strings.FieldsSeq(tokenPrefixes) {
		index[prefix[0]] = append(index[prefix[0]], prefix)
	}
	return index
})

// knownPrefix returns the longest of the prefixes that text, which is not empty, begins with.
func knownPrefix(text string) (longest string) {
	for _, prefix := range prefixesByStart()[text[0]] {
		if len(text) > 1 && prefix[1] == text[1] && len(prefix) > len(longest) && strings.HasPrefix(text, prefix) {
			longest = prefix
		}
	}
	return longest
}

// eachForm visits the secrets in text that need no name: JWTs, private keys, password hashes, prefixed tokens and
// what follows an authorization scheme. It reads each byte a bounded number of times.
func eachForm(text string, visit func(form, value string)) {
	for i := 0; i+shortestForm <= len(text); {
		form, start, end := formAt(text[i:])
		if form != "" {
			visit(form, text[i+start:i+end])
		}
		if end == 0 {
			for end = 1; isAlphanumeric(text[i]) && i+end < len(text) && isAlphanumeric(text[i+end]); {
				end++
			}
		}
		i += end
	}
}

// formAt returns the secret that text begins with. If there is none, end is how much text to pass over.
func formAt(text string) (form string, start, end int) {
	switch {
	case text[0] == '-' && strings.HasPrefix(text, "-----BEGIN "):
		return privateKeyAt(text)
	case text[0] == '$':
		if prefix := hashPrefix(text); prefix != "" {
			if end = len(prefix) + run(text[len(prefix):], "./+$="); end >= len(prefix)+shortestForm {
				return "password_hash", 0, end
			}
		}
	case !isAlphanumeric(text[0]):
	case strings.HasPrefix(text, "eyJ"):
		if end = jwtLength(text); end > 0 {
			return "jwt", 0, end
		}
		return "", 0, run(text, "-_")
	case strings.HasPrefix(text, "Bearer "), strings.HasPrefix(text, "bearer "), strings.HasPrefix(text, "Basic "):
		start = strings.IndexByte(text, ' ') + 1
		value := strings.TrimRight(text[start:start+run(text[start:], "-_.+/=~")], ".")
		decoded, ok := decodeBase64(value)
		isPair := ok && len(value) >= 8 && isText(decoded) && strings.Contains(string(decoded), ":")
		if start == len("Basic ") && isPair || start == len("Bearer ") && looksRandom(value) {
			return "authorization", start, start + len(value)
		}
	default:
		return prefixedTokenAt(text)
	}
	return "", 0, 0
}

// run is the length of the letters, digits and given symbols that text begins with.
func run(text, symbols string) (n int) {
	for n < len(text) && (isAlphanumeric(text[n]) || strings.IndexByte(symbols, text[n]) >= 0) {
		n++
	}
	return n
}

func prefixedTokenAt(text string) (form string, start, end int) {
	prefix, symbols := knownPrefix(text), "-_"
	switch {
	case prefix == "":
		return "", 0, 0
	case prefix == "AKIA" || prefix == "ASIA":
		if end = run(text, ""); end == 20 && text[:end] == strings.ToUpper(text[:end]) {
			return "token", 0, end
		}
		return "", 0, 0
	case strings.HasSuffix(prefix, "/"):
		start, symbols = len(prefix), "-_/"
	case strings.HasSuffix(prefix, "."), strings.HasPrefix(prefix, "gl"):
		symbols = "-_."
	}
	tail := strings.TrimRight(text[len(prefix):len(prefix)+run(text[len(prefix):], symbols)], ".")
	if end = len(prefix) + len(tail); len(tail) >= shortestForm && changes(tail) >= 4 && !uuidForm(tail) {
		return "token", start, end
	} else if len(tail) > longestLead {
		return "", 0, end
	}
	return "", 0, 0
}

// jwtLength measures a signed or encrypted JSON web token, whose header names an algorithm.
func jwtLength(text string) int {
	end := run(text, "-_")
	data, _ := decodeBase64(text[:end])
	header, parts := BodyJSON(data), 3
	if header.Get("enc") != nil {
		parts = 5
	}
	for range parts - 1 {
		if header.Get("alg") == nil || !strings.HasPrefix(text[end:], ".") {
			return 0
		}
		end += 1 + run(text[end+1:], "-_")
	}
	return end
}

// privateKeyAt finds the base64 of a PEM or PGP private key, whose last line may be missing.
func privateKeyAt(text string) (form string, start, end int) {
	const dashes = "-----"
	title, _, closed := strings.Cut(text[len(dashes):min(len(text), 80)], dashes)
	if !closed || !strings.Contains(title, "PRIVATE KEY") {
		return "", 0, 0
	}
	start = len(title) + 2*len(dashes)
	body, _, ended := strings.Cut(text[start:], dashes)
	if colon := strings.LastIndex(body[:min(len(body), longestLead)], ": "); colon >= 0 { // headers, as in Proc-Type: 4
		skipped := colon + max(strings.IndexByte(body[colon:], '\n'), 0)
		start, body = start+skipped, body[skipped:]
	}
	symbols := "+/=\r\n"
	if ended {
		symbols += " \t"
	}
	trimmed := strings.TrimLeft(body, " \t\r\n")
	start += len(body) - len(trimmed)
	key := strings.TrimSpace(trimmed[:run(trimmed, symbols)])
	if run(key, "+/") < 16 || strings.HasPrefix(trimmed[len(key):], `\`) { // prose, or a key that is still escaped
		return "", 0, 0
	}
	return "private_key", start, start + len(key)
}

// hashPrefix returns the scheme and cost that a hash in the crypt format begins with.
func hashPrefix(text string) string {
	scheme, rest, _ := strings.Cut(text[min(len(text), 1):min(len(text), 64)], "$")
	costs := map[string]int{"2a": 1, "2b": 1, "2y": 1, "argon2i": 2, "argon2id": 2, "scrypt": 1, "pbkdf2-sha256": 1}
	parts := strings.SplitAfter(rest, "$")
	if n := costs[scheme]; n > 0 && n < len(parts) && text[0] == '$' {
		return "$" + scheme + "$" + strings.Join(parts[:n], "")
	}
	return ""
}

func uuidForm(text string) bool {
	return len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' &&
		strings.Trim(text, "0123456789abcdefABCDEF-") == ""
}

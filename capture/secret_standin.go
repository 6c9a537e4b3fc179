package capture

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
)

// standInsMember lists, in a capture's payload, the values that were made up. It is absent when there are none.
const standInsMember = "stand_ins"

// makeStandIns gives each lookalike a made-up value of its form.
//
// Nothing of a secret but its form goes into its stand-in, so no guess can be checked against one. It is drawn from
// the member's name and its owner instead, so that two recordings of the same data agree whatever their order.
func (s *secrets) makeStandIns() {
	var wanted []*lookalike
	for _, alike := range s.lookalikes {
		if s.needsStandIn(alike) {
			alike.standIn, wanted = removed, append(wanted, alike)
		}
	}
	if len(wanted) == 0 {
		return
	}
	public := s.indexed() // a name or an owner may itself hold a secret
	draws := map[string]int{}
	for _, alike := range wanted {
		name := public.text(alike.name)
		seed := nameKey(name) + "\x00" + public.text(alike.owner)
		for attempt := 0; alike.standIn == removed; attempt++ {
			draws[seed]++
			source := rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%s\x00%d", seed, draws[seed])))
			made := makeUp(alike, source) + strings.Repeat("0", attempt/16) // a small form can run out of values
			if !s.taken[made] && s.alike[made] == nil && s.byValue[made] == nil && !s.ordinary[made] {
				alike.standIn, s.taken[made] = made, true
			}
		}
		s.standIns = append(s.standIns, Header{labelOf(name), alike.standIn})
	}
}

// withStandIns lists the issued tokens and the stand-ins in a payload,
// but for earlier ones that have now become markers.
func (s *secrets) withStandIns(result *jsontree.Value) *jsontree.Value {
	result = s.withTokens(result)
	var items []*jsontree.Value
	for _, standIn := range s.standIns {
		if found := s.byValue[standIn.Value]; found == nil {
			items = append(items, object(str("name", standIn.Name), str("value", standIn.Value)))
		}
	}
	switch {
	case len(items) == len(s.standIns) && len(items) == s.recalled:
		return result
	case items == nil:
		return result.With(standInsMember, nil)
	}
	return result.With(standInsMember, jsontree.NewArray(items...))
}

const (
	decimal = "0123456789"
	small   = "abcdefghijklmnopqrstuvwxyz"
	capital = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// wordPrefix matches a token that says its kind before a long random part, as in acme_live_….
var wordPrefix = lazily(`^((?:[a-z]{2,10}[_-]){1,2})[A-Za-z0-9]{20,}$`)

// makeUp keeps a value's length, alphabet, public prefix and layout. Apart from line breaks, what it returns needs no
// escaping wherever the value stood.
func makeUp(alike *lookalike, source *rand.ChaCha8) string {
	value := alike.value
	prefix := knownPrefix(value) + hashPrefix(value)
	if strings.HasPrefix(value, "eyJ") && jwtLength(value) == len(value) {
		return madeUpJWT(value, source)
	} else if alike.secrecy == passwordSecret && prefix == "" && (len(value) < 16 || !looksRandom(value)) {
		return draw(source, 16, small, decimal)
	}
	words := wordPrefix().FindStringSubmatch(value)
	if words != nil && prefix == "" && looksRandom(value[len(words[1]):]) {
		prefix = words[1]
	}
	if len(value)-len(prefix) < 12 {
		prefix = ""
	}
	rest := strings.TrimRight(value[len(prefix):], "=")
	made := []byte(draw(source, len(rest), alphabetsOf(rest)...))
	grouped := isGrouped(rest)
	for i := range made {
		if rest[i] == '\n' || rest[i] == '\r' || rest[i] == '-' && grouped {
			made[i] = rest[i]
		}
	}
	if uuidForm(rest) {
		made[14], made[19] = '4', "89"[source.Uint64()%2]
	}
	return prefix + string(made) + value[len(prefix)+len(rest):]
}

// isGrouped reports whether hyphens are a value's layout. Elsewhere they are as secret as its other characters.
func isGrouped(value string) bool {
	groups := strings.Split(value, "-")
	for _, group := range groups {
		if len(group) != len(groups[0]) {
			return uuidForm(value)
		}
	}
	return len(groups) > 2
}

// alphabetsOf judges the value as a whole, since the kind of each character would give much of it away.
func alphabetsOf(value string) (alphabets []string) {
	letters := len(small)
	if strings.Trim(value, decimal+small[:6]+capital[:6]+"-") == "" {
		letters = 6
	}
	for _, alphabet := range []string{small[:letters], capital[:letters], decimal} {
		if strings.ContainsAny(value, alphabet) {
			alphabets = append(alphabets, alphabet)
		}
	}
	if alphabets == nil {
		return []string{small}
	}
	return alphabets
}

// draw returns n characters, with some from each alphabet if there is room.
func draw(source *rand.ChaCha8, n int, alphabets ...string) string {
	all, text := strings.Join(alphabets, ""), make([]byte, n)
	for {
		for i := range text {
			text[i] = all[source.Uint64()%uint64(len(all))]
		}
		whole := true
		for _, alphabet := range alphabets {
			whole = whole && strings.ContainsAny(string(text), alphabet)
		}
		if whole || n < len(alphabets) {
			return string(text)
		}
	}
}

// madeUpJWT keeps the header, which names the algorithm, and makes claims that still decode as JSON.
func madeUpJWT(value string, source *rand.ChaCha8) string {
	parts := strings.Split(value, ".")
	for i, part := range parts[1:] {
		parts[i+1] = draw(source, len(part), small, capital, decimal)
	}
	if room := base64.RawURLEncoding.DecodedLen(len(parts[1])) - len(`{"sub":""}`); len(parts) == 3 && room > 0 {
		parts[1] = base64.RawURLEncoding.EncodeToString([]byte(`{"sub":"` + draw(source, room, small, decimal) + `"}`))
	}
	return strings.Join(parts, ".")
}

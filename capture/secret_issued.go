package capture

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// tokensMember lists, in a capture's payload, what its sign-ins issued. It is absent when they issued nothing.
const tokensMember = "issued_tokens"

// Token is a credential that a sign-in issued. Nothing of it is kept but its form.
type Token struct {
	Marker string // what stands for it in the recording
	MadeUp string // a value of the same form
	Cookie string // its name, if it came as one
}

// issue says where a secret was handed out, and which requests then carried it.
type issue struct {
	ordinal  int
	inCookie bool
	carriers []int
}

// noteTokens notes which of some new secrets a sign-in handed out, and the tokens that a request carries.
func (s *secrets) noteTokens(r *Record, signIn bool, unseen []*secret) {
	const mostFollowed = 100
	if signIn && len(s.signIns) < mostFollowed {
		s.signIns = append(s.signIns, *r)
		s.signIns[len(s.signIns)-1].Ordinal = s.ordinal
	}
	for _, found := range seq.Keep(unseen, func(found *secret) bool {
		return s.kind(found.name) != passwordName && distinctive(found.value)
	}) {
		for _, in := range slices.Backward(s.signIns) {
			inCookie := seq.Some(in.Response.Headers, func(h Header) bool {
				return strings.EqualFold(h.Name, "Set-Cookie") && strings.Contains(h.Value, found.name+"="+found.value)
			})
			if (inCookie || bytes.Contains(in.Response.Bytes, []byte(found.value))) && !carries(&in, found, true) &&
				len(s.issued) < mostFollowed {
				found.issue, s.issued = issue{ordinal: in.Ordinal, inCookie: inCookie}, append(s.issued, found)
				break
			}
		}
	}
	for _, token := range seq.Keep(s.issued, func(token *secret) bool { return carries(r, token, signIn) }) {
		token.issue.carriers = append(token.issue.carriers, s.ordinal)
	}
}

func carries(r *Record, token *secret, inBody bool) bool {
	return seq.Some(r.Request.Headers, func(h Header) bool { return strings.Contains(h.Value, token.value) }) ||
		strings.Contains(r.Query, token.value) || inBody && bytes.Contains(r.Request.Bytes, []byte(token.value))
}

// withTokens adds the issued tokens to a payload that has none.
func (s *secrets) withTokens(result *jsontree.Value) *jsontree.Value {
	tokens := seq.Keep(s.issued, func(found *secret) bool { return found.marker != "" })
	if tokens == nil || result.Get(tokensMember) != nil {
		return result
	}
	return result.With(tokensMember, jsontree.NewArray(seq.Map(tokens, func(found *secret) *jsontree.Value {
		token := object(str("marker", found.marker), str("made_up", s.madeUpToken(found)),
			num("issued_by", found.issue.ordinal),
			member("sent_by", jsontree.NewArray(seq.Map(found.issue.carriers, jsontree.NewInt)...)))
		if found.issue.inCookie {
			return token.With("cookie", jsontree.NewString(found.name))
		}
		return token
	})...))
}

// madeUpToken draws from the marker alone. A JWT keeps its harmless claims, and does not expire this century.
func (s *secrets) madeUpToken(found *secret) string {
	source := rand.NewChaCha8(sha256.Sum256([]byte(found.marker)))
	parts := strings.Split(makeUp(&lookalike{value: found.value}, source), ".")
	if len(parts) != 3 || !strings.HasPrefix(parts[0], "eyJ") {
		return strings.Join(parts, ".")
	}
	// The expiry comes first, so that the claims are not even spelled as they were.
	claims := object(num("exp", int64(4102444800)))
	payload, _ := decodeBase64(strings.Split(found.value+".", ".")[1]) // what does not decode has no claims
	for name, value := range s.harmless("", BodyJSON(payload), source).With("exp", nil).Members() {
		claims = claims.With(name, value)
	}
	parts[1] = base64.RawURLEncoding.EncodeToString(claims.Append(nil))
	return strings.Join(parts, ".")
}

var sessionClaims = seq.Words("jti sid nonce")

// harmless returns claims with made-up text in place of any that could be a secret. Random text stays only if the
// recording uses it as an id.
func (s *secrets) harmless(name string, claim *jsontree.Value, source *rand.ChaCha8) *jsontree.Value {
	if text := claim.Text(); claim.Kind() == jsontree.String && text != "" {
		known := s.byValue[text] != nil && s.confirmed(s.byValue[text]) || s.alike[text] != nil
		if known || sessionClaims[name] || s.holdsSecrets(name) || looksRandom(text) && !s.ordinary[text] {
			return jsontree.NewString(makeUp(&lookalike{value: text, secrecy: s.secrecy(name)}, source))
		}
	}
	return jsontree.MapItems(claim, func(i int, item *jsontree.Value) *jsontree.Value {
		if claim.Kind() == jsontree.Object {
			return s.harmless(claim.Names()[i], item, source)
		}
		return s.harmless(name, item, source)
	})
}

// attachTokens gives each record the tokens that it issued, and the one that it carried.
func attachTokens(records []Record, listed *jsontree.Value) {
	if listed == nil {
		return
	}
	byOrdinal := map[string]*Record{}
	for i := range records {
		byOrdinal[jsontree.NewInt(records[i].Ordinal).Text()] = &records[i]
	}
	for _, item := range listed.Items() {
		token := Token{item.Get("marker").Text(), item.Get("made_up").Text(), item.Get("cookie").Text()}
		if r := byOrdinal[item.Get("issued_by").Text()]; r != nil {
			r.Issued = append(slices.Clip(r.Issued), token)
		}
		for _, ordinal := range item.Get("sent_by").Items() {
			if r := byOrdinal[ordinal.Text()]; r != nil {
				r.Bearer = token.Marker
			}
		}
	}
}

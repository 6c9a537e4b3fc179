package wire

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// signIn answers the calls that trade a password or a token for access, with made-up tokens. Any password is taken,
// since the recording holds none. It also says, in userHeader, which recorded user sent a request.
type signIn struct {
	Grants []grant `json:"grants"`
}

// grant is one recorded sign-in or renewal.
type grant struct {
	Route   string   `json:"route"`
	User    string   `json:"user,omitempty"`
	Tokens  []string `json:"tokens,omitempty"`
	Cookies []string `json:"cookies,omitempty"` // as name=value
	Answer  *canned  `json:"answer"`
}

const userHeader = "Rea-User"

var (
	signInWords = words.NewSet(
		"login signin logon auth authenticate authentication oauth oauth2 token session refresh jwt")
	userNames = words.NewSet("username user login email identity identifier name user_name account")
	marker    = regexp.MustCompile(`\[REDACTED(:[\w.:-]+)?\]`)
	mutation  = regexp.MustCompile(`^\s*mutation[^{]*\{\s*(\w+)`)
)

// signInRoute names the operation that a request is for.
func signInRoute(r record) string {
	body := r.Request.JSON
	field := seq.Last(mutation.FindStringSubmatch(body.Get("query").Text()))
	return strings.TrimSpace(strings.TrimSuffix(r.Path, "/") + " " + cmp.Or(field, body.Get("method").Text(),
		body.Get("grant_type").Text(), queryOf(r).Get("grant_type")))
}

// nameIn returns the name that a request gives beside a password, if it gives a password.
func nameIn(r record) (name string, password bool) {
	r.Request.JSON.Walk(func(_ string, v *value) {
		if seq.Some(v.Names(), func(member string) bool { return strings.HasPrefix(words.Fold(member), "pass") }) {
			name, password = v.Get(seq.First(v.Names(), userNames.Has)).Text(), true
		}
	})
	return name, password
}

func signsIn(r record) bool {
	if r.Method != http.MethodPost || !succeeded(r) || !r.Response.Recorded {
		return false
	} else if _, password := nameIn(r); !password && r.Issued == nil && !renews(r) {
		return false
	}
	// Under its own id, a user's tokens are rows like any other.
	route := signInRoute(r)
	return signInWords.In(route[strings.LastIndexByte(route, '/')+1:]) &&
		collectionOf(r.Path) == strings.TrimSuffix(r.Path, "/")
}

// renews reports whether a call answers with the very token that it carried, as a renewal within the same second may.
func renews(r record) bool {
	return r.Bearer != "" && bytes.Contains(r.Response.Bytes, []byte(r.Bearer))
}

// withUsers gives each record the name of who sent it: the one whose token it carried, or else the last to sign in.
func withUsers(records []record) []record {
	holders, last := map[string]string{}, ""
	key := func(r *record, marker string) string { return fmt.Sprint(r.Recording, marker) }
	return each(records, func(r *record) {
		user := cmp.Or(holders[key(r, r.Bearer)], last)
		if signsIn(*r) {
			name, _ := nameIn(*r)
			user = cmp.Or(name, user)
			last = user
			for _, token := range r.Issued {
				holders[key(r, token.Marker)] = user
			}
		}
		setHeader(&r.Request, userHeader, user)
	})
}

// WithUsers returns records as they were sent, but for a header that says who sent each, which a request may also give.
func (p *Protocols) WithUsers(records []record) []record {
	if p == nil || p.SignIn == nil {
		return records
	}
	return withUsers(records)
}

func (in *signIn) find(from recording) bool {
	var issued []capture.Token
	for _, r := range seq.Keep(withUsers(from.records), signsIn) {
		if issued = append(issued, r.Issued...); r.Issued == nil && renews(r) {
			r.Issued = seq.Head(seq.Keep(issued, func(token capture.Token) bool { return token.Marker == r.Bearer }), 1)
		}
		g := grant{Route: signInRoute(r), User: r.Request.Header(userHeader), Answer: can(r)}
		if seq.Some(in.Grants, func(earlier grant) bool { return earlier.Route == g.Route && earlier.User == g.User }) {
			continue
		}
		for _, token := range r.Issued {
			g.Tokens, g.Answer.Body = append(g.Tokens, token.MadeUp), strings.ReplaceAll(g.Answer.Body, token.Marker,
				token.MadeUp)
			if token.Cookie != "" {
				g.Cookies = append(g.Cookies, token.Cookie+"="+token.MadeUp)
			}
		}
		g.Answer.Body = marker.ReplaceAllString(g.Answer.Body, "made-up-credential")
		in.Grants = append(in.Grants, g)
	}
	return in.Grants != nil
}

func (in *signIn) unfold(records []record) []record { return withUsers(records) }

// bearer returns the user whose made-up token a request carries, or "".
func (in *signIn) bearer(r record) string {
	sent := strings.Join(append(seq.Map(in.varies(), r.Request.Header), r.Query), "\n")
	if in.answers(r) {
		sent += string(r.Request.Bytes)
	}
	return seq.First(in.Grants, func(g grant) bool {
		return seq.Some(g.Tokens, func(token string) bool { return strings.Contains(sent, token) })
	}).User
}

func (in *signIn) answers(r record) bool {
	return r.Method == http.MethodPost && seq.Some(in.Grants, func(g grant) bool {
		return strings.HasPrefix(g.Route, strings.TrimSuffix(r.Path, "/")) && g.Route == signInRoute(r)
	})
}

func (in *signIn) serve(s Session, r record, next handler) Answer {
	user := in.bearer(r)
	if !in.answers(r) {
		setHeader(&r.Request, userHeader, cmp.Or(user, r.Request.Header(userHeader)))
		return next(s, r)
	}
	name, _ := nameIn(r)
	user = cmp.Or(name, user)
	grants := seq.Keep(in.Grants, func(g grant) bool { return g.Route == signInRoute(r) })
	g := seq.Prefer(grants, func(g grant) bool { return g.User == user })
	if users := seq.Unique(seq.Map(in.Grants, func(g grant) string { return g.User })); g.User != user && user != "" &&
		len(seq.Drop(users, isBlank)) > 1 {
		return refuse(fmt.Sprintf("The recording does not show this call for that user. Its users are %q.", users))
	}
	a := g.Answer.or("")
	if id := r.Request.JSON.Get("id"); isJSONRPC(r.Request.JSON) && a.JSON.Kind() == jsontree.Object {
		setJSON(&a.Message, a.JSON.With("id", id))
	}
	for _, cookie := range g.Cookies {
		a.Headers = append(a.Headers, capture.Header{Name: "Set-Cookie", Value: cookie + "; Path=/"})
	}
	return a
}

func isBlank(text string) bool { return text == "" }

func (in *signIn) varies() []string {
	return []string{"Authorization", "Cookie", "X-Auth-Token", "X-Access-Token", "X-Session-Token", userHeader}
}

// SignsIn reports whether a plain record is of a call that the codecs answer with made-up tokens.
func (p *Protocols) SignsIn(r record) bool {
	return p != nil && p.SignIn != nil && succeeded(r) && p.SignIn.answers(r)
}

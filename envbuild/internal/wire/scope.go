package wire

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// scope makes an argument of a request header that changes what a call sees, such as a tenant, a language or the user.
type scope struct {
	Header string `json:"header,omitempty"`
	// Apart lists the collections in which each value has rows of its own. A plain path there starts with the header's
	// name and value, and a row has the value as a member.
	Apart []string `json:"apart,omitempty"`
	// Varying lists those in which the same rows look different. A plain read there has the value in its query.
	Varying []string `json:"varying,omitempty"`
	// Fixed holds the headers that are named like a tenant and had only one value. Another is refused.
	Fixed map[string]string `json:"fixed,omitempty"`
}

var (
	tenantWords = words.NewSet("tenant org organization organisation workspace realm company namespace")
	// transferHeader matches the headers that are about the message or the client, and never about the data.
	transferHeader = regexp.MustCompile(
		`(?i)^(:|sec-|if-|content-|cache-|x-forwarded|x-b3-|trace|baggage|sentry|accept(-encoding|-charset)?$|` +
			`(host|origin|referer|cookie|authorization|connection|priority|pragma|range|prefer|user-agent|dnt|te|` +
			`x-requested-with)$)`)
)

// name returns what the header is called as an argument.
func (c *scope) name() string {
	return strings.Join(seq.Drop(words.Split(c.Header), func(word string) bool { return word == "x" || word == "rea" }),
		"_")
}

// ScopeSegment returns the first segment of the plain paths whose second is a header's value, or "".
func (p *Protocols) ScopeSegment() string {
	if p == nil || p.Scope == nil || p.Scope.Apart == nil {
		return ""
	}
	return p.Scope.name()
}

func idsIn(v *value) (ids []string) {
	var visit func(v *value)
	visit = func(v *value) {
		if id := v.Get(seq.First(v.Names(), idNames.Has)); id.IsScalar() {
			ids = append(ids, id.Text())
			return
		}
		for _, item := range v.Items() {
			visit(item)
		}
	}
	visit(v)
	return ids
}

// weigh sorts collections by how two reads compare that differ only in the header, with no write between them.
func (c *scope) weigh(records []record) (same []string) {
	earlier := map[string][]record{}
	for i, r := range records {
		sent, collection := r.Request.Header(c.Header), collectionOf(r.Path)
		// Between two recordings anything may have changed, the browser's language along with the data.
		if !isRead(r) && succeeded(r) && !signsIn(r) || i > 0 && r.Recording != records[i-1].Recording {
			clear(earlier)
		}
		if !isRead(r) || sent == "" || !r.Response.Recorded || r.Status == http.StatusUnauthorized {
			continue
		}
		const mostCompared = 8
		for _, other := range seq.Head(earlier[r.Path+r.Query], mostCompared) {
			mine, theirs := idsIn(r.Response.JSON), idsIn(other.Response.JSON)
			switch {
			case other.Request.Header(c.Header) == sent, !succeeded(r) && !succeeded(other),
				mine == nil && theirs == nil && r.Response.JSON.Len() == 0:
			case jsontree.Equal(r.Response.JSON, other.Response.JSON):
				same = append(same, collection)
			case len(mine)+len(theirs) > 0 &&
				!seq.Some(mine, func(id string) bool { return slices.Contains(theirs, id) }):
				c.Apart = append(c.Apart, collection)
			default:
				c.Varying = append(c.Varying, collection)
			}
		}
		earlier[r.Path+r.Query] = append(earlier[r.Path+r.Query], r)
	}
	c.Apart = seq.Unique(seq.Drop(c.Apart, func(collection string) bool {
		return slices.Contains(c.Varying, collection)
	}))
	c.Varying = seq.Unique(c.Varying)
	return same
}

func (c *scope) find(from recording) bool {
	calls := seq.Keep(from.records, func(r record) bool { return r.Response.JSON != nil || !isRead(r) })
	var names []string
	values := map[string][]string{}
	for _, r := range calls {
		for _, h := range r.Request.Headers {
			name := http.CanonicalHeaderKey(h.Name)
			if values[name] == nil && !transferHeader.MatchString(name) {
				names = append(names, name)
			}
			values[name] = append(values[name], h.Value)
		}
	}
	fixed := map[string]string{}
	for _, name := range names {
		const leastUses = 3 // of each value, on average
		distinct := seq.Unique(values[name])
		switch {
		case seq.Some(distinct, func(v string) bool { return v == "" || marker.MatchString(v) }):
		case len(distinct) == 1 && tenantWords.In(name):
			fixed[name] = distinct[0]
		case len(distinct) > 1 && len(distinct)*leastUses <= len(values[name]) && c.Apart == nil:
			tried := scope{Header: name}
			if same := tried.weigh(calls); tried.Apart != nil || tried.Varying != nil && c.Header == "" {
				*c = tried
				c.takeUnproven(calls, same)
			}
		}
	}
	c.Fixed = fixed
	return c.Header != "" || len(fixed) > 0
}

// takeUnproven takes a tenant to have its own rows wherever its header is always sent and nothing shows otherwise.
// Users of one application mostly share their data, so for them it takes proof.
func (c *scope) takeUnproven(calls []record, same []string) {
	for _, all := range seq.GroupBy(calls, func(r record) string { return collectionOf(r.Path) }) {
		if collection := collectionOf(all[0].Path); c.Header != userHeader && c.Apart != nil &&
			!under(collection, slices.Concat(same, c.Apart, c.Varying)) &&
			seq.Every(all, func(r record) bool { return r.Request.Header(c.Header) != "" && !signsIn(r) }) {
			c.Apart = append(c.Apart, collection)
		}
	}
}

func (c *scope) apply(r *record) {
	switch sent := r.Request.Header(c.Header); {
	case sent == "":
	case under(r.Path, c.Apart):
		r.Path = "/" + c.name() + "/" + url.PathEscape(sent) + r.Path
	case under(r.Path, c.Varying) && isRead(*r):
		setQuery(r, c.name(), sent)
	}
}

// owned gives the outermost objects with an id a member that says whose they are.
func (c *scope) owned(v *value, owner string) *value {
	if seq.Some(v.Names(), idNames.Has) {
		return v.With("_"+c.name(), jsontree.NewString(owner))
	}
	return jsontree.MapItems(v, func(_ int, item *value) *value { return c.owned(item, owner) })
}

func (c *scope) unfold(records []record) []record {
	return each(records, func(r *record) {
		if owner := r.Request.Header(c.Header); owner != "" && under(r.Path, c.Apart) && succeeded(*r) &&
			r.Response.JSON != nil {
			setJSON(&r.Response, c.owned(r.Response.JSON, owner))
		}
		c.apply(r)
	})
}

func (c *scope) dress(a *Answer) {
	if c.Apart == nil || a.JSON == nil {
		return
	}
	setJSON(&a.Message, mapDeep(a.JSON, func(v *value) *value {
		if v.Get("_"+c.name()) != nil {
			return v.With("_"+c.name(), nil)
		}
		return v
	}))
}

func (c *scope) serve(s Session, r record, next handler) Answer {
	for name, recorded := range c.Fixed {
		if sent := r.Request.Header(name); cmp.Or(sent, recorded) != recorded {
			return refuse(fmt.Sprintf("The recording shows only what %s: %.80s sees.", name, recorded))
		}
	}
	if r.Request.Header(c.Header) == "" && under(r.Path, c.Apart) {
		if c.Header == userHeader {
			return refuse(
				"Each recorded user has data of their own here. Sign in as one, and send the token that you get.")
		}
		return refuse("The answer depends on the header " + c.Header + ", which the request lacks.")
	}
	c.apply(&r)
	return dressed(c, next(s, r))
}

func (c *scope) varies() []string {
	names := []string{c.Header}
	for name := range c.Fixed {
		names = append(names, name)
	}
	return names
}

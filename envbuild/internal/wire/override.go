package wire

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/seq"
)

// override is a POST that names its real method in a header, or as _method in its query or body.
type override struct {
	Headers []string `json:"headers,omitempty"`
	Member  bool     `json:"member,omitempty"`
}

const methodMember = "_method"

var overrideHeader = regexp.MustCompile(`(?i)^(x-)?(http-)?method(-override)?$`)

func (o *override) find(from recording) bool {
	for _, r := range from.records {
		if r.Method != http.MethodPost || r.Status >= http.StatusBadRequest {
			continue
		}
		for _, h := range r.Request.Headers {
			if overrideHeader.MatchString(h.Name) {
				o.Headers = seq.Unique(append(o.Headers, http.CanonicalHeaderKey(h.Name)))
			}
		}
		o.Member = o.Member || r.Request.JSON.Get(methodMember) != nil || queryOf(r).Has(methodMember)
	}
	return o.Headers != nil || o.Member
}

func (o *override) apply(r *record) {
	if r.Method != http.MethodPost {
		return
	}
	method := cmp.Or(seq.Map(o.Headers, r.Request.Header)...)
	if o.Member {
		method = cmp.Or(method, queryOf(*r).Get(methodMember), r.Request.JSON.Get(methodMember).Text())
	}
	if method = strings.ToUpper(method); !slices.Contains([]string{http.MethodGet, http.MethodPut, http.MethodPatch,
		http.MethodDelete, "MERGE"}, method) {
		return
	}
	r.Method = method
	setQuery(r, methodMember, "")
	if body := r.Request.JSON; body.Get(methodMember) != nil && body.Len() == 1 {
		setPlainBody(r, nil)
	} else if body.Get(methodMember) != nil {
		r.Request.JSON = body.With(methodMember, nil)
	}
}

func (o *override) unfold(records []record) []record { return each(records, o.apply) }

func (o *override) serve(s Session, r record, next handler) Answer {
	o.apply(&r)
	return next(s, r)
}

func (o *override) varies() []string { return o.Headers }

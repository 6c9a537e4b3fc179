package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// etags is conditional requests (RFC 9110), for an application whose client was recorded sending If-Match.
type etags struct {
	Methods []string `json:"methods"` // whose answers have a tag
	Weak    bool     `json:"weak,omitempty"`
	// Member points at the value in a body that its tag is. Without one, a tag is a digest of the body, or what
	// Recorded has for that.
	Member   string            `json:"member,omitempty"`
	Recorded map[string]string `json:"recorded,omitempty"`
	Stale    *canned           `json:"stale,omitempty"`
	// Required holds, by method, the answer to a write without If-Match.
	Required map[string]*canned `json:"required,omitempty"`
}

func bare(tag string) string {
	return strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)
}

func digest(m *capture.Message) string {
	body := m.Bytes
	if m.JSON != nil {
		body = m.JSON.Canonical()
	}
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:8])
}

func failsPrecondition(r record) bool {
	return r.Status == http.StatusPreconditionRequired ||
		r.Status == http.StatusPreconditionFailed &&
			r.Request.Header("If-Match")+r.Request.Header("If-None-Match") != ""
}

func (e *etags) find(from recording) bool {
	tagged := seq.Keep(from.records, func(r record) bool { return succeeded(r) && r.Response.Header("ETag") != "" })
	if tagged == nil ||
		!seq.Some(from.records, func(r record) bool { return !isRead(r) && r.Request.Header("If-Match") != "" }) {
		return false
	}
	e.Recorded, e.Required = map[string]string{}, map[string]*canned{}
	e.Weak = strings.HasPrefix(tagged[0].Response.Header("ETag"), "W/")
	shown := map[string]int{}
	for _, r := range tagged {
		tag := bare(r.Response.Header("ETag"))
		e.Methods, e.Recorded[digest(&r.Response)] = seq.Unique(append(e.Methods, r.Method)), tag
		r.Response.JSON.Walk(func(pointer string, v *value) {
			if v.IsScalar() && bare(v.Text()) == tag {
				if shown[pointer]++; shown[pointer] > max(shown[e.Member], len(tagged)/2) {
					e.Member = pointer
				}
			}
		})
	}
	for _, r := range seq.Keep(from.records, failsPrecondition) {
		if r.Status == http.StatusPreconditionRequired {
			e.Required[r.Method] = can(r)
		} else {
			e.Stale = can(r)
		}
	}
	return true
}

func (e *etags) unfold(records []record) []record { return seq.Drop(records, failsPrecondition) }

func (e *etags) tagOf(a Answer) string {
	if member := a.JSON.At(e.Member); e.Member != "" && member.IsScalar() {
		return bare(member.Text())
	}
	return cmp.Or(e.Recorded[digest(&a.Message)], digest(&a.Message))
}

func (e *etags) matches(header string, current Answer) bool {
	return current.ok() &&
		(header == "*" || slices.Contains(seq.Map(strings.Split(header, ","), bare), e.tagOf(current)))
}

func (e *etags) serve(s Session, r record, next handler) Answer {
	ifMatch, ifNoneMatch := r.Request.Header("If-Match"), r.Request.Header("If-None-Match")
	if !isRead(r) && ifMatch+ifNoneMatch != "" {
		current := next(s.At(s.Data()), readOf(r, r.Path))
		if current.Refused != "" && r.Method == http.MethodPost { // an action has the tag of the row that it is on
			current = next(s.At(s.Data()), readOf(r, path.Dir(r.Path)))
		}
		switch {
		case current.Refused != "" || current.Replayed:
			return refuse("The copy does not know the current ETag of that address.")
		case current.ok() && ifMatch != "" && !e.matches(ifMatch, current), e.matches(ifNoneMatch, current):
			return e.Stale.or("The request's condition on the ETag does not hold")
		}
	} else if required := e.Required[r.Method]; required != nil {
		return required.or("")
	}
	a := next(s, r)
	if !a.ok() || !slices.Contains(e.Methods, r.Method) && r.Method != http.MethodHead ||
		r.Method == http.MethodDelete {
		return a
	}
	current := a
	if !isRead(r) {
		if read := next(s.At(s.Data()), readOf(r, addressOf(r, a))); read.ok() {
			current = read
		}
	}
	tag := `"` + e.tagOf(current) + `"`
	if e.Weak {
		tag = "W/" + tag
	}
	if setHeader(&a.Message, "ETag", tag); isRead(r) && e.matches(ifNoneMatch, a) {
		a.Status = http.StatusNotModified
		setText(&a.Message, nil)
	}
	return a
}

// addressOf returns the path of the row that a write made or changed.
func addressOf(r record, a Answer) string {
	id := cmp.Or(a.JSON.Get("id"), a.JSON.Get("data", "id"))
	if location := pathOf(a.Header("Location")); location != "" || r.Method != http.MethodPost ||
		id.Kind() == jsontree.Null {
		return cmp.Or(location, r.Path)
	}
	return path.Join(r.Path, id.Text())
}

func (e *etags) varies() []string { return []string{"If-Match", "If-None-Match"} }

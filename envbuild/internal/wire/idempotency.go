package wire

import (
	"bytes"
	"crypto/sha256"
	"net/http"
	"regexp"
	"strings"

	"github.com/rea-env/rea/internal/seq"
)

// idempotency is a header whose value, sent again with the same write, gets the first answer again and changes nothing.
type idempotency struct {
	Header string `json:"header"`
	// Reused is the answer to a known key with another request. Ignores means that is the first answer too.
	Reused  *canned `json:"reused,omitempty"`
	Ignores bool    `json:"ignores,omitempty"`
}

var keyHeader = regexp.MustCompile(`(?i)idempoten|(request|operation|dedup\w*|client|repeatability)-(id|key|token)$`)

func fingerprint(r record) [sha256.Size]byte {
	body := r.Request.Bytes
	if r.Request.JSON != nil {
		body = r.Request.JSON.Canonical()
	}
	return sha256.Sum256(append([]byte(r.Method+" "+r.Path+r.Query+"\n"), body...))
}

// repeats calls again for each write whose key an earlier one, which succeeded, had.
func repeats(records []record, header string, again func(first, repeat record)) {
	firsts := map[string]record{}
	for _, r := range records {
		key := r.Request.Header(header)
		if first, seen := firsts[key]; isRead(r) || key == "" {
			continue
		} else if seen && first.Recording == r.Recording {
			again(first, r)
		} else if succeeded(r) {
			firsts[key] = r
		}
	}
}

func (k *idempotency) find(from recording) bool {
	var names []string
	for _, r := range seq.Drop(from.records, isRead) {
		for _, h := range r.Request.Headers {
			names = append(names, http.CanonicalHeaderKey(h.Name))
		}
	}
	for _, name := range seq.Keep(seq.Unique(names), keyHeader.MatchString) {
		*k = idempotency{Header: name}
		holds, broken := strings.Contains(name, "Idempoten"), false
		repeats(from.records, name, func(first, repeat record) {
			switch same := bytes.Equal(first.Response.Bytes, repeat.Response.Bytes); {
			case same && len(first.Response.Bytes) > 0:
				holds = holds || first.Method == http.MethodPost
				k.Ignores = k.Ignores || fingerprint(first) != fingerprint(repeat)
			case repeat.Status >= http.StatusBadRequest:
				k.Reused = can(repeat)
			default:
				broken = broken || !same
			}
		})
		if holds && !broken {
			return true
		}
	}
	return false
}

func (k *idempotency) unfold(records []record) []record {
	repeated := map[int]bool{}
	repeats(records, k.Header, func(_, repeat record) { repeated[repeat.Ordinal] = true })
	return seq.Drop(records, func(r record) bool { return repeated[r.Ordinal] })
}

type firstTime struct {
	request [sha256.Size]byte
	answer  Answer
}

func (k *idempotency) serve(s Session, r record, next handler) Answer {
	key := r.Request.Header(k.Header)
	if key == "" || isRead(r) {
		return next(s, r)
	}
	switch first, seen := s.Recall("key " + key).(firstTime); {
	case seen && (k.Ignores || first.request == fingerprint(r)):
		return first.answer
	case seen:
		return k.Reused.or("The " + k.Header + " was used for another request")
	}
	a := next(s, r)
	if a.ok() {
		s.Remember("key "+key, firstTime{fingerprint(r), a}, 2*len(a.Bytes))
	}
	return a
}

func (k *idempotency) varies() []string { return []string{k.Header} }

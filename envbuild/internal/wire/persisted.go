package wire

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/http"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// persisted is GraphQL's automatic persisted queries: a document travels as its hash,
// and with its text if that is unknown.
type persisted struct {
	// Documents holds what the application knew by the end of the recording. A text is empty if it was never sent.
	Documents map[string]string `json:"documents"`
	Unknown   *canned           `json:"unknown,omitempty"`
}

func persistedQuery(r record) (hash, document string) {
	extensions, document := r.Request.JSON.Get("extensions"), r.Request.JSON.Get("query").Text()
	if isRead(r) && r.Query != "" {
		query := queryOf(r)
		extensions, document = capture.BodyJSON([]byte(query.Get("extensions"))), query.Get("query")
	}
	return extensions.Get("persistedQuery", "sha256Hash").Text(), document
}

func asksForText(r record) bool {
	return r.Response.JSON.Get("errors") != nil &&
		(bytes.Contains(r.Response.Bytes, []byte("PersistedQueryNotFound")) ||
			bytes.Contains(r.Response.Bytes, []byte("PERSISTED_QUERY_NOT_FOUND")))
}

func (p *persisted) find(from recording) bool {
	p.Documents = map[string]string{}
	for _, r := range from.records {
		if hash, document := persistedQuery(r); hash != "" && asksForText(r) {
			p.Unknown = can(r)
		} else if hash != "" && r.Status == http.StatusOK {
			p.Documents[hash] = cmp.Or(p.Documents[hash], document)
		}
	}
	return len(p.Documents) > 0
}

func withDocument(r *record, document string) {
	if isRead(*r) {
		setQuery(r, "query", document)
	} else if document != "" {
		setJSON(&r.Request, r.Request.JSON.With("query", jsontree.NewString(document)))
	}
}

func (p *persisted) unfold(records []record) []record {
	sent := map[string]string{}
	return each(seq.Drop(records, asksForText), func(r *record) {
		if hash, document := persistedQuery(*r); document != "" {
			sent[hash] = document
		} else if hash != "" {
			withDocument(r, cmp.Or(p.Documents[hash], sent[hash]))
		}
	})
}

func (p *persisted) serve(s Session, r record, next handler) Answer {
	hash, document := persistedQuery(r)
	known, recorded := p.Documents[hash]
	switch remembered, _ := s.Recall("document " + hash).(string); {
	case hash == "":
	case document == "" && !recorded && remembered == "":
		return p.Unknown.or("The hash is of no known document")
	case document == "":
		withDocument(&r, cmp.Or(known, remembered))
	case !recorded && remembered == "":
		if sum := sha256.Sum256([]byte(document)); hex.EncodeToString(sum[:]) != hash {
			return refuse("The hash is not the SHA-256 of the document.")
		}
		s.Remember("document "+hash, document, len(document))
	}
	return next(s, r)
}

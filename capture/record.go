// Package capture turns recordings into Evidence, and Evidence into the records that everything else reads.
package capture

import (
	"strings"
	"time"

	"github.com/rea-env/rea/internal/jsontree"
)

// Record is one HTTP exchange, the same whether a HAR file or a browser scenario recorded it.
type Record struct {
	Ordinal   int
	Recording int    // which of several combined recordings it is from, counting from 0
	Method    string // upper case
	Origin    string // scheme://host[:port]
	Path      string // as sent, still percent-encoded
	Query     string // as sent, with its "?"; empty when there was none
	Status    int    // 0 when unknown
	Started   time.Time
	Elapsed   time.Duration
	Request   Message
	Response  Message
	StandIns  []string // the values that its recording holds in place of stored secrets
	Issued    []Token  // what its response handed out, if it signed in
	Bearer    string   // the marker of the issued token that its request carried, if that is known
	Scripted  bool     // rea chose the request, and the application's interface may never send it
	// Description is what the application's own documentation says of the route, if the explorer read that.
	Description string
}

// Message is the headers and body of a request or a response.
type Message struct {
	Headers     []Header
	ContentType string
	Recorded    bool            // false when there was a body and the capture lacks it, or part of it
	Bytes       []byte          // decoded and decompressed, with Prefix
	Prefix      string          // a guard such as ")]}'\n" that stands before the JSON
	JSON        *jsontree.Value // the body if it is JSON, whatever its label; a form as an object
}

// Header is one header line.
type Header struct{ Name, Value string }

// Header returns the first value of a header, whatever its case.
func (m *Message) Header(name string) string {
	for _, h := range m.Headers {
		if strings.EqualFold(h.Name, name) {
			return h.Value
		}
	}
	return ""
}

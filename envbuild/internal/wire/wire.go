// Package wire knows the protocols that APIs are spoken in, so that nothing after it has to.
//
// A codec turns recorded exchanges into plain ones: one call to an exchange, JSON in and out, and every value that
// matters in the path, the query or the body. When serving, it does the same to a request, and spells the answer as the
// application would. What it needs for that is found once, from the recording, and stored in the manifest.
package wire

import (
	"slices"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/seq"
)

type record = capture.Record

// Protocols holds the codecs that an application needs. Nil needs none.
type Protocols struct {
	Hosts       *hosts       `json:"hosts,omitempty"`
	ArrayBatch  *arrayBatch  `json:"array_batch,omitempty"`
	TRPCBatch   *trpcBatch   `json:"trpc_batch,omitempty"`
	RESTBatch   *restBatch   `json:"rest_batch,omitempty"`
	Override    *override    `json:"method_override,omitempty"`
	Busters     *busters     `json:"cache_busters,omitempty"`
	SignIn      *signIn      `json:"sign_in,omitempty"`
	Persisted   *persisted   `json:"persisted_queries,omitempty"`
	Idempotency *idempotency `json:"idempotency,omitempty"`
	ETags       *etags       `json:"etags,omitempty"`
	Lines       *lines       `json:"ndjson,omitempty"`
	Events      *events      `json:"event_streams,omitempty"`
	XML         *xmlBodies   `json:"xml,omitempty"`
	Forms       *forms       `json:"forms,omitempty"`
	OData       *odata       `json:"odata,omitempty"`
	JSONAPI     *jsonAPI     `json:"json_api,omitempty"`
	SelfLinks   *selfLinks   `json:"self_links,omitempty"`
	JSONPatch   *jsonPatch   `json:"json_patch,omitempty"`
	Masks       *masks       `json:"update_masks,omitempty"`
	Jobs        *jobs        `json:"jobs,omitempty"`
	Scope       *scope       `json:"scope,omitempty"`
}

// layers lists the codecs from the client's side to the model's. Each sees what those before it have made plain.
func (p *Protocols) layers() []layer {
	return []layer{
		at(&p.Hosts), at(&p.ArrayBatch), at(&p.TRPCBatch), at(&p.RESTBatch), at(&p.Override), at(&p.Busters),
		at(&p.SignIn),
		at(&p.Persisted), at(&p.Idempotency), at(&p.ETags), at(&p.Lines), at(&p.Events), at(&p.XML), at(&p.Forms),
		at(&p.OData),
		at(&p.JSONAPI), at(&p.SelfLinks), at(&p.JSONPatch), at(&p.Masks), at(&p.Jobs), at(&p.Scope),
	}
}

type codec interface {
	// find fills in the codec from a recording, and reports whether the application needs it.
	find(recording) bool
	// unfold returns the plain form of some records. It leaves out those that only the codec has to answer.
	unfold([]record) []record
	serve(s Session, r record, next handler) Answer
}

// dresser is a codec that changes how a plain answer's body is spelled.
type dresser interface{ dress(*Answer) }

// varier is a codec whose answers depend on some request headers.
type varier interface{ varies() []string }

type handler func(Session, record) Answer

// recording is the records of the application's origin, and those of other origins that may be its too.
type recording struct {
	origin          string
	records, others []record
}

// layer is one codec's place in Protocols.
type layer struct {
	held codec // nil if the place is empty
	find func(recording) codec
}

func at[T any, C interface {
	*T
	codec
}](place *C) (l layer) {
	if *place != nil {
		l.held = *place
	}
	l.find = func(from recording) codec {
		if found := C(new(T)); found.find(from) {
			*place = found
			return found
		}
		return nil
	}
	return l
}

func (p *Protocols) codecs() (held []codec) {
	if p == nil {
		return nil
	}
	for _, l := range p.layers() {
		if l.held != nil {
			held = append(held, l.held)
		}
	}
	return held
}

// Find returns the protocols that the records of an origin show, or nil. Others are the origins that it may take in.
func Find(records []record, origin string, others []string) *Protocols {
	p := &Protocols{}
	records = seq.Keep(records, func(r record) bool { return r.Origin == origin || slices.Contains(others, r.Origin) })
	own := func(r record) bool { return r.Origin == origin }
	from := recording{origin, seq.Keep(records, own), seq.Drop(records, own)}
	for _, l := range p.layers() {
		if found := l.find(from); found != nil {
			records = found.unfold(records)
			from.records = seq.Keep(records, own)
		}
	}
	if p.codecs() == nil {
		return nil
	}
	return p
}

// Unfold returns records in their plain form, and changes none of them.
func (p *Protocols) Unfold(records []record) []record {
	for _, c := range p.codecs() {
		records = c.unfold(records)
	}
	return records
}

// Session is the state that one request is answered in. What it does counts only if the whole request is answered.
type Session interface {
	// Do answers a plain request from the model.
	Do(record) Answer
	// Remember keeps a value with the state, and Recall returns it, or nil. The oldest are forgotten first.
	Remember(key string, value any, size int)
	Recall(key string) any
	// Data names the data as it is now. At returns a session on such data, whose changes are dropped.
	Data() any
	At(data any) Session
}

// Server answers requests in an application's protocols.
type Server struct {
	handle   handler
	dressers []dresser
	// Varies lists the request headers that an answer may depend on.
	Varies []string
}

// Server returns the codecs, ready to use. Any number of goroutines may share it.
func (p *Protocols) Server() *Server {
	server := &Server{handle: Session.Do}
	for _, c := range slices.Backward(p.codecs()) {
		next := server.handle
		server.handle = func(s Session, r record) Answer { return c.serve(s, r, next) }
		if d, is := c.(dresser); is {
			server.dressers = append(server.dressers, d)
		}
		if v, is := c.(varier); is {
			server.Varies = append(server.Varies, v.varies()...)
		}
	}
	return server
}

// Serve answers a request as a client of the application sent it.
func (w *Server) Serve(s Session, r record) Answer { return w.handle(s, r) }

// Dress spells the body of a plain call's answer as the application would.
func (w *Server) Dress(a *Answer) {
	for _, d := range w.dressers {
		d.dress(a)
	}
}

// Identifying returns those of a recorded request's headers that say who sends it and what it means, and not those that
// belong to that one request.
func (w *Server) Identifying(headers []capture.Header) []capture.Header {
	return seq.Keep(headers, func(h capture.Header) bool {
		return !keyHeader.MatchString(h.Name) && !transferHeader.MatchString(h.Name)
	})
}

// dressed serves for a codec that leaves requests as they are.
func dressed(d dresser, a Answer) Answer {
	if a.Refused == "" {
		d.dress(&a)
	}
	return a
}

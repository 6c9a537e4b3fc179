package serve

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/wire"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/seq"
)

const sourceHeader, reasonHeader, doubtHeader = "Rea-Source", "Rea-Reason", "Rea-Doubt"

// response is an answer of the application port.
type response struct {
	status int
	header []headerLine
	body   []byte

	// Room for the usual headers.
	lines  [6]headerLine
	values [4]string
}

type headerLine struct {
	name   string // canonical
	values []string
}

// serveApplication speaks the recorded application's own API.
// Credentials are not needed, and only say which user calls.
func (s *Server) serveApplication(w http.ResponseWriter, r *http.Request) {
	e, header := s.environment, w.Header()
	if e.options.AllowOrigins != nil && shareWith(e.options.AllowOrigins, w, r) ||
		e.options.Site != nil && s.serveBrowser(w, r) {
		return
	}
	in := newSpace()
	defer in.free()
	answer := e.respond(r, s.network.PublicAppURL, in)
	if answer.status == http.StatusNotImplemented {
		answer = e.withMethods(r, answer)
	}
	for _, line := range answer.header {
		header[line.name] = line.values
	}
	if e.options.AllowOrigins != nil {
		header.Set("Access-Control-Expose-Headers",
			strings.Join(seq.Map(answer.header, func(l headerLine) string { return l.name }), ", "))
	}
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body) // a client that has left needs no answer
}

// withMethods tells a request whose method the path does not have which ones it has. That is all that OPTIONS asks. For
// another method the refusal stands, since the application may have what the recording lacks.
func (e *Environment) withMethods(r *http.Request, refusal *response) *response {
	methods := e.replica.Manifest.Methods(r.URL.EscapedPath())
	if slices.Contains(methods, http.MethodGet) {
		methods = slices.Insert(methods, 1, http.MethodHead)
	}
	if len(methods) == 0 || slices.Contains(methods, r.Method) {
		return refusal
	}
	answer := refusal
	if r.Method == http.MethodOptions {
		answer = new(response).fill(http.StatusNoContent, interp.FromState, "", "", nil)
	}
	allow := strings.Join(seq.Unique(append(methods, http.MethodOptions)), ", ")
	answer.header = append(answer.header, headerLine{name: "Allow", values: []string{allow}})
	return answer
}

func (e *Environment) respond(r *http.Request, publicURL string, in *space) (answer *response) {
	ep := e.episodeOf(r)
	if ep == nil {
		return refusedResponse(http.StatusNotFound, "unknown-episode", episodeMissing(r))
	}
	body, err := readBody(r)
	if err != nil {
		return refusedResponse(unreadStatus(err), "body-unusable",
			fault.New(fault.ResourceConstraint, err.Error(), "Send a smaller, complete body."))
	}
	if why := bodyExcess(r.Header.Get("Content-Type"), body); why != "" {
		return e.responseOf(wire.Answer{Refused: callTooLarge}, new(replica.Refusal(callTooLarge, why)), "", in)
	}
	if failure := e.contain(func() {
		here := cmp.Or(publicURL, "http://"+r.Host)
		given, last := e.exchange(r.Context(), ep, e.requestOf(r, body, here), viaApplication, in)
		answer = e.responseOf(given, &last, here, in)
	}); failure != nil {
		return refusedResponse(http.StatusInternalServerError, "server-error", failure)
	}
	return answer
}

// requestOf returns a request as a recording would hold it. Its links to the copy become links to the application.
func (e *Environment) requestOf(r *http.Request, body []byte, here string) capture.Record {
	request := capture.Record{Method: r.Method, Path: r.URL.EscapedPath(), Query: r.URL.RawQuery}
	if len(body) > 0 {
		request.Request = capture.NewRequest(r.Header.Get("Content-Type"),
			wire.Relink(body, []string{here}, e.replica.Manifest.Origin))
	}
	for _, name := range e.wire.Varies {
		if value := r.Header.Get(name); value != "" {
			request.Request.Headers = append(request.Request.Headers, capture.Header{Name: name, Value: value})
		}
	}
	return request
}

// exchange answers a request through the codecs. The reply says where the answer came from, and what is in doubt.
func (e *Environment) exchange(ctx context.Context, ep *episode, request capture.Record, way via, in *space) (
	answer wire.Answer, reply replica.Reply) {
	if why := requestExcess(&request); why != "" {
		return wire.Answer{Refused: callTooLarge, Why: why}, replica.Refusal(callTooLarge, why)
	}
	e.transact(ctx, ep, way, request.Method == http.MethodGet || e.postsReads, func(s *session) bool {
		s.space = in
		answer = e.wire.Serve(s, request)
		reply = s.last
		reply.Status, reply.ContentType, reply.Doubts = answer.Status, answer.ContentType, s.doubts
		reply.Headers = seq.Map(answer.Headers, func(h capture.Header) interp.Header { return interp.Header(h) })
		switch {
		case answer.Refused != "":
			reply.Source, reply.Reason, reply.Message = interp.Refused, answer.Refused, answer.Why
		case answer.Replayed:
			reply.Source, reply.Reason = interp.FromRecording, cmp.Or(reply.Reason, "replay")
		default:
			reply.Source = interp.FromState
		}
		return answer.Refused == ""
	})
	return answer, reply
}

// responseOf points links here, so that a client that follows one does not take its credentials to
// the real application.
func (e *Environment) responseOf(given wire.Answer, reply *replica.Reply, here string, in *space) *response {
	if given.Refused != "" {
		status := http.StatusNotImplemented
		if given.Refused == callTooLarge {
			status = http.StatusRequestEntityTooLarge
		}
		return refusedResponse(status, reply.Reason, e.refusalError(reply)).naming(reply.Doubts)
	}
	body := in.spell(func(dst []byte) []byte { return wire.AppendRelinked(dst, given.Bytes, e.origins, here) })
	answer := in.response.fill(given.Status, reply.Source, reply.Reason, given.ContentType, body)
	for _, header := range given.Headers {
		name := http.CanonicalHeaderKey(header.Name)
		i := slices.IndexFunc(answer.header, func(line headerLine) bool { return line.name == name })
		if i < 0 {
			i, answer.header = len(answer.header), append(answer.header, headerLine{name: name})
		}
		answer.header[i].values = append(answer.header[i].values,
			string(wire.Relink([]byte(header.Value), e.origins, here)))
	}
	return answer.naming(reply.Doubts)
}

func (r *response) naming(doubts []interp.Doubt) *response {
	if len(doubts) > 0 {
		names := seq.Unique(seq.Map(doubts, func(d interp.Doubt) string { return d.Decision.String() }))
		r.header = append(r.header, headerLine{name: doubtHeader, values: []string{strings.Join(names, ", ")}})
	}
	return r
}

func (r *response) fill(status int, source interp.Source, reason, contentType string, body []byte) *response {
	r.status, r.body, r.values = status, body, [...]string{string(source), strconv.Itoa(len(body)), contentType, reason}
	r.header = append(r.lines[:0], headerLine{sourceHeader, r.values[0:1:1]},
		headerLine{"Content-Length", r.values[1:2:2]}, headerLine{"Content-Type", r.values[2:3:3]})
	if contentType == "" {
		r.header[2].values = nil // which stops net/http from guessing one
	}
	if source != interp.FromState {
		r.header = append(r.header, headerLine{reasonHeader, r.values[3:]})
	}
	return r
}

func refusedResponse(status int, reason string, failure *fault.Error) *response {
	return new(response).fill(status, interp.Refused, reason, "application/json", errorJSON(failure))
}

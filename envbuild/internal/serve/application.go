package serve

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

const sourceHeader, reasonHeader, doubtHeader = "Rea-Source", "Rea-Reason", "Rea-Doubt"

// response is an answer of the application port, ready to send any number of times.
type response struct {
	status int
	header []headerLine
	body   []byte
}

type headerLine struct {
	name   string // canonical
	values []string
	links  bool // it holds the recorded origin
}

// serveApplication speaks the recorded application's own API. Credentials are neither needed nor looked at.
func (s *Server) serveApplication(w http.ResponseWriter, r *http.Request) {
	answer := s.environment.respond(r)
	header := w.Header()
	for _, line := range answer.header {
		if header[line.name] = line.values; line.links {
			header[line.name] = s.relink(r, line.values)
		}
	}
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body) // a client that has left needs no answer
}

// relink points paging links and locations here, so that a client that follows them does not call the real application.
func (s *Server) relink(r *http.Request, values []string) []string {
	values = slices.Clone(values)
	for i, value := range values {
		values[i] = strings.ReplaceAll(value, s.environment.replica.Manifest.Origin+"/", cmp.Or(s.network.PublicAppURL, "http://"+r.Host)+"/")
	}
	return values
}

func (e *Environment) respond(r *http.Request) (answer *response) {
	ep := e.episodeOf(r)
	if ep == nil {
		return refusedResponse(http.StatusNotFound, "unknown-episode", noSuchEpisode())
	}
	body, err := readBody(r)
	if err != nil {
		return refusedResponse(unreadStatus(err), "body-unusable", fault.New(fault.ResourceConstraint, err.Error(), "Send a smaller, complete body."))
	}
	key := cacheKey{version: ep.now.Load().version, method: r.Method, route: r.RequestURI}
	if len(body) > 0 {
		key.input = r.Header.Get("Content-Type") + "\n" + string(body)
	}
	if cached, held := e.cache.get(key).(*response); held {
		return cached
	}
	if failure := e.contain(func() {
		call, refusal := e.resolve(r, body)
		if call == nil {
			answer = e.responseOf(&refusal)
			return
		}
		reply, unchanged := e.perform(ep, call, viaApplication)
		if answer = e.responseOf(&reply); unchanged != nil && e.replica.Reads(call.Tool) {
			key.version = unchanged.version
			e.cache.put(key, answer, cap(answer.body))
		}
	}); failure != nil {
		return refusedResponse(http.StatusInternalServerError, "server-error", failure)
	}
	return answer
}

// resolve returns the call that a request makes, or nil and the reason that it makes none.
func (e *Environment) resolve(r *http.Request, body []byte) (*manifest.Call, replica.Reply) {
	routes, path, value := e.replica.Manifest, r.URL.EscapedPath(), requestValue(r.Header.Get("Content-Type"), body)
	call, found := routes.Resolve(r.Method, path, r.URL.RawQuery, value)
	if !found && r.Method == http.MethodHead {
		call, found = routes.Resolve(http.MethodGet, path, r.URL.RawQuery, value)
		found = found && e.replica.Reads(call.Tool)
	}
	opaque := func(exchange *replica.Exchange) bool {
		return len(exchange.Request.Bytes) > 0 && exchange.Request.JSON == nil
	}
	switch {
	case len(body) > 0 && value == nil && (!found || !slices.ContainsFunc(e.replica.Exchanges(call.Tool), opaque)):
		return nil, replica.Refusal("body-unusable", "The request body is neither valid JSON nor a form.")
	case !found:
		return nil, replica.Refusal("unknown-route", fmt.Sprintf("The recording holds no such route or operation: %s %s.", display.Cut(r.Method, 20), display.Cut(path, 200)))
	}
	return call, replica.Reply{}
}

func requestValue(contentType string, body []byte) *jsontree.Value {
	if len(body) == 0 {
		return nil
	}
	value := capture.NewRequest(contentType, body).JSON
	if value == nil && strings.HasPrefix(contentType, "application/graphql") {
		return text(string(body))
	}
	return value
}

func (e *Environment) responseOf(reply *replica.Reply) *response {
	if reply.Source == interp.FromRecording && (!reply.Record.Response.Recorded || reply.Status < http.StatusOK || reply.Status > 599 ||
		reply.Status == http.StatusNotModified && len(reply.Record.Response.Bytes) == 0) {
		*reply = replica.Refusal("body-unusable", "The recording lacks the response to this call.")
	}
	if reply.Source == interp.Refused {
		return refusedResponse(http.StatusNotImplemented, reply.Reason, e.refusalError(reply)).naming(reply.Doubts)
	}
	status := reply.Status
	if status == http.StatusNotModified { // the browser had the body cached; this client has not
		status = http.StatusOK
	}
	answer := newResponse(status, reply.Source, reply.Reason, reply.ContentType, built(reply.AppendBody))
	for _, header := range reply.Headers {
		name := http.CanonicalHeaderKey(header.Name)
		i := slices.IndexFunc(answer.header, func(line headerLine) bool { return line.name == name })
		if i < 0 {
			i, answer.header = len(answer.header), append(answer.header, headerLine{name: name})
		}
		line := &answer.header[i]
		line.values, line.links = append(line.values, header.Value), line.links || strings.Contains(header.Value, e.replica.Manifest.Origin+"/")
	}
	return answer.naming(reply.Doubts)
}

func (r *response) naming(doubts []interp.Doubt) *response {
	if len(doubts) > 0 {
		names := seq.Map(doubts, func(d interp.Doubt) string { return d.Decision.String() })
		r.header = append(r.header, headerLine{name: doubtHeader, values: []string{strings.Join(names, ", ")}})
	}
	return r
}

func newResponse(status int, source interp.Source, reason, contentType string, body []byte) *response {
	values := []string{string(source), strconv.Itoa(len(body)), contentType, reason}
	header := append(make([]headerLine, 0, 6),
		headerLine{name: sourceHeader, values: values[0:1:1]}, headerLine{name: "Content-Length", values: values[1:2:2]},
		headerLine{name: "Content-Type", values: values[2:3:3]})
	if contentType == "" {
		header[2].values = nil // which stops net/http from guessing one
	}
	if source != interp.FromState {
		header = append(header, headerLine{name: reasonHeader, values: values[3:]})
	}
	return &response{status, header, body}
}

func refusedResponse(status int, reason string, failure *fault.Error) *response {
	return newResponse(status, interp.Refused, reason, "application/json", errorJSON(failure))
}

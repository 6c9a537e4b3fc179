package serve

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/rea-env/rea/internal/listener"
	"github.com/rea-env/rea/internal/weburl"
)

const cardPath = "/.well-known/agent-env.json"

// Network says where an environment listens and what it may reach.
type Network struct {
	Listen  listener.Config
	AppPort *int // nil for no application port, 0 for a free one

	// PublicURL and PublicAppURL are how clients reach this one replica, where that is not the bound address.
	PublicURL, PublicAppURL string
	// ControlToken, if set, is the bearer token of the data plane and of creating and ending episodes.
	ControlToken string

	// Beyond loopback, data/add reads files only under /data and downloads only from public addresses.
	// These widen that.
	DataDirs              []string
	AllowPrivateDownloads bool
}

// Server is a running environment.
type Server struct {
	environment *Environment
	network     Network
	control     *listener.Listener
	application *listener.Listener // nil without an application port
	intake      *intake
	stop        context.CancelFunc
	failed      chan error
}

// Start binds the ports, serves in the background, and logs the catalog's warnings and the addresses.
// ctx covers only the start: call Close to stop.
func (e *Environment) Start(ctx context.Context, network Network) (*Server, error) {
	s := &Server{environment: e, network: network, failed: make(chan error, 1)}
	if err := s.bind(ctx); err != nil {
		return nil, err
	}
	log := e.options.Log
	for _, warning := range e.Warnings() {
		log.Warn().Str("code", warning.Code).Msg(warning.Message)
	}
	var applicationFailed <-chan error
	gate := newGate()
	if s.application != nil {
		s.application.Serve(listener.Joined(gate.admit(http.HandlerFunc(s.serveApplication))), log)
		applicationFailed = s.application.Failed()
	}
	s.control.Serve(listener.Joined(gate.admit(s.routes())), log)
	s.control.Announce(log)
	if s.application != nil {
		log.Log().Str("transport", "application").Str("url", s.AppURL()).Msg("application port listening")
	}
	var running context.Context
	running, s.stop = context.WithCancel(context.Background())
	go e.expireEpisodes(running)
	go func() {
		select {
		case err := <-s.control.Failed():
			s.failed <- err
		case err := <-applicationFailed:
			s.failed <- err
		case <-running.Done():
		}
	}()
	return s, nil
}

func (s *Server) bind(ctx context.Context) (err error) {
	control, application := s.network.Listen, s.network.Listen
	if control.PublicHost, err = publicHost("public_url", &s.network.PublicURL); err != nil {
		return err
	}
	if application.PublicHost, err = publicHost("public_app_url", &s.network.PublicAppURL); err != nil {
		return err
	}
	application.PublicHost = cmp.Or(application.PublicHost, control.PublicHost)
	application.AllowedOrigins, application.Linkable = s.environment.options.AllowOrigins,
		s.environment.options.Site != nil
	if s.control, err = listener.Listen(ctx, control); err != nil {
		return err
	}
	// A loopback bind behind a proxy that others reach is as exposed as any other.
	exposed := !s.control.Loopback() || control.PublicHost != "" && !isLoopbackName(control.PublicHost)
	if s.intake, err = newIntake(exposed, s.network.DataDirs, s.network.AllowPrivateDownloads); err == nil &&
		s.network.AppPort != nil {
		application.Port = *s.network.AppPort
		s.application, err = listener.Listen(ctx, application)
	}
	if err != nil {
		s.control.Close()
	}
	return err
}

// CheckPublicURLs makes Start's check of the advertised addresses, for a build that only stores them.
func CheckPublicURLs(base, application string) error {
	_, err := publicHost("public_url", &base)
	if err == nil {
		_, err = publicHost("public_app_url", &application)
	}
	return err
}

// publicHost checks an advertised URL, drops its final slash and returns its host name.
func publicHost(option string, address *string) (string, error) {
	if *address == "" {
		return "", nil
	}
	parsed, ok := weburl.Parse(*address)
	if !ok || strings.ContainsAny(*address, "?#") {
		return "", badOption(option,
			fmt.Sprintf("the %s is not a plain http or https address", strings.ReplaceAll(option, "_", " ")),
			"Give one such as http://10.0.0.7:8765, with no credentials, query or fragment.")
	}
	*address = strings.TrimRight(*address, "/")
	return parsed.Hostname(), nil
}

func isLoopbackName(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func (s *Server) routes() http.Handler {
	e, mux := s.environment, http.NewServeMux()
	guarded := func(handler http.HandlerFunc) http.Handler {
		return listener.RequireBearer(s.network.ControlToken, handler)
	}
	tools := newMCPEndpoint(e)
	for _, base := range []string{"", "/episodes/{episode}"} {
		mux.Handle(base+"/mcp", tools)
		mux.Handle("POST "+base+"/agentenv", guarded(e.inEpisode(s.serveDataPlane)))
		mux.Handle("GET "+base+cardPath, e.stateless(func(w http.ResponseWriter) {
			writeJSON(w, http.StatusOK, e.card)
		}))
		mux.Handle("GET "+base+"/ready", e.stateless(func(w http.ResponseWriter) {
			writeJSON(w, http.StatusOK,
				render(object(member("status", text("ready")),
					member("episodes", number(int(e.episodes.count.Load()))))))
		}))
	}
	mux.Handle("POST /episodes", guarded(s.createEpisode))
	mux.Handle("POST /episodes/{episode}/score", guarded(e.inEpisode(s.scoreEpisode)))
	mux.Handle("GET /episodes/{episode}",
		guarded(e.inEpisode(func(w http.ResponseWriter, r *http.Request, ep *episode) {
			writeJSON(w, http.StatusOK, render(s.describeEpisode(r, ep)))
		})))
	mux.Handle("DELETE /episodes/{episode}",
		guarded(e.inEpisode(func(w http.ResponseWriter, _ *http.Request, ep *episode) {
			e.endEpisode(ep)
			w.WriteHeader(http.StatusNoContent)
		})))
	return mux
}

// ownAddresses name this replica. They come from the socket and never from the Host header,
// which names the load balancer.
func (s *Server) ownAddresses(r *http.Request) (base, application string) {
	base = s.network.PublicURL
	if local, known := r.Context().Value(http.LocalAddrContextKey).(net.Addr); base == "" && known {
		base = (&url.URL{Scheme: "http", Host: local.String()}).String()
	}
	if s.application == nil || s.network.PublicAppURL != "" {
		return base, s.network.PublicAppURL
	}
	if parsed, err := url.Parse(base); err == nil {
		application = (&url.URL{Scheme: "http",
			Host: net.JoinHostPort(parsed.Hostname(), strconv.Itoa(s.application.Port()))}).String()
	}
	return base, application
}

// URL returns the base address, under which /mcp, /agentenv and /episodes lie.
func (s *Server) URL() string { return s.control.URL() }

// MCPURL returns the address of the MCP endpoint on the shared state.
func (s *Server) MCPURL() string { return s.URL() + "/mcp" }

// CardURL returns the address of the environment card.
func (s *Server) CardURL() string { return s.URL() + cardPath }

// AppURL returns the base address of the application's own API, or "" when it is not served.
func (s *Server) AppURL() string {
	if s.application == nil {
		return ""
	}
	return s.application.URL()
}

// Episodes returns how many episodes are live.
func (s *Server) Episodes() int { return int(s.environment.episodes.count.Load()) }

// Failed delivers one error if a listener stops other than by Close. The caller must still call Close.
func (s *Server) Failed() <-chan error { return s.failed }

// Close cancels pending calls and frees the ports. It never waits for a download.
func (s *Server) Close() {
	s.stop()
	s.control.Close()
	if s.application != nil {
		s.application.Close()
	}
}

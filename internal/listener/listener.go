// Package listener is the HTTP listener of the toolserver and of environments:
// where it binds, whom it admits and how it stops.
package listener

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/logging"
)

const (
	headerTimeout  = 30 * time.Second
	requestTimeout = 2 * time.Minute        // to send a whole request
	idleTimeout    = 10 * time.Minute       // longer than the pools of proxies and clients, so that they close first
	drainTimeout   = 10 * time.Second       // for cancelled handlers to clean up and return
	flushTimeout   = 200 * time.Millisecond // for their last bytes to leave
	discardTimeout = 2 * time.Second        // to finish sending a body that was refused for its size
)

// Listener is a bound port. Call Serve once to answer on it, and Close to give it up.
type Listener struct {
	socket   *net.TCPListener
	host     string // as URLs name it
	hosts    hostRule
	server   *http.Server
	cancel   context.CancelFunc
	failed   chan error
	stopping atomic.Bool
	active   atomic.Int64
	closing  sync.Once
}

// Listen binds the port. Connections wait until Serve is called.
func Listen(ctx context.Context, config Config) (*Listener, error) {
	if config.Port < 0 || config.Port > 65535 {
		return nil, fault.Invalid("listen", "Give a port from 1 to 65535, or 0 for a free one.", fault.Issue{
			Path: []any{"port"}, Reason: "invalid_value", Expected: "0 to 65535",
			Message: fmt.Sprintf("%d is not a port", config.Port),
		})
	}
	if config.Host = hostName(config.Host); config.Host == "" {
		config.Host = "127.0.0.1"
	}
	address := net.JoinHostPort(config.Host, strconv.Itoa(config.Port))
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if ctx.Err() != nil {
		if err == nil {
			_ = socket.Close()
		}
		return nil, fault.From(ctx.Err())
	} else if err != nil {
		var failure *net.OpError
		if errors.As(err, &failure) {
			err = failure.Err
		}
		return nil, fault.New(fault.ResourceConstraint, fmt.Sprintf("cannot listen on %s: %v", address, err),
			"Choose a host of this machine and a port that is not in use, or port 0 for a free one.").
			With("address", address)
	}
	l := &Listener{socket: socket.(*net.TCPListener), host: config.Host, failed: make(chan error, 1)}
	l.hosts = admittedHosts(config, l.address().IP.String(), l.Loopback())
	return l, nil
}

func (l *Listener) address() *net.TCPAddr { return l.socket.Addr().(*net.TCPAddr) }

// Loopback reports whether only this machine can connect, judged by the bound address.
func (l *Listener) Loopback() bool { return l.address().IP.IsLoopback() }

// Port returns the bound port.
func (l *Listener) Port() int { return l.address().Port }

// URL returns the base address, such as http://127.0.0.1:8765.
func (l *Listener) URL() string { return "http://" + net.JoinHostPort(l.host, strconv.Itoa(l.Port())) }

// Serve starts answering in the background. A request with a foreign Host or Origin never reaches the handler,
// and a panic in the handler fails that request only.
func (l *Listener) Serve(handler http.Handler, log zerolog.Logger) {
	var ctx context.Context
	ctx, l.cancel = context.WithCancel(context.Background())
	l.server = &http.Server{
		Handler:           l.guard(handler, log),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext:       withConn,
		ErrorLog:          slog.NewLogLogger(logging.ForLibrary(log).Handler(), slog.LevelWarn),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, IdleTimeout: idleTimeout,
	}
	go func() {
		if err := l.server.Serve(acceptor{l.socket}); !errors.Is(err, http.ErrServerClosed) {
			log.Error().Err(err).Str("url", l.URL()).Msg("the listener failed")
			l.failed <- fault.New(fault.ResourceConstraint, fmt.Sprintf("the listener at %s failed: %v", l.URL(), err),
				"Start the server again.")
		}
	}()
}

// Announce logs the MCP address in the line that launchers wait for, at every log level.
func (l *Listener) Announce(log zerolog.Logger) {
	log.Log().Str("transport", "streamable-http").Str("url", l.URL()+"/mcp").Msg("MCP transport listening")
}

// Failed delivers one error if the listener stops other than by Close.
func (l *Listener) Failed() <-chan error { return l.failed }

// Close cancels running requests, answers new ones with 503 until those have returned, and frees the port.
func (l *Listener) Close() {
	l.closing.Do(func() {
		if l.server != nil {
			l.drain()
		}
		_ = l.socket.Close()
	})
}

func (l *Listener) drain() {
	l.stopping.Store(true)
	l.cancel()
	for deadline := time.Now().Add(drainTimeout); l.active.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	_ = l.server.Shutdown(ctx)
	_ = l.server.Close()
}

func (l *Listener) guard(next http.Handler, log zerolog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		l.active.Add(1)
		defer func() {
			l.active.Add(-1)
			//nolint:errorlint // the sentinel is the panic value itself
			if cause := recover(); cause == http.ErrAbortHandler {
				panic(cause)
			} else if cause != nil {
				log.Error().Str("panic", fmt.Sprint(cause)).Bytes("stack", debug.Stack()).Msg("a request failed")
				http.Error(w, "This request failed inside the server.", http.StatusInternalServerError)
			}
		}()
		if l.stopping.Load() {
			w.Header().Set("Connection", "close")
			http.Error(w, "The server is stopping.", http.StatusServiceUnavailable)
		} else if why := forbidden(r, l.hosts); why != "" {
			http.Error(w, why, http.StatusForbidden)
		} else {
			next.ServeHTTP(w, r)
			discardOversized(w, r)
		}
	})
}

// discardOversized lets a client that reads only after it has sent everything see its 413, and not a broken pipe.
func discardOversized(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength > limits.Request && r.Header.Get("Expect") == "" &&
		http.NewResponseController(w).SetReadDeadline(time.Now().Add(discardTimeout)) == nil {
		_, _ = io.Copy(io.Discard, r.Body) // past the deadline, the connection just closes
	}
}

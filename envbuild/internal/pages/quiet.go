package pages

import (
	"context"
	"io"
	"net/http"
	"time"

	"golang.org/x/net/websocket"

	"github.com/rea-env/rea/internal/seq"
)

// holdSocket accepts a WebSocket, drops what it is sent and says nothing, until either side closes.
func holdSocket(w http.ResponseWriter, r *http.Request) {
	if _, can := w.(http.Hijacker); !can {
		http.Error(w, "A WebSocket needs HTTP/1.1.", http.StatusHTTPVersionNotSupported)
		return
	}
	websocket.Server{
		Handshake: func(config *websocket.Config, _ *http.Request) error {
			config.Protocol = seq.Head(config.Protocol, 1)
			return nil
		},
		Handler: func(socket *websocket.Conn) {
			defer context.AfterFunc(r.Context(), func() { _ = socket.Close() })()
			if socket.SetDeadline(time.Time{}) == nil {
				_, _ = io.Copy(io.Discard, socket) // it ends in an error when the browser leaves
			}
		},
	}.ServeHTTP(w, r)
}

// holdStream opens an event stream that has no events.
func holdStream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	control := http.NewResponseController(w)
	if control.SetReadDeadline(time.Time{}) == nil && control.Flush() == nil {
		<-r.Context().Done()
	}
}

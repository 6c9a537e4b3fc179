package listener

import (
	"context"
	"net"
	"net/http"
	"time"
)

const (
	stallTimeout  = time.Minute // to take one chunk of a response
	responseChunk = 1 << 20
	// firstChunk is where net/http cuts a response that does not fit its buffer.
	firstChunk = 4096
)

type acceptor struct{ *net.TCPListener }

func (a acceptor) Accept() (net.Conn, error) {
	accepted, err := a.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return &conn{socket: accepted}, nil
}

// socket leaves out ReadFrom, by which net/http would write past [conn.Write].
type socket interface {
	net.Conn
	CloseWrite() error
}

// conn drops a client that stops reading. A plain write timeout would also cut off calls that are only long.
type conn struct {
	socket
	renewed time.Time // when the write deadline was last moved
	joining bool      // a handler is running whose response may leave in one piece
	held    []byte    // its first chunk
}

// SetWriteDeadline does nothing, since net/http would clear the deadline after each response.
func (*conn) SetWriteDeadline(time.Time) error { return nil }

type connKey struct{}

func withConn(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, c)
}

// Joined sends each of a handler's longer responses in one system call, where net/http would take two and so wake the
// client twice. It is not for a handler that streams, since a chunk may wait for the next.
func Joined(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c, ours := r.Context().Value(connKey{}).(*conn); ours {
			c.joining = true
			defer c.release(w)
		}
		next.ServeHTTP(w, r)
	})
}

// release sends what is held. If the client has left, net/http learns that from the connection.
func (c *conn) release(w http.ResponseWriter) {
	if c.joining = false; len(c.held) > 0 {
		_ = http.NewResponseController(w).Flush()
		_, _ = c.Write(nil)
	}
}

func (c *conn) Write(data []byte) (written int, err error) {
	if c.joining && len(c.held) == 0 && len(data) == firstChunk {
		c.held = append(c.held, data...)
		return len(data), nil
	}
	for (written < len(data) || len(c.held) > 0) && err == nil {
		var n int
		n, err = c.send(data[written:min(len(data), written+responseChunk)])
		written += n
	}
	return written, err
}

// send writes what is held and then a chunk, of which it returns how much was written.
func (c *conn) send(chunk []byte) (int, error) {
	if time.Since(c.renewed) > time.Second {
		c.renewed = time.Now()
		if err := c.socket.SetWriteDeadline(c.renewed.Add(stallTimeout)); err != nil {
			return 0, err
		}
	}
	held := c.held
	if c.held = held[:0]; len(held) == 0 {
		return c.socket.Write(chunk)
	}
	n, err := (&net.Buffers{held, chunk}).WriteTo(c.socket)
	return max(int(n)-len(held), 0), err
}

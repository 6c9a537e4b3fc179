package serve

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/semaphore"

	"github.com/rea-env/rea/internal/limits"
)

var errTooLarge = fmt.Errorf("the request body is larger than %d bytes", limits.Request)

// smallRequest is the size of body below which a request never waits for memory.
const smallRequest = 64 << 10

// gate bounds the memory of large requests: how many bytes are held, and how many are worked on. A parsed body takes
// many times the memory of its text.
type gate struct{ held, working *semaphore.Weighted }

func newGate() gate {
	return gate{semaphore.NewWeighted(limits.RequestsHeld), semaphore.NewWeighted(limits.Request)}
}

// received is a body that the gate has read and decoded.
type received struct {
	*bytes.Reader
	data []byte
	err  error
}

func (*received) Close() error { return nil }

// admit reads a large or compressed body, and holds its request back until there is room to work on it.
func (g gate) admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		small := r.ContentLength >= 0 && r.ContentLength <= smallRequest && r.Header["Content-Encoding"] == nil
		if small || r.ContentLength == 0 || r.ContentLength > limits.Request {
			next.ServeHTTP(w, r)
			return
		}
		data, release, err := g.read(r)
		turn := turnWriter{w, sync.OnceFunc(release)}
		defer turn.end()
		admitted := *r
		admitted.Body = &received{bytes.NewReader(data), data, err}
		next.ServeHTTP(turn, &admitted)
	})
}

func (g gate) read(r *http.Request) (data []byte, release func(), err error) {
	var held, working int64
	release = func() {
		g.held.Release(held)
		g.working.Release(working)
	}
	coding := strings.ToLower(r.Header.Get("Content-Encoding"))
	body, err := decoded(r.Body, coding)
	if err == nil {
		defer func() { _ = body.Close() }()
		data, err = io.ReadAll(io.LimitReader(body, smallRequest+1))
	}
	if err == nil && len(data) > smallRequest {
		if err = acquire(r.Context(), g.held, limits.Request, &held); err == nil {
			data, err = readAtMost(io.MultiReader(bytes.NewReader(data), body))
		}
		if err == nil {
			err = acquire(r.Context(), g.working, int64(len(data)), &working)
		}
	}
	if err != nil && err != errTooLarge && coding != "" { //nolint:errorlint // it is never wrapped
		err = fmt.Errorf("the request body cannot be read as the %.20q that Content-Encoding names: %w", coding, err)
	}
	return data, release, err
}

func acquire(ctx context.Context, room *semaphore.Weighted, n int64, taken *int64) error {
	err := room.Acquire(ctx, n)
	if err == nil {
		*taken = n
	}
	return err
}

// decoded undoes a content coding. Clients also put "identity" and character sets there, which change nothing.
func decoded(body io.Reader, coding string) (io.ReadCloser, error) {
	switch coding {
	case "gzip", "x-gzip":
		return gzip.NewReader(body)
	case "deflate":
		return zlib.NewReader(body)
	case "br":
		body = brotli.NewReader(body)
	case "zstd":
		decoder, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1),
			zstd.WithDecoderMaxWindow(2*limits.Request))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(body), nil
}

// turnWriter ends a request's turn once its answer is ready, so that a slow reader holds up nobody.
type turnWriter struct {
	http.ResponseWriter
	end func()
}

func (w turnWriter) Write(data []byte) (int, error) {
	w.end()
	return w.ResponseWriter.Write(data)
}

func readBody(r *http.Request) ([]byte, error) {
	switch body, read := r.Body.(*received); {
	case read:
		return body.data, body.err
	case r.ContentLength == 0:
		return nil, nil
	case r.ContentLength > limits.Request:
		return nil, errTooLarge
	}
	return readAtMost(r.Body)
}

func readAtMost(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, limits.Request+1))
	if len(data) > limits.Request {
		return nil, errTooLarge
	}
	return data, err
}

func unreadStatus(err error) int {
	if err == errTooLarge { //nolint:errorlint // it is never wrapped
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusBadRequest
}

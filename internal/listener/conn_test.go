package listener

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

// The sizes take in every place at which the headers can leave the first chunk's end.
func TestJoinedResponsesArriveWhole(t *testing.T) {
	text := bytes.Repeat([]byte("0123456789abcdefg"), 1<<17)
	l := serve(t, Joined(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.FormValue("size"))
		if r.FormValue("way") != "chunked" {
			w.Header().Set("Content-Length", r.FormValue("size"))
		}
		if r.FormValue("way") == "copied" {
			_, _ = io.CopyN(w, bytes.NewReader(text), int64(size))
		} else {
			_, _ = w.Write(text[:size])
		}
	})).ServeHTTP)
	sizes := []int{0, 2 * firstChunk, 3*firstChunk + 1, len(text)}
	for size := firstChunk - 200; size <= firstChunk+1; size++ {
		sizes = append(sizes, size)
	}
	for _, way := range []string{"sized", "chunked", "copied"} {
		for _, size := range sizes {
			response, err := http.Get(l.URL() + "?way=" + way + "&size=" + strconv.Itoa(size))
			if err != nil {
				t.Fatal(err)
			}
			got, err := io.ReadAll(response.Body)
			if err = errors.Join(err, response.Body.Close()); err != nil || !bytes.Equal(got, text[:size]) {
				t.Fatalf("%s: got %d of %d bytes, %v", way, len(got), size, err)
			}
		}
	}
}

type pipe struct{ net.Conn }

func (pipe) CloseWrite() error { return nil }

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		c := &conn{socket: pipe{ours}}
		go func() { _, _ = io.ReadFull(theirs, make([]byte, len("firstsecond"))) }()
		for _, response := range []string{"first", "second"} {
			time.Sleep(2 * stallTimeout) // an idle connection has not stalled
			if _, err := c.Write([]byte(response)); err != nil {
				t.Fatal(err)
			}
			_ = c.SetWriteDeadline(time.Time{}) // as net/http does
		}
		began := time.Now()
		if _, err := c.Write([]byte("third")); !errors.Is(err, os.ErrDeadlineExceeded) ||
			time.Since(began) != stallTimeout {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
	})
}

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rea-env/rea/internal/jsontree"
)

// call is one HTTP request to a loopback address.
type call struct {
	address, method, path, body string
	header                      []string // whole lines
}

func (c call) with(header ...string) call {
	c.header = append(c.header[:len(c.header):len(c.header)], header...)
	return c
}

func (c call) at(address, path string) call {
	c.address, c.path = address, path
	return c
}

func (c call) wire() []byte {
	lines := append([]string{c.method + " " + c.path + " HTTP/1.1", "Host: " + c.address}, c.header...)
	if c.body != "" {
		lines = append(lines, "Content-Type: application/json", "Content-Length: "+strconv.Itoa(len(c.body)))
	}
	return []byte(strings.Join(lines, "\r\n") + "\r\n\r\n" + c.body)
}

// once sends the call and returns its body, provided that it succeeded and that nothing marks it as not from the state.
func (c call) once() ([]byte, error) {
	request, err := http.NewRequest(c.method, "http://"+c.address+c.path, strings.NewReader(c.body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	for _, line := range c.header {
		name, value, _ := strings.Cut(line, ": ")
		request.Header.Set(name, value)
	}
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	parsed, _ := jsontree.Parse(body)
	source := response.Header.Get("Rea-Source") + parsed.At("/result/structuredContent/state/source").Text()
	if response.StatusCode/100 != 2 || source != "" && source != "state" || parsed.Get("error") != nil ||
		parsed.At("/result/isError") != nil {
		return nil, fmt.Errorf("%s %s: status %d from %q: %.300s", c.method, c.path, response.StatusCode, source, body)
	}
	return body, err
}

// rate returns a measurement: calls a second when the clients send the calls round-robin, each waiting for its answer.
// Every answer must succeed and be about as long as the first.
func (b *bench) rate(ctx context.Context, calls ...call) func() (float64, error) {
	requests := make([][]byte, len(calls))
	for i, c := range calls {
		requests[i] = c.wire()
	}
	var next atomic.Int64
	return func() (float64, error) {
		sample, err := calls[0].once()
		if err != nil {
			return 0, err
		}
		var clients sync.WaitGroup
		failures := make([]error, b.clients)
		first, began := next.Load(), time.Now()
		for i := range b.clients {
			clients.Go(func() {
				failures[i] = drive(calls[0].address, began.Add(b.duration), len(sample),
					func() []byte { return requests[int(next.Add(1))%len(requests)] })
			})
		}
		clients.Wait()
		return float64(next.Load()-first) / time.Since(began).Seconds(), errors.Join(append(failures, ctx.Err())...)
	}
}

func drive(address string, until time.Time, size int, next func() []byte) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	reader := bufio.NewReaderSize(conn, 64<<10)
	for err = conn.SetDeadline(until.Add(time.Minute)); err == nil && time.Now().Before(until); {
		if _, err = conn.Write(next()); err != nil {
			break
		}
		var got int
		if got, err = skipResponse(reader); err == nil && (got < size*9/10 || got > size*11/10) {
			err = fmt.Errorf("an answer from %s has %d bytes, where the first had %d", address, got, size)
		}
	}
	return err
}

// skipResponse reads one response without allocating, since time spent here would pull every ratio towards 1.
func skipResponse(reader *bufio.Reader) (size int, err error) {
	line, err := reader.ReadSlice('\n')
	if err == nil && !bytes.HasPrefix(line, []byte("HTTP/1.1 2")) {
		return 0, fmt.Errorf("an answer began %q", line)
	}
	const lengthHeader = "content-length: "
	size = -1
	for err == nil && len(line) > len("\r\n") {
		if line, err = reader.ReadSlice('\n'); len(line) > len(lengthHeader) &&
			bytes.EqualFold(line[:len(lengthHeader)], []byte(lengthHeader)) {
			size, err = strconv.Atoi(string(bytes.TrimSpace(line[len(lengthHeader):])))
		}
	}
	if err != nil {
		return 0, err
	} else if size >= 0 {
		return reader.Discard(size)
	}
	chunked, err := io.Copy(io.Discard, httputil.NewChunkedReader(reader))
	if err == nil {
		_, err = reader.ReadSlice('\n')
	}
	return int(chunked), err
}

// Package live sends requests to a running application, at one origin and at a polite pace.
package live

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/weburl"
)

// Client is one caller of an application. It follows no redirect.
type Client struct {
	Origin    string
	Transport http.RoundTripper // nil for the network
	Headers   []capture.Header  // sent with every request
	Rate      int               // the most requests in a second

	Sent    int
	next    time.Time     // when the next request may go
	backOff time.Duration // after server errors in a row
}

// Request is what to send. Its target is a path, with its query.
type Request struct {
	Method, Target string
	Headers        []capture.Header
	Body           []byte
	Reads          bool // so it may be sent again
}

const (
	patience     = 30 * time.Second
	mostAttempts = 5
	firstBackOff = 100 * time.Millisecond
	mostBackOff  = 3 * time.Second
	longestWait  = 2 * time.Minute
)

// Send makes a request, and again while the application asks it to wait. A write that has left is awaited even if ctx
// ends, so that the caller knows what it made.
func (c *Client) Send(ctx context.Context, r Request) (*capture.Exchange, error) {
	for attempt := 1; ; attempt++ {
		select {
		case <-time.After(time.Until(c.next)):
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		c.Sent++
		c.next = time.Now().Add(time.Second / time.Duration(c.Rate))
		x, err := c.exchange(ctx, r)
		if err != nil {
			return nil, err
		}
		throttled := x.Status == http.StatusTooManyRequests
		if !throttled && x.Status < http.StatusInternalServerError {
			c.backOff = 0
			return x, nil
		}
		c.backOff = min(max(2*c.backOff, firstBackOff), mostBackOff)
		wait := max(c.backOff, retryAfter(x))
		c.next = slices.MaxFunc([]time.Time{c.next, time.Now().Add(min(wait, longestWait))}, time.Time.Compare)
		again := throttled || r.Reads && x.Status >= http.StatusBadGateway
		if throttled && (attempt == mostAttempts || wait > longestWait) {
			return nil, fault.New(fault.ProviderUnavailable,
				"the application keeps limiting the rate of requests, and asks for a wait of "+wait.String(),
				"Try again later, with a lower --rate.")
		} else if !again || attempt == mostAttempts {
			return x, nil
		}
	}
}

func retryAfter(x *capture.Exchange) time.Duration {
	text := (&capture.Message{Headers: x.Received}).Header("Retry-After")
	if at, err := http.ParseTime(text); err == nil {
		return time.Until(at)
	}
	seconds, _ := strconv.ParseInt(text, 10, 32)
	return time.Duration(seconds) * time.Second
}

func (c *Client) exchange(ctx context.Context, r Request) (*capture.Exchange, error) {
	if !r.Reads {
		ctx = context.WithoutCancel(ctx)
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	x := &capture.Exchange{Method: r.Method, URL: c.Origin + r.Target, RequestBody: r.Body, Started: time.Now()}
	request, err := http.NewRequestWithContext(limited, r.Method, x.URL, bytes.NewReader(r.Body))
	if err != nil || !strings.HasPrefix(r.Target, "/") {
		return nil, fmt.Errorf("%.80q is no path of the application", r.Target)
	}
	for _, h := range slices.Concat(r.Headers, c.Headers) {
		request.Header.Set(h.Name, h.Value)
	}
	response, err := cmp.Or(c.Transport, http.DefaultTransport).RoundTrip(request)
	if err == nil {
		defer func() { _ = response.Body.Close() }() // it has been read, or is not wanted
		x.Status, x.Sent, x.Received = response.StatusCode, lines(request.Header), lines(response.Header)
		if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
			x.ResponseBody, err = io.ReadAll(io.LimitReader(response.Body, limits.RecordedBody+1))
		}
	}
	if x.Elapsed = time.Since(x.Started); err != nil {
		return nil, cmp.Or[error](ctx.Err(), fault.New(fault.ProviderUnavailable,
			fmt.Sprintf("%s %s got no answer: %v", r.Method, c.Origin+request.URL.EscapedPath(), err),
			"Check that the application is running at that address."))
	}
	return x, nil
}

func lines(header http.Header) (all []capture.Header) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			all = append(all, capture.Header{Name: name, Value: value})
		}
	}
	return all
}

// Target returns the path and query of a link, and whether it leads to the client's origin.
func (c *Client) Target(link string) (string, bool) {
	parsed, err := url.Parse(link)
	if err != nil || parsed.User != nil || !strings.HasPrefix(parsed.Path, "/") {
		return "", false
	}
	return parsed.RequestURI(), parsed.Host == "" && parsed.Scheme == "" || weburl.Origin(link) == c.Origin
}

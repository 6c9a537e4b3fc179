package scenario

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	cdpstorage "github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"
)

// jarPatience bounds one reading of the browser's cookies, which holds up a response.
const jarPatience = 2 * time.Second

// cookieLog collects the cookies that the application set, so that redaction knows their values. A paused response
// lacks its Set-Cookie headers. The tab reports those of its own requests, even ones that the browser rejects; what
// popups, workers and cross-site frames are given shows only in the browser's jar. The recorder's lock guards it.
type cookieLog struct {
	lines    map[string]bool            // each as in a Set-Cookie header
	reported map[network.RequestID]bool // the tab's own requests
	domains  map[string]bool            // the recorded hosts and their parents
}

func newCookieLog() cookieLog {
	return cookieLog{map[string]bool{}, map[network.RequestID]bool{}, map[string]bool{}}
}

func (l cookieLog) noteHeaders(headers network.Headers) {
	for name, lines := range headers {
		if strings.EqualFold(name, "Set-Cookie") {
			l.lines[fmt.Sprint(lines)] = true
		}
	}
}

func (l cookieLog) noteHost(address string) {
	if u, err := url.Parse(address); err == nil {
		for rest := u.Hostname(); rest != ""; _, rest, _ = strings.Cut(rest, ".") {
			l.domains[rest] = true
		}
	}
}

// readJar notes the cookies that the browser holds for the recorded hosts. It fails only if the browser has gone.
func (r *recorder) readJar() {
	ctx, cancel := context.WithTimeout(r.browser.life, jarPatience)
	defer cancel()
	var session cdp.Session = r.browser.session()
	if r.frames != nil { // someone else's browser may have several profiles, and the tab knows its own
		session = chromedp.FromContext(r.browser.life).Target
	}
	jar, err := cdp.Call(ctx, session, cdpstorage.GetCookies, cdpstorage.GetCookiesParams{})
	if err != nil {
		return
	}
	r.set(func() {
		for _, cookie := range jar.Cookies {
			if r.cookies.domains[strings.Trim(cookie.Domain, ".[]")] {
				r.cookies.lines[cookie.Name+"="+cookie.Value] = true
			}
		}
	})
}

func (r *recorder) setCookies() (lines []string) {
	r.set(func() { lines = slices.Sorted(maps.Keys(r.cookies.lines)) })
	return lines
}

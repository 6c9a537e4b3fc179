package scenario

import (
	"context"
	"net/http"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/weburl"
)

// withPages returns the scenario as if it said "pages": true.
func (s *Scenario) withPages() *Scenario {
	changed := *s
	changed.Pages, changed.source = true, s.source.With("pages", jsontree.NewBool(true))
	return &changed
}

// keepsPage reports whether an answer is a file of the front end that is wanted. It notes a redirect at once.
func (r *recorder) keepsPage(t *transaction, status int, headers []capture.ScenarioHeader) bool {
	if r.pages == nil || t.scripted {
		return false
	}
	contentType := headerOf(headers, "Content-Type")
	if r.fetching {
		// An application may answer any path with its shell, and a guessed file is then not there.
		if strings.Contains(contentType, "html") && !strings.Contains(t.url, ".htm") {
			return false
		}
	} else if location := headerOf(headers, "Location"); location != "" {
		origin := weburl.Origin(t.url)
		r.pages.AddRedirect(&capture.Record{Method: t.method, Origin: origin, Path: strings.TrimPrefix(t.url, origin),
			Status: status, Request: t.form}, location)
	}
	return capture.IsPageFile(t.method, t.url, status, contentType)
}

const readStorage = `() => [localStorage, sessionStorage].map(store => Object.entries(store).sort())`

// noteStorage notes what the page has stored, and its cookies. What a closed or busy page last showed then stands.
func (r *run) noteStorage(ctx context.Context) {
	if !r.Pages {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, jarPatience)
	defer cancel()
	var stores [2][][2]string
	address := r.tab.now().url
	if !r.isHome(address) || r.tab.evaluate(ctx, &stores, readStorage) != nil {
		return
	}
	var urls []string
	r.recorder.set(func() { urls = append(r.recorder.lastCalls(), address) })
	jar, err := cdp.Call(ctx, r.tab, network.GetCookies, network.GetCookiesParams{URLs: urls})
	if err != nil {
		return
	}
	pairs := func(store [][2]string) (all []capture.Header) {
		for _, entry := range store {
			all = append(all, capture.Header{Name: entry[0], Value: entry[1]})
		}
		return all
	}
	r.recorder.set(func() {
		p := r.recorder.pages
		if p == nil {
			return // the recording has been sealed
		}
		p.LocalStorage, p.SessionStorage, p.Cookies = pairs(stores[0]), pairs(stores[1]), nil
		for _, cookie := range jar.Cookies {
			p.Cookies = append(p.Cookies, capture.Header{Name: cookie.Name, Value: cookie.Value})
		}
	})
}

// isHome reports whether a page is the application's, and not one that a link or a sign-in led to.
func (r *run) isHome(address string) (home bool) {
	r.recorder.set(func() {
		home = weburl.Origin(address) == r.origin || r.recorder.called[weburl.Origin(address)] != ""
	})
	return home && !strings.HasSuffix(address, "/rea-seed-storage")
}

// noteForPages keeps the form that a navigation sends and, for each origin, the last address that a script called.
func (r *recorder) noteForPages(t *transaction, e *fetch.EventRequestPaused, headers []capture.ScenarioHeader) {
	switch kind := e.ResourceType; {
	case kind == network.ResourceTypeDocument:
		_, body := postData(e.Request)
		t.form = capture.NewRequest(headerOf(headers, "Content-Type"), body)
	case t.method != http.MethodOptions && (kind == network.ResourceTypeFetch || kind == network.ResourceTypeXHR):
		r.called[weburl.Origin(t.url)] = t.url
	}
}

// lastCalls returns an address of the API, whose cookies may be set for its path alone.
func (r *recorder) lastCalls() (urls []string) {
	if last := r.called[r.home]; last != "" {
		urls = append(urls, last)
	}
	return urls
}

package scenario

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/weburl"
)

// frontier holds the addresses that are still to be opened. Of those that differ only in ids, it takes two.
type frontier struct {
	origin  string
	waiting []string
	seen    map[string]bool
	alike   map[string]int
	allows  func(*capture.Record, bool) bool
}

var idPart = regexp.MustCompile(`[\w%-]*\d[\w%-]*|=[^&]*`)

func (f *frontier) add(addresses ...string) {
	for _, address := range addresses {
		parsed, err := url.Parse(address)
		if err != nil || weburl.Origin(address) != f.origin {
			continue
		}
		if !strings.ContainsAny(parsed.Fragment, "/!=") { // a place in the page, and no route
			parsed.Fragment = ""
		}
		// A route in the fragment sends no request, but may sign out all the same.
		route, _, _ := strings.Cut(strings.TrimLeft(parsed.Fragment, "!/"), "?")
		route = strings.TrimSuffix(strings.TrimSuffix(parsed.EscapedPath(), "/")+"/"+route, "/")
		if address = parsed.String(); f.seen[address] ||
			!f.allows(&capture.Record{Method: http.MethodGet, Origin: f.origin, Path: cmp.Or(route, "/")}, true) {
			f.seen[address] = true
			continue
		}
		if kind := idPart.ReplaceAllString(strings.TrimPrefix(address, f.origin), "*"); f.alike[kind] < 2 {
			f.seen[address], f.waiting = true, append(f.waiting, address)
			f.alike[kind]++
		}
	}
}

func (f *frontier) next() (address string) {
	address, f.waiting = f.waiting[0], f.waiting[1:]
	return address
}

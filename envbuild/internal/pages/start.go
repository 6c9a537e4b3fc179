package pages

import (
	"cmp"
	"html/template"
	"net/http"
	"regexp"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/seq"
)

var startPage = template.Must(template.ParseFS(templates, "start.html.tmpl"))

// Start answers with a page that empties the browser's storage, fills it as the recording left it, and goes on to the
// application. It sets the cookies likewise.
func (s *Site) Start(w http.ResponseWriter, r *http.Request, here string) {
	for _, cookie := range r.Cookies() {
		if !strings.HasPrefix(cookie.Name, EpisodeCookie) {
			http.SetCookie(w, &http.Cookie{Name: cookie.Name, Path: "/", MaxAge: -1, Secure: mustBeSecure(cookie.Name)})
		}
	}
	entries := func(store []capture.Header) [][2]string {
		return seq.Map(store, func(h capture.Header) [2]string {
			return [2]string{h.Name, string(s.relink([]byte(h.Value), here))}
		})
	}
	page := struct {
		Local, Session [][2]string
		To             string
	}{To: cmp.Or(s.entry, "/")}
	if query := r.URL.Query(); !query.Has("signed-out") {
		s.setCookies(w)
		page.Local, page.Session = entries(s.stored.LocalStorage), entries(s.stored.SessionStorage)
	}
	if to := r.URL.Query().Get("to"); strings.HasPrefix(to, "/") {
		page.To = to
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Referrer-Policy", "no-referrer") // the address names the episode
	_ = startPage.Execute(w, page)                   // only the write can fail
}

// setCookies gives a browser the recording's cookies. Scripts may read them all, as they do a CSRF token.
func (s *Site) setCookies(w http.ResponseWriter) {
	for _, cookie := range s.stored.Cookies {
		line := cookie.Name + "=" + cookie.Value + "; Path=/"
		if mustBeSecure(cookie.Name) {
			line += "; Secure"
		}
		if !strings.HasPrefix(strings.TrimSpace(line), EpisodeCookie) {
			w.Header().Add("Set-Cookie", line)
		}
	}
}

// mustBeSecure reports whether a browser sets or removes a cookie of some name only if it is marked Secure.
var mustBeSecure = regexp.MustCompile(`(?i)^__(host|secure|http)-`).MatchString

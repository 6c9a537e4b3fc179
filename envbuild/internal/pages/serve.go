package pages

import (
	"cmp"
	"embed"
	"mime"
	"net/http"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const scriptPath = Prefix + "page.js"

// EpisodeCookie starts the names of the copy's own cookies, which a recording can neither set nor clear.
const EpisodeCookie = "rea_episode"

// Policy is the Content-Security-Policy that keeps a page from loading or calling anything but the copy.
const Policy = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'self'; base-uri 'self'"

//go:embed *.tmpl
var templates embed.FS

// Visit is what the copy knows of a request.
type Visit struct {
	Here   string    // the copy's address, as the browser has it
	Now    time.Time // by the copy's clock; zero if it has none
	IsCall bool      // the API has a route for it
	Strict bool
}

// Serve answers a request for the front end. It reports false, and writes nothing, if the request is the API's.
func (s *Site) Serve(w http.ResponseWriter, r *http.Request, v Visit) bool {
	at, navigates := r.URL.EscapedPath(), strings.HasPrefix(r.Header.Get("Accept"), "text/html")
	switch {
	case r.Method == http.MethodPost && navigates && s.signIns[at] != nil:
		s.setCookies(w)
		s.redirect(w, s.signIns[at], v.Here)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		return false
	case at == scriptPath:
		serveScript(w, v.Now)
	case r.Header.Get("Service-Worker") != "":
		http.Error(w, "The copy runs no service worker, which could carry state from one episode to the next.",
			http.StatusNotFound)
	case strings.EqualFold(r.Header.Get("Upgrade"), "websocket"):
		holdSocket(w, r)
	case !v.IsCall && strings.Contains(r.Header.Get("Accept"), "text/event-stream"):
		holdStream(w, r)
	default:
		f := s.find(r, navigates, v.IsCall)
		if f == nil || v.Strict && f.document != nil && f.document.rendered {
			return false
		}
		s.send(w, r, f, v.Here)
	}
	return true
}

func (s *Site) find(r *http.Request, navigates, isCall bool) *file {
	at := r.URL.EscapedPath()
	exact, near := s.byTarget[at+"?"+r.URL.RawQuery], s.byPath[at]
	if near != nil && near.document != nil && near.document.rendered {
		near = nil // its query chose the data
	}
	f := cmp.Or(exact, near)
	switch isPage := f != nil && (f.document != nil || f.Location != ""); {
	case isCall && isPage && !navigates:
		return nil
	case exact != nil, near != nil && (!isCall || navigates):
		return f
	case navigates && (!isCall || s.byPath[path.Dir(at)] != nil && path.Dir(at) != "/") &&
		!strings.HasPrefix(at, Prefix):
		return s.shellFor(at)
	}
	return nil
}

// hashedName matches a file whose name changes with its content.
var hashedName = regexp.MustCompile(`[.-](?:[0-9a-f]{8,}|[\w-]*[A-Z][\w-]*\d[\w-]*)(?:\.chunk|\.min)?\.\w+$`)

func (s *Site) send(w http.ResponseWriter, r *http.Request, f *file, here string) {
	header := w.Header()
	header.Set("Rea-Source", "recording")
	if header.Set("Rea-Reason", "page"); f.Location != "" {
		s.redirect(w, f, here)
		return
	} else if f.document != nil && f.document.rendered {
		header.Set("Rea-Reason", "server-rendered")
	}
	served := s.versionOf(f, here)
	body, tag := served.Gzip, `W/"`+served.SHA256+`"`
	header.Set("Content-Type", cmp.Or(f.Type, mime.TypeByExtension(path.Ext(f.path)), "application/octet-stream"))
	header.Set("ETag", tag)
	header.Add("Vary", "Accept, Accept-Encoding")
	if header.Set("Cache-Control", "no-cache"); f.document == nil && hashedName.MatchString(f.path) {
		header.Set("Cache-Control", "max-age=31536000, immutable")
	}
	if strings.Contains(r.Header.Get("If-None-Match"), tag) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	var err error
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Content-Encoding", "gzip")
	} else if body, err = served.Content(); err != nil {
		http.Error(w, "The bundle's copy of this file is damaged. Build the bundle again.",
			http.StatusInternalServerError)
		return
	}
	header.Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body) // a client that has left needs no answer
}

func (s *Site) redirect(w http.ResponseWriter, f *file, here string) {
	to := s.entry
	if s.leadsHere(f.Location) {
		to = string(s.relink([]byte(f.Location), here))
	}
	w.Header().Set("Location", to)
	w.WriteHeader(http.StatusSeeOther)
}

func serveScript(w http.ResponseWriter, now time.Time) {
	script, _ := templates.ReadFile("page.js.tmpl") // it is embedded
	clock := "Date.now()"
	if !now.IsZero() {
		clock = strconv.FormatInt(now.UnixMilli(), 10)
	}
	w.Header().Set("Content-Type", "text/javascript")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = w.Write([]byte(strings.Replace(string(script), "{{.Now}}", clock, 1)))
}

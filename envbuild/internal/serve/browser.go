package serve

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/pages"
	"github.com/rea-env/rea/internal/weburl"
)

const startPath = pages.Prefix + "start"

// cookieFor names the cookie that ties a browser to an episode.
// Browsers share cookies between ports, and servers do not.
func cookieFor(here string) string {
	address, err := url.Parse(here)
	if err != nil {
		return pages.EpisodeCookie
	}
	return pages.EpisodeCookie + address.Port()
}

// pageURL returns the address that opens the front end in an episode, or in the shared state for no id.
func (s *Server) pageURL(application, id string) string {
	if application == "" || s.environment.options.Site == nil {
		return ""
	}
	return strings.TrimSuffix(application+startPath+"/"+id, "/")
}

// PageURL returns the address that opens the front end on the shared state, or "" when there is none.
func (s *Server) PageURL() string {
	if s.environment.options.EpisodesOnly {
		return ""
	}
	return s.pageURL(s.AppURL(), "")
}

// serveBrowser answers what is for the front end, and reports false for a call of the API,
// whose episode it has then named.
func (s *Server) serveBrowser(w http.ResponseWriter, r *http.Request) bool {
	e, here := s.environment, cmp.Or(s.network.PublicAppURL, "http://"+r.Host)
	w.Header().Set("Content-Security-Policy", pages.Policy)
	if id, starts := strings.CutPrefix(r.URL.Path+"/", startPath+"/"); starts && r.Method == http.MethodGet {
		s.startBrowser(w, r, here, strings.TrimSuffix(id, "/"))
		return true
	}
	if tie, err := r.Cookie(cookieFor(here)); err == nil && r.Header[episodeHeader] == nil {
		r.Header.Set(episodeHeader, tie.Value)
	}
	ep := e.episodeOf(r)
	if ep == nil {
		missing := episodeMissing(r)
		missing.Remediation.Action = "Open the page_url of a live episode, or " + startPath + " for the shared state."
		if e.options.EpisodesOnly {
			missing.Remediation.Action = "Open the page_url of a live episode, or send its app_headers."
		}
		writeJSON(w, http.StatusNotFound, errorJSON(missing))
		return true
	}
	visit := pages.Visit{Here: here, Strict: e.replica.Strict,
		IsCall: e.replica.Manifest.Routes(http.MethodGet, r.URL.EscapedPath())}
	if e.replica.Model != nil {
		visit.Now = e.replica.Model.Now(ep.now.Load().world)
	}
	return e.options.Site.Serve(w, r, visit)
}

func (s *Server) startBrowser(w http.ResponseWriter, r *http.Request, here, id string) {
	tie := &http.Cookie{Name: cookieFor(here), Value: id, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if r.Header.Set(episodeHeader, id); id == "" {
		r.Header.Del(episodeHeader)
		tie.MaxAge = -1
	}
	if s.environment.episodeOf(r) == nil {
		writeJSON(w, http.StatusNotFound, errorJSON(episodeMissing(r)))
		return
	}
	http.SetCookie(w, tie)
	s.environment.options.Site.Start(w, r, here)
}

// ToolNamed returns the tool that a call by an offered name reaches.
func (e *Environment) ToolNamed(name string) *manifest.Tool { return e.offered[name].tool }

// shareWith lets a page of an allowed origin read the answer, and reports whether that answered a preflight.
func shareWith(allowed []string, w http.ResponseWriter, r *http.Request) (answered bool) {
	header, origin := w.Header(), r.Header.Get("Origin")
	if header.Add("Vary", "Origin"); !slices.Contains(allowed, origin) {
		return false
	}
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Allow-Credentials", "true")
	method := r.Header.Get("Access-Control-Request-Method")
	if r.Method != http.MethodOptions || method == "" {
		return false
	}
	header.Set("Access-Control-Allow-Methods", method)
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	header.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return true
}

// checkOrigins returns the origins as browsers spell them.
func checkOrigins(given []string) (origins []string, _ error) {
	for _, origin := range given {
		address, ok := weburl.Parse(origin)
		if !ok || strings.Trim(address.RequestURI(), "/") != "" || strings.Contains(origin, "*") {
			return nil, badOption("allow_origins", "an allowed origin is not a scheme, a host and perhaps a port",
				"Give each one whole, such as http://localhost:5173, with no path or wildcard.")
		}
		origins = append(origins, weburl.Origin(origin))
	}
	return origins, nil
}

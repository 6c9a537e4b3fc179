package listener

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"
)

// admittedHosts returns the names that a Host header may carry, or nil when any will do.
func admittedHosts(config Config, bound string, loopback bool) []string {
	names := slices.Clone(config.AllowedHosts)
	if loopback {
		names = []string{"127.0.0.1", "localhost", "::1", config.Host, bound}
	}
	if len(names) == 0 {
		return nil
	}
	if config.PublicHost != "" {
		names = append(names, config.PublicHost)
	}
	for i, name := range names {
		names[i] = hostName(name)
	}
	return names
}

// hostName drops the port and brackets of a Host header.
func hostName(host string) string {
	if inner, bracketed := strings.CutPrefix(host, "["); bracketed {
		host, _, _ = strings.Cut(inner, "]")
	} else if strings.Count(host, ":") == 1 {
		host, _, _ = strings.Cut(host, ":")
	}
	return strings.ToLower(host)
}

// forbidden says why a request may not reach any route, or returns "".
func forbidden(r *http.Request, hosts []string) string {
	if hosts != nil && !slices.Contains(hosts, hostName(r.Host)) {
		return "The Host header does not name this server."
	}
	if crossOrigin(r) {
		return "Requests from web pages of another origin are refused."
	}
	return ""
}

// crossOrigin differs from [http.CrossOriginProtection] in covering safe methods too: a read is private here.
func crossOrigin(r *http.Request) bool {
	if site := r.Header["Sec-Fetch-Site"]; len(site) > 0 && site[0] != "same-origin" && site[0] != "none" {
		return true
	}
	if origin := r.Header["Origin"]; len(origin) > 0 {
		_, host, _ := strings.Cut(origin[0], "://")
		return !strings.EqualFold(host, r.Host)
	}
	return false
}

// RequireBearer answers 401 unless a request carries the token as a bearer token. An empty token guards nothing.
func RequireBearer(token string, next http.Handler) http.Handler {
	if token == "" {
		return next
	}
	want := sha256.Sum256([]byte(token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, sent, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(strings.TrimSpace(sent)))
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(want[:], got[:]) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "This route needs the header Authorization: Bearer <token>.", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

package listener

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// hostRule says what the Host and Origin headers may carry.
type hostRule struct {
	names    []string
	open     bool // programs may send any name, and browsers any that a stranger's DNS cannot answer for
	origins  []string
	linkable bool
}

func admittedHosts(config Config, bound string, loopback bool) hostRule {
	names := slices.Clone(config.AllowedHosts)
	if loopback {
		names = []string{"127.0.0.1", "localhost", "::1", config.Host, bound}
	}
	open := len(names) == 0
	if config.PublicHost != "" {
		names = append(names, config.PublicHost)
	}
	for i, name := range names {
		names[i] = hostName(name)
	}
	return hostRule{names, open, config.AllowedOrigins, config.Linkable}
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
func forbidden(r *http.Request, hosts hostRule) string {
	switch host := hostName(r.Host); {
	case slices.Contains(hosts.names, host):
	case !hosts.open:
		return "The Host header does not name this server."
	case fromBrowser(r) && rebindable(host):
		return "A browser may not reach this server by that name. Use its IP address, " +
			"or list the name in MCP_ALLOWED_HOSTS."
	}
	followsLink := hosts.linkable && r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	if crossOrigin(r) && !followsLink && !slices.Contains(hosts.origins, r.Header.Get("Origin")) {
		return "Requests from web pages of another origin are refused."
	}
	return ""
}

// fromBrowser reports whether a web page could have sent a request. Over plain HTTP, a page's read of its own origin
// carries no Origin, and only the user agent tells.
func fromBrowser(r *http.Request) bool {
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	return r.Header["Origin"] != nil || r.Header["Sec-Fetch-Site"] != nil ||
		reads && strings.HasPrefix(r.UserAgent(), "Mozilla/")
}

// rebindable reports whether a stranger could own a name, and so point it at this server after a page has loaded.
func rebindable(host string) bool {
	_, err := netip.ParseAddr(host)
	return err != nil && strings.Contains(host, ".") &&
		!strings.HasSuffix(host, ".localhost") && !strings.HasSuffix(host, ".internal")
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

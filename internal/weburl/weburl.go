// Package weburl reads the addresses of web applications, and the media types of what they send.
package weburl

import (
	"net/url"
	"strings"
)

// Parse reports whether an address is an absolute http or https one, without a user name or password.
func Parse(address string) (*url.URL, bool) {
	u, err := url.Parse(address)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && u.User == nil
}

// Origin returns the origin of an address as a browser spells it, or "" if [Parse] refuses the address.
func Origin(address string) string {
	u, ok := Parse(address)
	if !ok {
		return ""
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

package weburl

import "strings"

// MediaType returns a Content-Type in lower case and without its parameters, even where those are malformed.
func MediaType(contentType string) string {
	name, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(name))
}

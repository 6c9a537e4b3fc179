package explore

import (
	"strings"
	"testing"

	"github.com/rea-env/rea/capture"
)

func TestAWalkMayOnlyRead(t *testing.T) {
	for line, want := range map[string]bool{
		"GET /api/notes": true, "GET /assets/delete.js": true, "GET /api/session": true,
		"POST /api/notes/search {}": true,
		"POST /api/auth/refresh":    true, `POST /graphql {"query":"query Notes { notes { id } }"}`: true,
		`POST /oauth/token {"grant_type":"refresh_token"}`: true, `POST /oauth/token {"grant_type":"password"}`: false,
		"POST /api/notes {}": false, "PUT /api/notes/1 {}": false, "DELETE /api/notes/1": false,
		"POST /api/feeds/refresh":  false,
		"GET /api/notes/1/archive": false, "GET /api/logout": false, "GET /api/notes?action=delete": false,
		"GET /private/notes": false,
		`POST /graphql {"query":"mutation Drop { dropNote(id: 1) { id } }"}`:                          false,
		`POST /graphql [{"query":"query A { a { id } }"},{"query":"mutation B { dropNote(id: 1) }"}]`: false,
	} {
		parts := strings.SplitN(line+" ", " ", 3)
		path, query, _ := strings.Cut(parts[1], "?")
		sent := &capture.Record{Method: parts[0], Origin: "http://app.example", Path: path,
			Query:   strings.TrimSuffix("?"+query, "?"),
			Request: capture.NewRequest("application/json", []byte(strings.TrimSpace(parts[2])))}
		if got := Harmless(sent, false, []string{"/private/*"}); got != want {
			t.Errorf("%s: allowed is %v", line, got)
		}
	}
}

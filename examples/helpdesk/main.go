// Command helpdesk is a small made-up application. With "serve" and an address it runs, as something to copy.
// With "record" and a directory it plays sessions against itself, and writes them there as the example recordings.
//
//go:generate go run . record ..
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rea-env/rea/examples/helpdesk/app"
)

// Each session starts from the same data. A line is a method, a path and perhaps a body.
var sessions = map[string]string{
	"helpdesk.har": tour,

	"helpdesk-pages.har": `
GET /
GET /assets/style.css
GET /assets/main.js
GET /assets/ticket.js` + tour,

	"helpdesk-second.har": `
GET /api/users/1
GET /api/tickets?assignee=3&priority=high
GET /api/tickets?q=badge
POST /api/tickets {"title":"Door sensor beeps","priority":"high","assignee_id":3}
POST /api/tickets/107/comments {"text":"The battery is flat."}
PATCH /api/tickets/107 {"status":"closed"}
GET /api/tickets/107
GET /api/tickets?status=closed
DELETE /api/tickets/104
GET /api/tickets/104
GET /api/tickets?page=2&per_page=3`,
}

const tour = `
GET /api/users
GET /api/users/2
GET /api/users/3
GET /api/users/9
GET /api/tickets
GET /api/tickets?status=open
GET /api/tickets?status=closed
GET /api/tickets?priority=high
GET /api/tickets?assignee=2
GET /api/tickets?q=printer
GET /api/tickets?status=open&q=wifi
GET /api/tickets?page=1&per_page=4
GET /api/tickets?page=2&per_page=4
GET /api/tickets/101
GET /api/tickets/101/comments
GET /api/tickets/102
GET /api/tickets/102/comments
GET /api/tickets/104
GET /api/tickets/104/comments
GET /api/tickets/990
POST /api/tickets {"title":"Kitchen tap drips","priority":"low","assignee_id":2}
GET /api/tickets/107
POST /api/tickets {"title":"Laptop will not charge"}
GET /api/tickets/108
POST /api/tickets {"priority":"high"}
GET /api/tickets
PATCH /api/tickets/108 {"priority":"high","assignee_id":1}
GET /api/tickets/108
PATCH /api/tickets/101 {"status":"closed"}
GET /api/tickets/101
PATCH /api/tickets/104 {"title":"Meeting room screen is dead","assignee_id":3}
GET /api/tickets/104
GET /api/tickets?status=open
POST /api/tickets/107/comments {"text":"A washer is on order."}
GET /api/tickets/107/comments
GET /api/tickets/107
POST /api/tickets/102/comments {"text":"New firmware is installed."}
GET /api/tickets/102/comments
POST /api/tickets/102/escalate
GET /api/tickets/105
DELETE /api/tickets/105
GET /api/tickets/105
DELETE /api/tickets/107
GET /api/tickets/107/comments
GET /api/tickets`

func main() {
	log.SetFlags(0)
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		log.Fatal(serve(os.Args[2]))
	} else if len(os.Args) != 3 || os.Args[1] != "record" {
		log.Fatal("usage: helpdesk serve 127.0.0.1:3000, or helpdesk record <directory>")
	}
	for name, session := range sessions {
		if err := os.WriteFile(filepath.Join(os.Args[2], name), record(session), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// serve runs the application, and says where once it takes requests.
func serve(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	log.Printf("The example helpdesk is at http://%s", listener.Addr())
	return http.Serve(listener, app.New(time.Now))
}

type object = map[string]any

// record plays a session and returns it as a HAR 1.2 file, with one entry a line.
func record(session string) []byte {
	now := time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)
	routes := app.New(func() time.Time { return now })
	var entries [][]byte
	for i, line := range strings.Split(strings.TrimSpace(session), "\n") {
		parts := strings.SplitN(line+" ", " ", 3)
		method, url, body := parts[0], "https://helpdesk.example"+parts[1], strings.TrimSpace(parts[2])
		now = now.Add(time.Duration(4+i%5) * time.Second)
		answer := httptest.NewRecorder()
		routes.ServeHTTP(answer, httptest.NewRequest(method, url, strings.NewReader(body)))

		request := message(len(body), object{"name": "Authorization", "value": "Bearer made-up-token-5d1c9b7e"})
		request["method"], request["url"], request["queryString"] = method, url, []object{}
		if body != "" {
			request["postData"] = object{"mimeType": "application/json", "text": body}
		}
		response := message(answer.Body.Len())
		response["status"], response["statusText"], response["redirectURL"] = answer.Code, "", ""
		response["content"] = object{"size": answer.Body.Len(), "mimeType": answer.Header().Get("Content-Type"),
			"text": answer.Body.String()}
		entry, err := json.Marshal(object{
			"startedDateTime": now, "time": 25, "request": request, "response": response,
			"cache": object{}, "timings": object{"send": 1, "wait": 23, "receive": 1},
		})
		if err != nil {
			panic(err) // every value above is plain JSON
		}
		entries = append(entries, entry)
	}
	return fmt.Appendf(nil,
		"{\"log\":{\"version\":\"1.2\",\"creator\":{\"name\":\"helpdesk\",\"version\":\"1\"},\"entries\":[\n%s\n]}}\n",
		bytes.Join(entries, []byte(",\n")))
}

func message(size int, headers ...object) object {
	return object{"httpVersion": "HTTP/1.1", "cookies": []object{}, "headers": append([]object{}, headers...),
		"headersSize": -1, "bodySize": size}
}

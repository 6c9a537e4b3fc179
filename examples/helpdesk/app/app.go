// Package app is a small made-up helpdesk, for the example recordings and for tests.
package app

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

type user struct {
	ID    int    `json:"id"`
	Name  string `json:"name"`
	Email string `json:"email"`
}

type ticket struct {
	ID           int       `json:"id"`
	Title        string    `json:"title"`
	Status       string    `json:"status"`
	Priority     string    `json:"priority"`
	Assignee     *user     `json:"assignee"`
	CommentCount int       `json:"comment_count"`
	CreatedAt    time.Time `json:"created_at"`
	UpdatedAt    time.Time `json:"updated_at"`

	comments []comment
}

type comment struct {
	ID        int       `json:"id"`
	TicketID  int       `json:"ticket_id"`
	Text      string    `json:"text"`
	CreatedAt time.Time `json:"created_at"`
}

// form is any request body. What it leaves out is empty.
type form struct {
	Title, Status, Priority, Text string
	AssigneeID                    int `json:"assignee_id"`
}

type helpdesk struct {
	now                     time.Time
	users                   []*user
	tickets                 []*ticket
	lastTicket, lastComment int
}

// New returns the application with its starting data. It reads the clock once for each request, which it answers one
// at a time.
func New(clock func() time.Time) http.Handler {
	h := newHelpdesk()
	routes := h.routes()
	var mu sync.Mutex
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		h.now = clock().UTC().Truncate(time.Second)
		routes.ServeHTTP(w, r)
	})
}

func newHelpdesk() *helpdesk {
	h := &helpdesk{
		now: time.Date(2026, 2, 23, 9, 0, 0, 0, time.UTC),
		users: []*user{{1, "Front desk", "desk@helpdesk.example"}, {2, "Facilities", "facilities@helpdesk.example"},
			{3, "Networks", "networks@helpdesk.example"}},
	}
	h.lastTicket, h.lastComment = 100, 500
	for i, f := range []form{
		{Title: "Printer jams on tray two", AssigneeID: 2, Text: "It only happens with thick paper."},
		{Title: "Guest wifi drops at noon", Priority: "high", AssigneeID: 3, Text: "The access point restarts."},
		{Title: "New badge for the loading dock", Status: "closed", AssigneeID: 1},
		{Title: "Meeting room screen flickers", Priority: "low"},
		{Title: "Printer toner is low", Status: "closed", Priority: "low", AssigneeID: 2},
		{Title: "VPN asks for a code twice", Priority: "high", AssigneeID: 3},
	} {
		h.now = h.now.Add(time.Duration(11+i) * time.Hour)
		if t := h.open(f); f.Text != "" {
			h.comment(t, f)
		}
	}
	return h
}

func (h *helpdesk) open(f form) *ticket {
	h.lastTicket++
	t := &ticket{ID: h.lastTicket, Status: "open", Priority: "normal", CreatedAt: h.now, comments: []comment{}}
	h.tickets = append(h.tickets, t)
	return h.update(t, f)
}

func (h *helpdesk) update(t *ticket, f form) *ticket {
	t.Title, t.Status, t.Priority = cmp.Or(f.Title, t.Title), cmp.Or(f.Status, t.Status), cmp.Or(f.Priority, t.Priority)
	t.Assignee, t.UpdatedAt = cmp.Or(h.user(f.AssigneeID), t.Assignee), h.now
	return t
}

func (h *helpdesk) comment(t *ticket, f form) comment {
	h.lastComment++
	t.comments = append(t.comments, comment{h.lastComment, t.ID, f.Text, h.now})
	t.CommentCount++
	return t.comments[len(t.comments)-1]
}

func (h *helpdesk) user(id int) *user {
	if id < 1 || id > len(h.users) {
		return nil
	}
	return h.users[id-1]
}

func (h *helpdesk) search(r *http.Request, _ form) (int, any) {
	query, found := r.URL.Query(), []*ticket{}
	for _, t := range slices.Backward(h.tickets) {
		if cmp.Or(query.Get("status"), t.Status) == t.Status &&
			cmp.Or(query.Get("priority"), t.Priority) == t.Priority &&
			(!query.Has("assignee") || t.Assignee != nil && t.Assignee.ID == number(query.Get("assignee"))) &&
			strings.Contains(strings.ToLower(t.Title), strings.ToLower(query.Get("q"))) {
			found = append(found, t)
		}
	}
	size := cmp.Or(number(query.Get("per_page")), 20)
	first := min((cmp.Or(number(query.Get("page")), 1)-1)*size, len(found))
	return 200, map[string]any{"tickets": found[first:min(first+size, len(found))], "total": len(found)}
}

func (h *helpdesk) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, answer func(*http.Request, form) (int, any)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			var f form
			_ = json.NewDecoder(r.Body).Decode(&f) // most requests have no body
			status, body := answer(r, f)
			if body == nil {
				w.WriteHeader(status)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	onTicket := func(pattern string, answer func(*ticket, form) (int, any)) {
		route(pattern, func(r *http.Request, f form) (int, any) {
			if i := slices.IndexFunc(h.tickets, func(t *ticket) bool {
				return t.ID == number(r.PathValue("id"))
			}); i >= 0 {
				return answer(h.tickets[i], f)
			}
			return problem(404, "no ticket %s", r.PathValue("id"))
		})
	}
	route("GET /api/users", func(*http.Request, form) (int, any) { return 200, h.users })
	route("GET /api/users/{id}", func(r *http.Request, _ form) (int, any) {
		if u := h.user(number(r.PathValue("id"))); u != nil {
			return 200, u
		}
		return problem(404, "no user %s", r.PathValue("id"))
	})
	route("GET /api/tickets", h.search)
	route("POST /api/tickets", func(_ *http.Request, f form) (int, any) {
		if f.Title == "" {
			return problem(422, "title is required")
		}
		return 201, h.open(f)
	})
	onTicket("GET /api/tickets/{id}", func(t *ticket, _ form) (int, any) { return 200, t })
	onTicket("PATCH /api/tickets/{id}", func(t *ticket, f form) (int, any) { return 200, h.update(t, f) })
	onTicket("DELETE /api/tickets/{id}", func(t *ticket, _ form) (int, any) {
		h.tickets = slices.DeleteFunc(h.tickets, func(other *ticket) bool { return other == t })
		return 204, nil
	})
	onTicket("GET /api/tickets/{id}/comments", func(t *ticket, _ form) (int, any) { return 200, t.comments })
	onTicket("POST /api/tickets/{id}/comments", func(t *ticket, f form) (int, any) { return 201, h.comment(t, f) })
	onTicket("POST /api/tickets/{id}/escalate", func(*ticket, form) (int, any) {
		return problem(403, "only a manager can escalate")
	})
	addFrontEnd(mux)
	return mux
}

func problem(status int, format string, args ...any) (int, any) {
	return status, map[string]string{"error": fmt.Sprintf(format, args...)}
}

func number(text string) int {
	n, _ := strconv.Atoi(text) // what is not a number counts as 0, which is no one's id
	return n
}

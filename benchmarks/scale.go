package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/rea-env/rea/internal/jsontree"
)

var statuses, priorities = []string{"open", "pending", "closed"}, []string{"low", "normal", "high"}

// measureScale serves the example helpdesk with more and more tickets.
func (b *bench) measureScale(ctx context.Context) error {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return fmt.Errorf("finding the checkout: %w", err)
	}
	bundle := filepath.Join(b.scratch, "helpdesk")
	recording := filepath.Join(strings.TrimSpace(string(root)), "examples", "helpdesk.har")
	if _, err := b.build(ctx, recording, bundle)(); err != nil {
		return err
	}
	var servers []*environment
	var measurements []func() (float64, error)
	for _, rows := range []int{100, 10_000, 100_000} {
		e, err := b.serve(ctx, bundle)
		if err == nil {
			err = e.loadTickets(rows, filepath.Join(b.scratch, "tickets.json"))
		}
		if err != nil {
			return err
		}
		servers, measurements = append(servers, e), append(measurements, b.writeThenPage(e, rows))
	}
	ms, err := b.medians(measurements...)
	if err != nil {
		return err
	}
	for i, c := range []struct {
		rows string
		most float64
	}{{"10,000", 2}, {"100,000", 20}} {
		b.row("A write, then a filtered page of 10, with "+c.rows+" rows", fmt.Sprintf("%.1f ms", ms[i+1]),
			fmt.Sprintf("%.1f ms, 100 rows", ms[0]), "", fmt.Sprintf("< %g ms", c.most), ms[i+1] < c.most)
	}
	few, err := servers[0].resident()
	many, manyErr := servers[2].resident()
	b.row("Memory after those calls, with 100,000 rows", fmt.Sprintf("%.0f MB", many),
		fmt.Sprintf("%.0f MB, 100 rows", few), "", "≤ 200 MB", many <= 200)
	return errors.Join(err, manyErr)
}

// loadTickets replaces the tickets with made-up ones, each with its own title and times.
func (e *environment) loadTickets(count int, file string) error {
	state, err := rpc(e.control, "/agentenv", "data/get", "{}").json()
	if err != nil {
		return err
	}
	document := state.At("/result/parts/0/data/rea_state")
	var entities []*jsontree.Value
	var ticket *jsontree.Value
	for _, entity := range document.Get("entities").Items() {
		if entity.Get("type").Text() == "/api/tickets" {
			ticket = entity.With("record_ordinals", nil)
		} else {
			entities = append(entities, entity)
		}
	}
	random, text := rand.New(rand.NewPCG(1, 1)), jsontree.NewString
	for id := 1; id <= count; id++ {
		created := time.Date(2020, 1, 1, 0, 7*id, 0, 0, time.UTC)
		fields := ticket.Get("fields").With("id", jsontree.NewInt(id)).
			With("title", text(fmt.Sprint("Made-up ticket number ", id))).
			With("status", text(statuses[random.IntN(3)])).With("priority", text(priorities[random.IntN(3)])).
			With("created_at", text(created.Format(time.RFC3339))).
			With("updated_at", text(created.Add(time.Duration(random.IntN(1e6))*time.Second).Format(time.RFC3339)))
		entities = append(entities, ticket.With("id", text(fmt.Sprint(id))).With("fields", fields))
	}
	if err := writeState(file, document, entities); err != nil {
		return err
	}
	return e.load("", file)
}

func writeState(file string, like *jsontree.Value, entities []*jsontree.Value) error {
	document := jsontree.NewObject(jsontree.M("rea_state", like.With("entities", jsontree.NewArray(entities...))))
	return os.WriteFile(file, document.Append(nil), 0o600)
}

// writeThenPage returns a measurement: the mean milliseconds that one client takes to change a ticket's status, and
// then to read a page of those with some status and priority.
func (b *bench) writeThenPage(e *environment, rows int) func() (float64, error) {
	random := rand.New(rand.NewPCG(2, 2))
	return func() (float64, error) {
		began, pairs := time.Now(), 0
		for ; time.Since(began) < b.duration; pairs++ {
			write := call{address: e.application, method: "PATCH",
				path: fmt.Sprint("/api/tickets/", 1+random.IntN(rows)),
				body: `{"status":"` + statuses[random.IntN(3)] + `"}`}
			query := "?per_page=10&status=" + statuses[random.IntN(3)]
			if rows > 100 && pairs%2 == 1 {
				query += "&priority=" + priorities[random.IntN(3)]
			}
			_, err := write.once()
			page, pageErr := e.get("/api/tickets" + query).json()
			if err = errors.Join(err, pageErr); err != nil || page.Get("tickets").Len() != 10 {
				return 0, errors.Join(err, fmt.Errorf("%s gave no page of 10", query))
			}
		}
		return 1000 * time.Since(began).Seconds() / float64(pairs), nil
	}
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rea-env/rea/internal/jsontree"
)

// build returns a measurement: the seconds that environment-build takes to write a bundle that serves from state.
func (b *bench) build(ctx context.Context, recording, bundle string) func() (float64, error) {
	return func() (float64, error) {
		if err := os.RemoveAll(bundle); err != nil {
			return 0, err
		}
		began := time.Now()
		output, err := exec.CommandContext(ctx, b.rea, "environment-build", recording, bundle, "--name", "measured",
			"--json").Output()
		seconds := time.Since(began).Seconds()
		if report, _ := jsontree.Parse(output); err != nil || !report.At("/state/served").IsTrue() {
			return 0, errors.Join(err,
				fmt.Errorf("%s did not build into a bundle with state: %.600s", recording, output))
		}
		return seconds, nil
	}
}

func (b *bench) measureBuilds(ctx context.Context) error {
	in := func(name string) string { return filepath.Join(b.scratch, name) }
	repeated, err := repeatReads(b.recording)
	if err != nil {
		return err
	}
	const rounds = 25
	for name, entries := range map[string][]*jsontree.Value{"repeated.har": repeated, "short.har": generated(rounds),
		"long.har": generated(10 * rounds)} {
		har := `{"log":{"version":"1.2","entries":` + jsontree.NewArray(entries...).String() + `}}`
		if err := os.WriteFile(in(name), []byte(har), 0o600); err != nil {
			return err
		}
	}
	seconds, err := b.medians(b.build(ctx, b.recording, in("other")), b.build(ctx, in("repeated.har"), in("other")),
		b.build(ctx, in("short.har"), in("other")), b.build(ctx, in("long.har"), in("other")))
	if err != nil {
		return err
	}
	b.row("Build, without tasks", fmt.Sprintf("%.2f s", seconds[0]), "", "", "< 1 s", seconds[0] < 1)
	growth := func(measure string, long, short float64, records int) {
		b.row(fmt.Sprintf("Build, %d records: %s", records, measure), fmt.Sprintf("%.2f s", long),
			fmt.Sprintf("%.2f s, a tenth of the records", short), fmt.Sprintf("%.1f", long/short), "≤ 15",
			long/short <= 15)
	}
	growth("the recording with its reads repeated", seconds[1], seconds[0], len(repeated))
	growth("a generated recording, all distinct", seconds[3], seconds[2], len(generated(10*rounds)))
	return nil
}

// repeatReads returns ten times a recording's entries. Only reads can be repeated without changing what it shows.
func repeatReads(path string) ([]*jsontree.Value, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	har, err := jsontree.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	entries := har.At("/log/entries").Items()
	isWrite := func(entry *jsontree.Value) bool { return entry.At("/request/method").Text() != "GET" }
	reads, extra := len(slices.DeleteFunc(slices.Clone(entries), isWrite)), 9*len(entries)
	var repeated []*jsontree.Value
	for _, entry := range entries {
		copies := 0
		if !isWrite(entry) {
			copies = extra / reads
			reads, extra = reads-1, extra-copies
		}
		repeated = append(repeated, slices.Repeat([]*jsontree.Value{entry}, 1+copies)...)
	}
	return repeated, nil
}

// generated records a made-up API for some rounds. Each reads a folder of its own, adds and edits a note,
// and deletes another.
func generated(rounds int) (entries []*jsontree.Value) {
	add := func(method, path, request string, status int, response string) {
		at := time.Date(2026, 3, 1, 9, 0, len(entries), 0, time.UTC).Format(time.RFC3339)
		body := ""
		if request != "" {
			body = fmt.Sprintf(`,"postData":{"mimeType":"application/json","text":%q}`, request)
		}
		entries = append(entries,
			jsontree.MustParse(
				fmt.Sprintf(
					`{"startedDateTime":%q,"time":20,"request":{"method":%q,"url":"https://notes.example/api%s",`+
						`"headers":[]%s},"response":{"status":%d,"headers":[],`+
						`"content":{"mimeType":"application/json","size":%d,"text":%q}}}`, at, method, path, body,
					status, len(response), response)))
	}
	for folder := 1; folder <= rounds; folder++ {
		note := func(id int, title string) string {
			return fmt.Sprintf(`{"id":%d,"title":"%s %d","folder":{"id":%d,"name":"Folder %d"},"done":false}`, id,
				title, id, folder, folder)
		}
		kept, dropped, added := 10_000+2*folder, 10_001+2*folder, 20_000+folder
		notes, item := fmt.Sprintf("/folders/%d/notes", folder), fmt.Sprintf("/notes/%d", added)
		add("GET", fmt.Sprintf("/folders/%d", folder), "", 200,
			fmt.Sprintf(`{"id":%d,"name":"Folder %d","note_count":2}`, folder, folder))
		add("GET", notes, "", 200, "["+note(kept, "Note")+","+note(dropped, "Note")+"]")
		add("POST", notes, fmt.Sprintf(`{"title":"Draft %d"}`, added), 201, note(added, "Draft"))
		add("GET", item, "", 200, note(added, "Draft"))
		add("PATCH", item, fmt.Sprintf(`{"title":"Final %d"}`, added), 200, note(added, "Final"))
		add("GET", item, "", 200, note(added, "Final"))
		add("DELETE", fmt.Sprintf("/notes/%d", dropped), "", 204, "")
		add("GET", notes, "", 200, "["+strings.Join([]string{note(kept, "Note"), note(added, "Final")}, ",")+"]")
	}
	return entries
}

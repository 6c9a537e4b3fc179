package capture

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/rea-env/rea/internal/fault"
)

type obj = map[string]any

// entry is a HAR entry under construction.
type entry obj

const site = "https://shop.example"

// call is a clean, successful exchange with a JSON answer.
func call(method, target, answer string) entry {
	if strings.HasPrefix(target, "/") {
		target = site + target
	}
	return entry{
		"startedDateTime": "2026-03-01T10:00:00.000Z", "time": 12.5,
		"request": obj{"method": method, "url": target, "headers": []any{}},
		"response": obj{"status": 200, "headers": []any{},
			"content": obj{"size": len(answer), "mimeType": "application/json", "text": answer}},
	}
}

// with sets the member at a dotted path, or removes it for nil.
func (e entry) with(path string, value any) entry {
	names, at := strings.Split(path, "."), obj(e)
	for _, name := range names[:len(names)-1] {
		if at[name] == nil {
			at[name] = obj{}
		}
		at = at[name].(obj)
	}
	if at[names[len(names)-1]] = value; value == nil {
		delete(at, names[len(names)-1])
	}
	return e
}

func (e entry) header(side, name string, value any) entry {
	return e.with(side+".headers", append(e[side].(obj)["headers"].([]any), obj{"name": name, "value": value}))
}

func (e entry) sending(contentType, body string) entry {
	return e.with("request.postData", obj{"mimeType": contentType, "text": body})
}

func (e entry) sendingJSON(body string) entry { return e.sending("application/json", body) }

func (e entry) inBase64(body []byte) entry {
	return e.with("response.content.text", base64.StdEncoding.EncodeToString(body)).
		with("response.content.encoding", "base64")
}

func harText(entries ...entry) []byte {
	data, err := json.Marshal(obj{"log": obj{"version": "1.2", "entries": append([]entry{}, entries...)}})
	if err != nil {
		panic(err)
	}
	return data
}

func write(t testing.TB, name string, data []byte) string {
	t.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(t.TempDir(), name)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return name
}

// mustRead imports a file, and returns its Evidence as a later command would load it.
func mustRead(t testing.TB, path string, options HAROptions) *Evidence {
	t.Helper()
	e, err := ReadHAR(t.Context(), path, options)
	if err == nil {
		e, err = Parse(e.Bytes())
	}
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func imported(t testing.TB, entries ...entry) *Evidence {
	t.Helper()
	return mustRead(t, write(t, "shop.har", harText(entries...)), HAROptions{})
}

func recordsOf(t testing.TB, e *Evidence) []Record {
	t.Helper()
	records, err := e.Records()
	if err != nil {
		t.Fatal(err)
	}
	return records
}

// lines is what a learner would see of a capture, one record a line.
func lines(t testing.TB, e *Evidence) string {
	t.Helper()
	var out []string
	for _, r := range recordsOf(t, e) {
		out = append(out, fmt.Sprintf("%s %s%s %s> %d %s", r.Method, r.Path, r.Query, shown(r.Request), r.Status,
			shown(r.Response)))
	}
	return strings.Join(out, "\n")
}

func shown(m Message) string {
	switch {
	case !m.Recorded:
		return "(not recorded)"
	case m.JSON != nil:
		return m.JSON.String()
	case len(m.Bytes) > 0:
		return fmt.Sprintf("%q", m.Bytes)
	}
	return ""
}

func warningsOf(t testing.TB, e *Evidence) string {
	t.Helper()
	var out []string
	for _, w := range e.Warnings(recordsOf(t, e)) {
		out = append(out, fmt.Sprintf("%s %d %v", w.Code, w.Count, w.Pointers))
	}
	return strings.Join(out, "\n")
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%v\nwant\n%v", got, want)
	}
}

func refused(t testing.TB, err error, code fault.Code, cause string) {
	t.Helper()
	var problem *fault.Error
	if !errors.As(err, &problem) || problem.Code != code || !strings.Contains(problem.Message, cause) ||
		problem.Remediation.Action == "" {
		t.Errorf("got %#v, want %s naming %q and a next step", err, code, cause)
	}
}

func compressed(coding string, data []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch coding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "br":
		w = brotli.NewWriterLevel(&out, 1)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	}
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join("..", "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("%s is absent", path)
	}
	return path
}

package wire

import (
	"bytes"
	"regexp"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// lines is NDJSON or JSON Lines, which is an array with one item to a line.
type lines struct{}

var linesType = regexp.MustCompile(`ndjson|jsonl|json-?lines|stream\+json`)

func readLines(m *capture.Message) bool {
	if !m.Recorded || !linesType.MatchString(m.ContentType) {
		return false
	}
	var items []*value
	for line := range bytes.Lines(m.Bytes) {
		if item, err := jsontree.Parse(line); err == nil {
			items = append(items, item)
		} else if len(bytes.TrimSpace(line)) > 0 {
			return false
		}
	}
	setJSON(m, jsontree.NewArray(items...))
	return true
}

func (lines) find(from recording) bool {
	return seq.Some(from.records, func(r record) bool { return readLines(&r.Request) || readLines(&r.Response) })
}

func (lines) unfold(records []record) []record {
	return each(records, func(r *record) {
		readLines(&r.Request)
		readLines(&r.Response)
	})
}

func (l lines) serve(s Session, r record, next handler) Answer {
	readLines(&r.Request)
	return dressed(l, next(s, r))
}

func (lines) dress(a *Answer) {
	if a.JSON.Kind() != jsontree.Array || !linesType.MatchString(a.ContentType) {
		return
	}
	var text []byte
	for _, item := range a.JSON.Items() {
		text = append(item.Append(text), '\n')
	}
	setText(&a.Message, text)
}

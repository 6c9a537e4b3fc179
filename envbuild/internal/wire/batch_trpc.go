package wire

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// trpcBatch is tRPC's batch link: /trpc/a,b?batch=1, with the inputs keyed by position.
type trpcBatch struct {
	Mounts []string `json:"mounts"`
}

func (b *trpcBatch) find(from recording) bool {
	for _, r := range from.records {
		if first := r.Response.JSON.Index(0); cmp.Or(first.Get("result"), first.Get("error")) != nil &&
			queryOf(r).Has("batch") {
			mount, _ := path.Split(r.Path)
			b.Mounts = seq.Unique(append(b.Mounts, mount))
		}
	}
	return b.Mounts != nil
}

func (b *trpcBatch) split(r record) (parts []record) {
	mount, names := path.Split(r.Path)
	if !slices.Contains(b.Mounts, mount) || !queryOf(r).Has("batch") {
		return nil
	}
	inputs := r.Request.JSON
	if isRead(r) {
		inputs, _ = jsontree.Parse([]byte(queryOf(r).Get("input")))
	}
	setQuery(&r, "batch", "")
	setQuery(&r, "input", "")
	for i, name := range strings.Split(strings.ReplaceAll(names, "%2C", ","), ",") {
		part, input := r, inputs.Get(strconv.Itoa(i))
		if part.Path = mount + name; !isRead(r) {
			setJSON(&part.Request, input)
		} else if input != nil {
			setQuery(&part, "input", input.String())
		}
		parts = append(parts, part)
	}
	return parts
}

func (b *trpcBatch) answerTo(batch record, i int, _ record) Answer {
	body := batch.Response.JSON.Index(i)
	if body == nil {
		return Answer{}
	}
	a := Answer{Status: http.StatusOK, Message: batch.Response}
	if failure := body.Get("error"); failure != nil {
		// A transformer such as superjson wraps the error in "json".
		status, _ := cmp.Or(failure.Get("json"), failure).Get("data", "httpStatus").Int()
		a.Status = cmp.Or(int(status), http.StatusInternalServerError)
	}
	setJSON(&a.Message, body)
	return a
}

func (b *trpcBatch) join(_ record, _ []record, answers []Answer) Answer {
	joined := jsonAnswer(answers[0].Status,
		jsontree.NewArray(seq.Map(answers, func(a Answer) *value { return cmp.Or(a.JSON, jsontree.NewNull()) })...))
	if joined.ContentType = answers[0].ContentType; seq.Some(answers, func(a Answer) bool {
		return a.Status != joined.Status
	}) {
		joined.Status = http.StatusMultiStatus
	}
	return joined
}

func (b *trpcBatch) unfold(records []record) []record { return unfoldBatches(b, records) }

func (b *trpcBatch) serve(s Session, r record, next handler) Answer { return serveBatch(b, s, r, next) }

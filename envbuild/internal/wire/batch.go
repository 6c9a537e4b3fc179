package wire

import (
	"fmt"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/limits"
)

// partStep sets the ordinals of a batch's calls apart: the first has the record's own, the second that plus partStep.
const partStep = 1_000_000

// Whole returns the ordinal of the record that a plain one came from.
func Whole(ordinal int) int { return ordinal % partStep }

// batching is a way to send several calls in one request.
type batching interface {
	// split returns the requests in a batch, or nil if r is none.
	split(r record) []record
	// answerTo returns the answer that a recorded batch got for its ith request. Its status is 0 if there is none.
	answerTo(batch record, i int, request record) Answer
	join(batch record, requests []record, answers []Answer) Answer
}

func unfoldBatches(b batching, records []record) (plain []record) {
	for _, r := range records {
		parts := b.split(r)
		if parts == nil {
			plain = append(plain, r)
		}
		for i, part := range parts {
			if a := b.answerTo(r, i, part); a.Status != 0 {
				// The calls ran in order, so none of them may seem to have raced with another.
				part.Ordinal, part.Status, part.Response, part.Elapsed = r.Ordinal+i*partStep, a.Status, a.Message, 0
				plain = append(plain, part)
			}
		}
	}
	return plain
}

// serveBatch runs a batch's calls in order. If the copy cannot honour one of them, it refuses them all.
func serveBatch(b batching, s Session, r record, next handler) Answer {
	parts := b.split(r)
	if parts == nil {
		return next(s, r)
	} else if len(parts) > limits.BatchCalls {
		return refuse(fmt.Sprintf("The batch has %d calls, and the copy takes at most %d.", len(parts),
			limits.BatchCalls))
	}
	answers, size, replayed := make([]Answer, len(parts)), 0, false
	for i, part := range parts {
		if answers[i] = next(s, part); answers[i].Refused != "" {
			answers[i].Why = fmt.Sprintf("Call %d of the batch: %s", i+1, answers[i].Why)
			return answers[i]
		}
		if size += len(answers[i].Bytes); size > limits.RecordedBody {
			return refuse("The answers to the batch are too large together. Send fewer calls in one.")
		}
		replayed = replayed || answers[i].Replayed
	}
	joined := b.join(r, parts, answers)
	joined.Replayed = replayed
	return joined
}

func jsonAnswer(status int, body *value) Answer {
	a := Answer{Status: status, Message: capture.Message{ContentType: "application/json"}}
	if setJSON(&a.Message, body); body == nil {
		a.ContentType = ""
	}
	return a
}

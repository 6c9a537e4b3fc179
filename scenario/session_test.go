package scenario

import (
	"context"
	"io"
	"net/http"
	"testing"
	"time"
)

func TestASessionSendsARequestThatHasNoBodyAndNoDeadline(t *testing.T) {
	s := newSite(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(time.Minute, cancel).Stop()
	steps := scenarioFor(t, newTab(t), s, `"actions": [{"action": "wait_for_timeout", "duration_ms": 1}]`)
	err := Lending{SignIn: steps}.Lend(ctx, func(session *Session) error {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+"/notes", nil)
		answer, err := session.RoundTrip(request)
		if err != nil {
			return err
		}
		body, err := io.ReadAll(answer.Body)
		holds(t, "the answer", string(body), `"/notes"`)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

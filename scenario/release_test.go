package scenario

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func TestReadsOutsideTheTabReachTheApplicationEveryTime(t *testing.T) {
	const twice = `(async () => { for (const _ of [1, 2]) await (await fetch('/count?' + WHO)).text(); ` +
		`await fetch('/done?' + WHO) })()`
	s := newSite(t, `<button onclick="window.open('/popup'); new Worker('/worker.js')">Go</button>`)
	s.page("/popup", `<script>`+strings.ReplaceAll(twice, "WHO", "'popup'")+
		`.then(() => opener.document.body.append(document.createElement('hr')))</script>`)
	s.answer("/worker.js", "text/javascript", strings.ReplaceAll(twice, "WHO", "'worker'"))
	var count atomic.Int32
	s.HandleFunc("/count", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		_, _ = fmt.Fprint(w, count.Add(1))
	})
	captureOn(t, launch(t), s, `"actions": [{"action": "click", "locator": {"kind": "css", "selector": "button"}},
		{"action": "wait_for", "locator": {"kind": "css", "selector": "hr"}, "state": "attached"}]`).completed(t)
	equal(t, "the popup's reads", len(s.saw("GET /count?popup")), 2)
	equal(t, "the worker's reads", len(s.saw("GET /count?worker")), 2)
}

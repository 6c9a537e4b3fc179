package learn_test

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/serve"
	"github.com/rea-env/rea/internal/jsontree"
)

// TestProtocols runs cases as TestCases does, but sends the further calls to the application port,
// and so through the codecs.
//
//	PUT /trees/1 {name:Elm} | If-Match: "7" => 200 $a | ETag: "8"    headers follow a body; of an answer's, only those named count
//	GET /trees => 200 <trees/> | Content-Type: text/xml               a body that is not JSON
//	GET /trees/1 => 200 {self:"HERE/trees/1"}                         HERE is the copy's address
//	GET /trees => refused some words                                  the words are part of the message
func TestProtocols(t *testing.T) {
	eachCase(t, "testdata/protocols/*.txt", func(t *testing.T, sent []capture.Record, further []string) {
		tools := need(manifest.Build(sent, manifest.Options{Rules: manifest.OptInRules()}))
		records := tools.Wire.Unfold(sent)
		run := &caseRun{model: learnWithoutFault(t, tools, records), ids: map[string]string{}}
		environment := need(serve.New(need(replica.New(tools, records, run.model)), serve.Options{}))
		server := need(environment.Start(t.Context(), serve.Network{AppPort: new(0)}))
		defer server.Close()
		for _, text := range further {
			run.checkServed(t, server.AppURL(), text)
		}
	})
}

func need[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (run *caseRun) checkServed(t *testing.T, address, text string) {
	text = strings.ReplaceAll(text, "HERE", address)
	for placeholder, id := range run.ids {
		text = strings.ReplaceAll(text, placeholder, id)
	}
	line := parseCaseLine(t, text)
	request := need(http.NewRequestWithContext(t.Context(), line.method, address+line.target,
		strings.NewReader(line.body)))
	for _, header := range append(line.sent, "Content-Type: "+line.contentType) {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response := need(http.DefaultTransport.RoundTrip(request))
	defer func() { _ = response.Body.Close() }()
	body, source := string(need(io.ReadAll(response.Body))), response.Header.Get("Rea-Source")
	right := source == "refused" && strings.Contains(body, line.response)
	if line.outcome != "refused" {
		want, got := capture.BodyJSON([]byte(line.response)), capture.BodyJSON([]byte(body))
		same := body == line.response || want != nil && (jsontree.Equal(want, got) || run.matches(line.response, body))
		right = source == "state" && strconv.Itoa(response.StatusCode) == line.outcome && same &&
			strings.HasPrefix(response.Header.Get("Content-Type"), line.responseType)
	}
	for _, header := range line.headers {
		name, value, _ := strings.Cut(header, ": ")
		right = right && response.Header.Get(name) == value
	}
	if !right {
		t.Errorf("%s\n got %d %q\n %v", text, response.StatusCode, body, response.Header)
	}
}

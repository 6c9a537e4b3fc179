package capture

import (
	"encoding/base64"
	"time"
	"unicode/utf8"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Exchange is a request that rea itself sent, with its answer. It holds credentials until it is sealed.
type Exchange struct {
	Method, URL               string
	Status                    int
	Sent, Received            []Header
	RequestBody, ResponseBody []byte
	Started                   time.Time
	Elapsed                   time.Duration
	Description               string // what the application's own documentation says of the route
}

// Exploration is the traffic of one run of the explorer.
type Exploration struct {
	Exchanges []*Exchange
	// Credentials names the request headers that sign in, and Secrets holds any other values that do.
	Credentials []string
	Secrets     []Secret
	Limitations []string
}

const (
	explorerID        = "rea-explore"
	descriptionMember = "_rea_description"
)

// Seal returns the traffic as capture Evidence of the kind that a HAR file gives, without its credentials.
// [Combine] takes it for the application of the recordings before it, whatever their address.
func (x Exploration) Seal() (*Evidence, error) {
	im, hider := &importer{secrets: newSecrets(x.Credentials, nil)}, secretHider(x.Secrets)
	for _, exchange := range x.Exchanges {
		if err := im.add(exchange.entry(hider)); err != nil {
			return nil, err
		}
	}
	records, gaps := im.finish(func(int) bool { return true })
	limitations := append([]string{
		"rea chose these requests; the application's own interface may never send them. Credentials are removed.",
		"Guesses at arguments and routes that the application refused or ignored are left out.",
	}, x.Limitations...)
	return (&Evidence{
		Provider: Provider{explorerID, "rea explorer", "1"}, PredicateType: "rea.web-network-capture",
		Operation:  OperationHAR,
		Parameters: im.secrets.withNames(object(str("format", "har"))),
		Confidence: "observed", Authority: "runtime-observation", Limitations: limitations,
		NormalizedResult: im.secrets.withStandIns(object(
			str("format", "har"), num("total_records", len(x.Exchanges)),
			member("records", jsontree.NewArray(records...)),
			member("gaps", warningArray(gaps)), member("limitations", jsontree.NewStrings(limitations)),
		)),
	}).Seal(), nil
}

// entry returns the exchange as a HAR entry.
func (x *Exchange) entry(hider *redactor) *jsontree.Value {
	message := func(headers []Header, name string, body []byte) *jsontree.Value {
		content := object(str("mimeType", (&Message{Headers: headers}).Header("Content-Type")))
		if utf8.Valid(body) {
			content = content.With("text", jsontree.NewString(hider.text(string(body))))
		} else {
			content = content.With("text", jsontree.NewString(base64.StdEncoding.EncodeToString(body))).
				With("encoding", jsontree.NewString("base64"))
		}
		if name == "postData" && len(body) == 0 {
			content = nil
		}
		return object(member("headers", jsontree.NewArray(seq.Map(headers, func(h Header) *jsontree.Value {
			return object(str("name", h.Name), str("value", hider.text(h.Value)))
		})...))).With(name, content)
	}
	entry := object(
		str("startedDateTime", x.Started.UTC().Format(time.RFC3339Nano)), num("time", x.Elapsed.Milliseconds()),
		member("request", message(x.Sent, "postData", x.RequestBody).
			With("method", jsontree.NewString(x.Method)).With("url", jsontree.NewString(hider.text(x.URL)))),
		member("response", message(x.Received, "content", x.ResponseBody).With("status", jsontree.NewInt(x.Status))))
	if x.Description != "" {
		entry = entry.With(descriptionMember, jsontree.NewString(x.Description))
	}
	return entry
}

// Walk says how a browser is to go through an application's interface by itself.
type Walk struct {
	URL     string
	Headers []Header // that sign in, for the URL's origin alone
	// Allows reports whether a page may send a request. One that it may not fails in the browser.
	Allows func(request *Record, navigates bool) bool
	// More returns further addresses to fetch, given all files so far, or nil.
	More     func([]PageFile) []string
	Pause    time.Duration // between two of those
	Progress func(doing string)
}

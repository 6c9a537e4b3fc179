package envbuild

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"unicode"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/live"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/weburl"
)

// DefaultRate is the most requests that a live application is sent in a second.
const DefaultRate = 20

// Application says how to reach a live application.
type Application struct {
	URL string
	// HeaderEnv holds NAME=VARIABLE pairs: each request gets that header, with the value of that environment variable.
	HeaderEnv []string
	// Browser, if set, sends the requests. SignedIn is its recording of how it signed in.
	Browser  Browser
	SignedIn *capture.Evidence
	// Reset, if set, restores the application's data.
	Reset func(context.Context) error
	Rate  int // 0 for the default
}

// Browser is a browser that has signed in to an application.
type Browser interface {
	http.RoundTripper
	// Secrets returns the values that it signs in with.
	Secrets() []capture.Secret
}

var headerName = regexp.MustCompile(`^[\w-]+$`)

// connect returns a client for the application's origin, and the path in its address.
func (a Application) connect(operation string) (*live.Client, string, error) {
	address, ok := weburl.Parse(a.URL)
	if !ok {
		return nil, "", invalidArgument(operation, "url",
			"the URL must be an absolute http or https one, without a user name or password",
			"Give the application's address, such as http://127.0.0.1:3000.")
	}
	if a.Rate < 0 {
		return nil, "", invalidArgument(operation, "rate", "the rate is negative",
			"Give the most requests in a second, or none for the default.")
	}
	client := &live.Client{Origin: weburl.Origin(a.URL), Transport: a.Browser, Rate: cmp.Or(a.Rate, DefaultRate)}
	for i, pair := range a.HeaderEnv {
		// Neither half is repeated in an error, since a value may have been given by mistake.
		name, variable, _ := strings.Cut(pair, "=")
		text := strings.TrimSpace(os.Getenv(variable))
		switch {
		case !headerName.MatchString(name) || variable == "":
			return nil, "", invalidArgument(operation, "header_env",
				fmt.Sprintf("header %d is not of the form NAME=VARIABLE", i+1),
				"Give a header's name and the name of an environment variable, as in Authorization=APP_AUTH.")
		case text == "" || strings.ContainsFunc(text, unicode.IsControl):
			return nil, "", fault.New(fault.ConfigurationInvalid,
				"the environment variable for the header "+name+" is unset, empty or more than one line",
				"Set it, for the rea process, to the header's whole value. Give the variable's name, not its value.")
		}
		client.Headers = append(client.Headers, capture.Header{Name: name, Value: text})
	}
	return client, strings.TrimSuffix(address.EscapedPath(), "/"), nil
}

// seal returns exchanges with the application as Evidence, without what signed them in.
func (a Application) seal(exchanges []*capture.Exchange, limitations []string) (*capture.Evidence, error) {
	x := capture.Exploration{Exchanges: exchanges, Limitations: limitations}
	for _, pair := range a.HeaderEnv {
		name, _, _ := strings.Cut(pair, "=")
		x.Credentials = append(x.Credentials, name)
	}
	if a.Browser != nil {
		x.Secrets = a.Browser.Secrets()
	}
	return x.Seal()
}

package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
)

// debuggerAddress asks a running browser for its WebSocket, having checked that it has the tab. Whatever the
// browser answers, the address stays on the endpoint's own host and port.
func debuggerAddress(ctx context.Context, choice browserChoice) (string, error) {
	endpoint, _ := url.Parse(choice.CDPEndpoint)
	var version struct{ WebSocketDebuggerURL string }
	var targets []struct{ ID, Type string }
	err := askBrowser(ctx, endpoint.Host, "/json/version", &version)
	if err == nil {
		err = askBrowser(ctx, endpoint.Host, "/json/list", &targets)
	}
	socket, parseErr := url.Parse(version.WebSocketDebuggerURL)
	if err = cmp.Or(err, parseErr); err != nil {
		return "", cmp.Or[error](ctx.Err(),
			fault.New(fault.ProviderUnavailable, fmt.Sprintf("no browser answers at %s: %v", endpoint.Host, err),
				"Start one with --remote-debugging-port and its own --user-data-dir, or use the launch mode."))
	}
	var tabs []string
	for _, t := range targets {
		if t.Type == "page" {
			tabs = append(tabs, t.ID)
		}
	}
	if !slices.Contains(tabs, choice.TargetID) {
		return "", fault.New(fault.ProviderUnavailable, fmt.Sprintf("the browser has no tab %.60q", choice.TargetID),
			fmt.Sprintf("Set target_id to one of details.target_ids; http://%s/json/list describes them.",
				endpoint.Host)).With("target_ids", tabs)
	}
	return (&url.URL{Scheme: "ws", Host: endpoint.Host, Path: socket.Path}).String(), nil
}

func askBrowser(ctx context.Context, host, route string, answer any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+host+route, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request) // no proxy and no redirect
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if json.NewDecoder(io.LimitReader(response.Body, limits.ScenarioFile)).Decode(answer) != nil {
		return errors.New("what answers there is not a DevTools endpoint")
	}
	return nil
}

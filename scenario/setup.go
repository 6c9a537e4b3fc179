package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/chromedp/cdproto"
	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/weburl"
)

// refuseServiceWorkers leaves a registration pending for ever, which applications take more calmly than an error.
const refuseServiceWorkers = `if (self.ServiceWorkerContainer) ServiceWorkerContainer.prototype.register = () => new ` +
	`Promise(() => {})`

// send runs a command for its effect.
func send[P, R any](ctx context.Context, session cdp.Session, command cdp.Command[P, R], params P) error {
	_, err := cdp.Call(ctx, session, command, params)
	return err
}

// reachServer makes the tab's requests go to the application, not to a cache or, if they are blocked, a service worker.
func (t *tab) reachServer(ctx context.Context, blockServiceWorkers bool) error {
	err := send(ctx, t, network.SetCacheDisabled, network.SetCacheDisabledParams{CacheDisabled: true})
	if err != nil || !blockServiceWorkers {
		return err
	}
	return cmp.Or(
		send(ctx, t, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true}),
		send(ctx, t, page.AddScriptToEvaluateOnNewDocument,
			page.AddScriptToEvaluateOnNewDocumentParams{Source: refuseServiceWorkers}))
}

// emulate applies the scenario's environment. All of it lapses when rea disconnects.
func (r *run) emulate(ctx context.Context) error {
	e, t := r.Environment, r.tab
	locale := cmp.Or(e.Locale, "en-US")
	err := cmp.Or(
		t.reachServer(ctx, e.ServiceWorkers != "allow"),
		send(ctx, t, emulation.SetDeviceMetricsOverride,
			emulation.SetDeviceMetricsOverrideParams{Width: int64(cmp.Or(e.Viewport.Width, 1280)),
				Height:            int64(cmp.Or(e.Viewport.Height, 720)),
				DeviceScaleFactor: cmp.Or(e.Viewport.DeviceScaleFactor, 1)}),
		send(ctx, t, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
			{Name: "prefers-color-scheme", Value: cmp.Or(e.ColorScheme, "light")},
			{Name: "prefers-reduced-motion", Value: cmp.Or(e.ReducedMotion, "reduce")}}}),
		send(ctx, t, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}),
		send(ctx, t, emulation.SetUserAgentOverride,
			emulation.SetUserAgentOverrideParams{UserAgent: r.browser.agent, AcceptLanguage: locale}),
		refused(path{"environment", "locale"},
			send(ctx, t, emulation.SetLocaleOverride, emulation.SetLocaleOverrideParams{Locale: locale})),
		refused(path{"environment", "timezone"}, send(ctx, t, emulation.SetTimezoneOverride,
			emulation.SetTimezoneOverrideParams{TimezoneID: cmp.Or(e.Timezone, "UTC")})))
	if err != nil || r.Browser.Mode == "connect" {
		return err
	}
	return send(ctx, r.browser.session(), cdpbrowser.SetDownloadBehavior,
		cdpbrowser.SetDownloadBehaviorParams{Behavior: "deny"})
}

// refused blames a member of the scenario for a command that the browser would not take.
func refused(at path, err error) error {
	var protocol *cdproto.Error
	var script scriptError
	if !errors.As(err, &protocol) && !errors.As(err, &script) {
		return err
	}
	return fault.Invalid(capture.OperationScenario, "Correct that member of the scenario.",
		fault.Issue{Path: at, Reason: "invalid_value", Message: fmt.Sprintf("the browser refused %s: %v", at, err)})
}

// seed fills the browser's storage. Web storage is written from an empty page that stands in for the origin, so no
// script of the application runs first, and a later page that changes an entry does not get it back.
func (r *run) seed(ctx context.Context) error {
	for i, c := range r.Storage.Cookies {
		err := send(ctx, r.tab, network.SetCookies, network.SetCookiesParams{Cookies: []*network.CookieParam{{
			Name: c.Name, Value: r.values.text(c.Value), URL: c.Destination.URL, Path: "/",
			HTTPOnly: c.HTTPOnly, Secure: c.Secure, SameSite: network.CookieSameSite(c.SameSite)}}})
		if err != nil {
			return refused(path{"storage", "cookies", i}, err)
		}
	}
	r.recorder.set(func() { r.recorder.blank = true })
	defer r.recorder.set(func() { r.recorder.blank = false })
	return cmp.Or(r.seedStores(ctx, "local_storage", "localStorage", r.Storage.LocalStorage),
		r.seedStores(ctx, "session_storage", "sessionStorage", r.Storage.SessionStorage))
}

func (r *run) seedStores(ctx context.Context, member, object string, stores []originStore) error {
	for i, store := range stores {
		entries := [][2]string{}
		for _, e := range store.Entries {
			entries = append(entries, [2]string{e.Name, r.values.text(e.Value)})
		}
		if err := r.tab.navigate(ctx, weburl.Origin(store.Origin)+"/rea-seed-storage", "load"); err != nil {
			return err
		}
		err := r.tab.evaluate(ctx, nil, `(object, entries) => entries.forEach(entry => self[object].setItem(...entry))`,
			object, entries)
		if err != nil {
			return refused(path{"storage", member, i}, err)
		}
	}
	return nil
}

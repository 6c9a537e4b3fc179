package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
)

// closeGrace is how long a launched browser may take to exit by itself before it is killed.
const closeGrace = 5 * time.Second

// browser is a connection to a browser and one of its tabs.
type browser struct {
	// life ends when the browser is closed or lost. No caller's context ends it, so that closing is always orderly.
	life    context.Context
	release func()
	scratch string // for the temporary files of a launched browser; chromedp makes and removes its profile
	product string
	agent   string
}

func (b *browser) session() *chromedp.Browser { return chromedp.FromContext(b.life).Browser }

// open launches a browser or connects to one, within ctx. A launched one is never shown a variable that holds
// one of the secrets. One that will be lent outlives Ctrl-C, so that its borrower can clean up through it.
func open(ctx context.Context, choice browserChoice, secrets map[string]string, lent bool) (*browser, error) {
	b := &browser{}
	var allocator context.Context
	var cancelAllocator context.CancelFunc
	// chromedp would print protocol messages, which hold captured text, to the standard logger.
	options := []chromedp.ContextOption{chromedp.WithLogf(func(string, ...any) {})}
	if choice.Mode == "connect" {
		address, err := debuggerAddress(ctx, choice)
		if err != nil {
			return nil, err
		}
		allocator, cancelAllocator = remote.NewAllocator(context.Background(), address, remote.NoModifyURL)
		options = append(options, chromedp.WithTargetID(target.ID(choice.TargetID)), chromedp.WithDetachOnCancel())
	} else {
		flags, err := b.launchOptions(choice, secrets)
		if err != nil {
			return nil, err
		}
		if lent {
			flags = append(flags, chromedp.ModifyCmdFunc(func(command *exec.Cmd) { command.SysProcAttr = ownGroup() }))
		}
		allocator, cancelAllocator = chromedp.NewExecAllocator(context.Background(), flags...)
	}
	life, cancelTab := chromedp.NewContext(allocator, options...)
	b.life, b.release = life, func() { cancelTab(); cancelAllocator() }

	stop := context.AfterFunc(ctx, cancelAllocator)
	version, err := chromedp.Call(life, cdpbrowser.GetVersion, cdp.Empty{})
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		b.release()
		return nil, cmp.Or(b.removeScratch(), ctx.Err(), startFailure(choice, err))
	}
	b.product, b.agent = version.Product, version.UserAgent
	return b, nil
}

func startFailure(choice browserChoice, err error) error {
	action := "Check that the path names Chromium, Chrome or Edge and that it starts by hand."
	switch {
	case choice.Mode == "connect":
		action = "Check that the browser is still running, and that target_id is one of its tabs."
	case errors.Is(err, chromedp.ErrNoDisplay):
		return fault.New(fault.ProviderUnavailable, "a visible browser needs a display, and neither DISPLAY nor WAYLAND_DISPLAY is set",
			"Run it on a desktop, or let a scenario with headless left on do the clicking: "+
				"rea clone --scenario, or rea capture-browser-scenario.")
	case strings.Contains(err.Error(), "sandbox"):
		action = "Where the system offers no sandbox, as in many containers, set REA_BROWSER_NO_SANDBOX=true and record only applications that you trust."
	}
	return fault.New(fault.ProviderUnavailable, fmt.Sprintf("the browser could not be used: %.1000s", err.Error()), action)
}

// close leaves a connected browser running. Of a launched one it leaves neither a process nor a file.
func (b *browser) close() error {
	var profile error
	if b.scratch != "" && b.life.Err() == nil {
		ctx, cancel := context.WithTimeout(b.life, closeGrace)
		// Of Cancel's errors only this one matters: release kills a browser that did not exit.
		if stuck, ok := errors.AsType[*fs.PathError](chromedp.Cancel(ctx)); ok && filepath.IsAbs(stuck.Path) {
			profile = remains(stuck, filepath.Dir(stuck.Path))
		}
		cancel()
	}
	b.release()
	return cmp.Or(b.removeScratch(), profile)
}

func remains(err error, folder string) error {
	return fault.New(fault.CleanupIncomplete, "the browser's files could not be removed: "+err.Error(),
		fmt.Sprintf("Delete the browser's temporary folder by hand, at or above %s: it may hold the application's cookies.", folder))
}

// removeScratch tries for a while, because the children of a killed browser may still be writing.
func (b *browser) removeScratch() error {
	if b.scratch == "" {
		return nil
	}
	var err error
	for end := time.Now().Add(closeGrace); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
		if err = os.RemoveAll(b.scratch); err == nil {
			return nil
		}
	}
	return remains(err, b.scratch)
}

func (b *browser) launchOptions(choice browserChoice, secrets map[string]string) ([]chromedp.ExecAllocatorOption, error) {
	executable, err := findBrowser(choice.ExecutablePath)
	if err != nil {
		return nil, err
	}
	noSandbox, err := strconv.ParseBool(cmp.Or(os.Getenv("REA_BROWSER_NO_SANDBOX"), "false"))
	if err != nil {
		return nil, fault.New(fault.ConfigurationInvalid, "REA_BROWSER_NO_SANDBOX is neither true nor false",
			"Set it to true or false, or unset it.").With("settings", []string{"REA_BROWSER_NO_SANDBOX"})
	}
	// Chromium keeps a socket in its temporary folder, and dies if the path does not fit a socket address.
	parent := os.TempDir()
	if runtime.GOOS == "linux" && len(parent) > 40 {
		parent = "/tmp"
	}
	if b.scratch, err = os.MkdirTemp(parent, "rea-"); err != nil {
		return nil, fault.New(fault.ProviderUnavailable, "no folder for the browser's profile: "+err.Error(), "Point TMPDIR at a folder that can be written.")
	}
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(executable), chromedp.NoInheritEnv, chromedp.Env(browserEnvironment(secrets)...),
		chromedp.Env("TMPDIR="+b.scratch, "TEMP="+b.scratch, "TMP="+b.scratch, "CHROME_CONFIG_HOME="+b.scratch),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-back-forward-cache", true),
		chromedp.Flag("disable-features", "Translate,OptimizationHints,MediaRouter,AutofillServerCommunication,NetworkTimeServiceQuerying,PasswordLeakDetection"))
	if noSandbox {
		options = append(options, chromedp.NoSandbox)
	}
	if choice.Headless != nil && !*choice.Headless {
		options = append(options, chromedp.VisibleWindow)
	}
	return options, nil
}

// browserEnvironment returns the few variables that a browser needs to find its libraries, display and proxy.
func browserEnvironment(secrets map[string]string) []string {
	needed := strings.Fields(`PATH HOME USER LOGNAME LANG LANGUAGE TZ DISPLAY XAUTHORITY WAYLAND_DISPLAY DBUS_SESSION_BUS_ADDRESS
		XDG_RUNTIME_DIR XDG_SESSION_TYPE XDG_CURRENT_DESKTOP XDG_DATA_DIRS LD_LIBRARY_PATH FONTCONFIG_FILE FONTCONFIG_PATH
		HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY CHROME_DEVEL_SANDBOX LC_ALL LC_CTYPE
		SYSTEMROOT SYSTEMDRIVE WINDIR USERPROFILE LOCALAPPDATA APPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86)`)
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, text, _ := strings.Cut(variable, "=")
		for _, secret := range secrets {
			if secret != "" && text == secret || len(secret) >= shortestPageSecret && strings.Contains(text, secret) {
				return true
			}
		}
		return !slices.Contains(needed, strings.ToUpper(name))
	})
}

func findBrowser(given string) (string, error) {
	const install = "Install Chromium or Chrome (on Debian: apt install chromium), or name one in REA_BROWSER or browser.executable_path."
	from := "browser.executable_path"
	if given == "" {
		given, from = os.Getenv("REA_BROWSER"), "REA_BROWSER"
	}
	if given != "" {
		found, err := exec.LookPath(given)
		if errors.Is(err, fs.ErrPermission) {
			return "", fault.New(fault.AccessDenied, fmt.Sprintf("%s names %q, which may not be run", from, given), "Make it executable, or name another browser.")
		} else if err != nil {
			return "", fault.New(fault.ProviderUnavailable, fmt.Sprintf("%s names %q, and there is no such program", from, given), install)
		}
		return found, nil
	}
	candidates := strings.Fields("chromium chromium-browser google-chrome google-chrome-stable chrome microsoft-edge msedge")
	switch runtime.GOOS {
	case "darwin":
		for _, app := range []string{"Chromium", "Google Chrome", "Microsoft Edge"} {
			candidates = append(candidates, "/Applications/"+app+".app/Contents/MacOS/"+app)
		}
	case "windows":
		for _, app := range []string{`Chromium\Application\chrome.exe`, `Google\Chrome\Application\chrome.exe`, `Microsoft\Edge\Application\msedge.exe`} {
			for _, root := range []string{"LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"} {
				candidates = append(candidates, filepath.Join(os.Getenv(root), app))
			}
		}
	}
	for _, candidate := range candidates {
		if found, err := exec.LookPath(candidate); err == nil {
			return found, nil
		}
	}
	return "", fault.New(fault.ProviderUnavailable, "no Chromium, Chrome or Edge was found on this machine", install)
}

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
		return "", cmp.Or[error](ctx.Err(), fault.New(fault.ProviderUnavailable, fmt.Sprintf("no browser answers at %s: %v", endpoint.Host, err),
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
			fmt.Sprintf("Set target_id to one of details.target_ids; http://%s/json/list describes them.", endpoint.Host)).With("target_ids", tabs)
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

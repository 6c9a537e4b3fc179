package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/chromedp"

	"github.com/rea-env/rea/internal/fault"
)

func (b *browser) launchOptions(choice browserChoice, secrets map[string]string) ([]chromedp.ExecAllocatorOption,
	error) {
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
		return nil, fault.New(fault.ProviderUnavailable, "no folder for the browser's profile: "+err.Error(),
			"Point TMPDIR at a folder that can be written.")
	}
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(executable), chromedp.NoInheritEnv, chromedp.Env(browserEnvironment(secrets)...),
		chromedp.Env("TMPDIR="+b.scratch, "TEMP="+b.scratch, "TMP="+b.scratch, "CHROME_CONFIG_HOME="+b.scratch),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-back-forward-cache", true),
		chromedp.Flag("disable-features",
			"Translate,OptimizationHints,MediaRouter,AutofillServerCommunication,"+
				"NetworkTimeServiceQuerying,PasswordLeakDetection"))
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
	needed := strings.Fields(`
		PATH HOME USER LOGNAME LANG LANGUAGE TZ DISPLAY XAUTHORITY WAYLAND_DISPLAY DBUS_SESSION_BUS_ADDRESS
		XDG_RUNTIME_DIR XDG_SESSION_TYPE XDG_CURRENT_DESKTOP XDG_DATA_DIRS LD_LIBRARY_PATH FONTCONFIG_FILE
		FONTCONFIG_PATH HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY CHROME_DEVEL_SANDBOX LC_ALL LC_CTYPE SYSTEMROOT
		SYSTEMDRIVE WINDIR USERPROFILE LOCALAPPDATA APPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86)`)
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
	const install = "Install Chromium or Chrome (on Debian: apt install chromium), " +
		"or name one in REA_BROWSER or browser.executable_path."
	from := "browser.executable_path"
	if given == "" {
		given, from = os.Getenv("REA_BROWSER"), "REA_BROWSER"
	}
	if given != "" {
		found, err := exec.LookPath(given)
		if errors.Is(err, fs.ErrPermission) {
			return "", fault.New(fault.AccessDenied, fmt.Sprintf("%s names %q, which may not be run", from, given),
				"Make it executable, or name another browser.")
		} else if err != nil {
			return "", fault.New(fault.ProviderUnavailable,
				fmt.Sprintf("%s names %q, and there is no such program", from, given), install)
		}
		return found, nil
	}
	candidates := strings.Fields(
		"chromium chromium-browser google-chrome google-chrome-stable chrome microsoft-edge msedge")
	switch runtime.GOOS {
	case "darwin":
		for _, app := range []string{"Chromium", "Google Chrome", "Microsoft Edge"} {
			candidates = append(candidates, "/Applications/"+app+".app/Contents/MacOS/"+app)
		}
	case "windows":
		for _, app := range []string{`Chromium\Application\chrome.exe`, `Google\Chrome\Application\chrome.exe`,
			`Microsoft\Edge\Application\msedge.exe`} {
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

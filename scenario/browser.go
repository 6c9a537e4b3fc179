package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"

	"github.com/rea-env/rea/internal/fault"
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
		return fault.New(fault.ProviderUnavailable,
			"a visible browser needs a display, and neither DISPLAY nor WAYLAND_DISPLAY is set",
			"Run it on a desktop, or let a scenario with headless left on do the clicking: "+
				"rea clone --scenario, or rea capture-browser-scenario.")
	case strings.Contains(err.Error(), "sandbox"):
		action = "Where the system offers no sandbox, as in many containers, " +
			"set REA_BROWSER_NO_SANDBOX=true and record only applications that you trust."
	}
	return fault.New(fault.ProviderUnavailable, fmt.Sprintf("the browser could not be used: %.1000s", err.Error()),
		action)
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
		fmt.Sprintf("Delete the browser's temporary folder by hand, at or above %s: "+
			"it may hold the application's cookies.", folder))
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

package main

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/scenario"
)

// access is the flags that say how to sign in to a live application, and how to reset it.
type access struct {
	scenario, resetCommand string
	walker                 *envbuild.Walker // to be set, if the front end is wanted
}

func accessFlags(command *cobra.Command, app *envbuild.Application) *access {
	a, flags := &access{}, command.Flags()
	flags.StringArrayVar(&app.HeaderEnv, "header-env", nil,
		"send the header NAME with the value of an environment variable, given as `NAME=VARIABLE` (repeatable)")
	flags.StringVar(&a.scenario, "scenario", "",
		"sign in by the steps in this `file`, and send the requests through that browser")
	flags.StringVar(&a.resetCommand, "reset-command", "",
		"a shell `command` that restores the application's data, and ends when it is ready")
	return a
}

// use completes an application by the flags, and does some work while any browser is open.
func (a *access) use(ctx context.Context, c *console, app *envbuild.Application, work func() error) error {
	if a.resetCommand != "" {
		app.Reset = func(ctx context.Context) error { return runReset(ctx, a.resetCommand) }
	}
	browser := scenario.Lending{URL: app.URL, Pages: a.walker != nil}
	if a.scenario != "" {
		var err error
		if browser.SignIn, err = c.readScenario(ctx, a.scenario); err != nil {
			return err
		}
		c.progress("Signing in")
	}
	return browser.Lend(ctx, func(session *scenario.Session) error {
		if browser.SignIn != nil {
			app.Browser, app.SignedIn = session, session.Recording
		}
		if a.walker != nil {
			*a.walker = session
		}
		return work()
	})
}

// runReset runs a reset to its end even if ctx ends, since half of one is worse than none. Its output may hold
// credentials, so it is not kept.
func runReset(ctx context.Context, line string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	shell, flag := "sh", "-c"
	if runtime.GOOS == "windows" {
		shell, flag = "cmd", "/C"
	}
	limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Minute)
	defer cancel()
	if err := exec.CommandContext(limited, shell, flag, line).Run(); err != nil {
		return fault.New(fault.ExecutionFailure, fmt.Sprintf("the reset command failed: %v", err),
			"Run it by itself to see why. The application may not have its starting data.")
	}
	return nil
}

// Command rea turns a recording of a web application into an offline copy that agents can practise on.
//
// Each command has its own file, which calls register from init.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/rea-env/rea"
	"github.com/spf13/cobra"

	"github.com/rea-env/rea/internal/fault"
)

// The headings of the help page, for cobra.Command.GroupID.
const (
	groupEnvironments = "environments"
	groupRecordings   = "recordings"
	groupAgents       = "agents"
)

var commands []func(*console) *cobra.Command

// register adds a command. Its RunE prints one result with console.print, or returns an error.
func register(command func(*console) *cobra.Command) { commands = append(commands, command) }

// exitStatus is the error of a command that has printed its result and still must not exit 0.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	ctx, cancel := context.WithCancel(context.Background())
	var signalled atomic.Int32
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		signalled.Store(signalStatus(<-signals))
		cancel()
		os.Exit(int(signalStatus(<-signals)))
	}()
	status := run(ctx, &console{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}, os.Args[1:])
	if s := signalled.Load(); s != 0 {
		status = int(s)
	}
	os.Exit(status)
}

func run(ctx context.Context, c *console, args []string) int {
	root := newRoot(c)
	root.SetArgs(args)
	started := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		if err := command.ValidateRequiredFlags(); err != nil {
			return err
		}
		if err := command.ValidateFlagGroups(); err != nil {
			return err
		}
		if c.format != "" && c.format != "text" && c.format != "json" {
			return fmt.Errorf("--format is %q; it takes text or json", c.format)
		}
		started = true
		return nil
	}
	command, err := root.ExecuteContextC(ctx)
	c.endProgress()
	var status exitStatus
	switch {
	case err == nil:
		return 0
	case errors.As(err, &status):
		return int(status)
	case !started:
		// Parsing stops at the first bad argument, perhaps before it reaches the flag that asks for JSON.
		line := " " + strings.Join(args, " ") + " "
		c.jsonFlag = strings.Contains(line, " --json ") || strings.Contains(line, " --format json ") ||
			strings.Contains(line, " --format=json ")
		err = fault.Invalid(command.Name(), fmt.Sprintf("Run `%s --help`.", command.CommandPath()),
			fault.Issue{Path: []any{}, Reason: "invalid_value",
				Message: strings.Join(strings.Fields(err.Error()), " ")})
	}
	c.fail(fault.From(err))
	return 1
}

func newRoot(c *console) *cobra.Command {
	root := &cobra.Command{
		Use:   "rea",
		Short: "Turn a recording of a web application into an offline copy that agents can practise on",
		Example: `  rea environment-serve shop.har --app-port 8080   # try a recording at once
  rea environment-build shop.har ./shop            # write a bundle to share or train on
  rea mcp                                          # let an agent do all of this`,
		Version:       rea.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(c.stdin)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.AddGroup(
		&cobra.Group{ID: groupEnvironments, Title: "Environments:"},
		&cobra.Group{ID: groupRecordings, Title: "Recordings:"},
		&cobra.Group{ID: groupAgents, Title: "Agents:"},
	)
	root.PersistentFlags().StringVar(&c.format, "format", "", "text for people (the default) or json for programs")
	root.PersistentFlags().BoolVar(&c.jsonFlag, "json", false, "the same as --format json")
	completeWith(root, "format", "text", "json")
	for _, command := range commands {
		root.AddCommand(command(c))
	}
	return root
}

// takes checks the number of arguments, and shows the usage line when it is wrong. A negative most is no limit.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing: %s", command.UseLine())
		case most >= 0 && len(args) > most:
			return fmt.Errorf("%q is one argument too many: %s", args[most], command.UseLine())
		}
		return nil
	}
}

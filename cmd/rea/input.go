package main

import (
	"context"
	"strings"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/textfile"
	"github.com/rea-env/rea/scenario"
)

// readInput reads an <input> argument: inline JSON, "-" for stdin, or a file.
func (c *console) readInput(ctx context.Context, argument string) ([]byte, error) {
	if strings.HasPrefix(strings.TrimSpace(argument), "{") {
		return []byte(argument), nil
	}
	return interruptible(ctx, func() ([]byte, error) {
		if argument == "-" {
			return textfile.ReadFrom(c.stdin, "standard input", 0, limits.EvidenceFile)
		}
		return textfile.Read(argument, limits.EvidenceFile)
	})
}

func (c *console) readScenario(ctx context.Context, argument string) (*scenario.Scenario, error) {
	input, err := c.readInput(ctx, argument)
	if err != nil {
		return nil, err
	}
	return scenario.Parse(input)
}

func capturesAt(paths []string) []envbuild.Capture {
	return seq.Map(paths, func(path string) envbuild.Capture { return envbuild.Capture{Path: path} })
}

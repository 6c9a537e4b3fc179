// Command benchmarks measures a rea binary built from this checkout on the Gitea recording, each figure beside its
// baseline in the same run, and prints a Markdown table and the targets that were missed.
// Everything listens on loopback and ends with the command.
//
//	go run ./benchmarks [-mitmdump PATH] gitea/record.har
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// bench is one run: its settings, its scratch folder and the rows so far.
type bench struct {
	recording, mitmdump, rea, scratch string
	clients, rounds, episodes         int
	duration                          time.Duration
	only                              string
	rows, missed                      []string
	children                          []*exec.Cmd
}

func main() {
	var b bench
	flag.StringVar(&b.mitmdump, "mitmdump", "mitmdump", "the `program` from the PyPI package mitmproxy")
	flag.IntVar(&b.clients, "clients", 16, "keep-alive connections")
	flag.IntVar(&b.rounds, "rounds", 5, "runs of each measurement; the median is reported")
	flag.IntVar(&b.episodes, "episodes", 100_000, "live episodes")
	flag.DurationVar(&b.duration, "duration", time.Second, "length of one run")
	flag.StringVar(&b.only, "only", "build start serve scale", "the `parts` to measure")
	baseline := flag.Bool("baseline", false, "be the baseline server, for the answers in a folder")
	flag.Parse()
	if flag.NArg() != 1 || b.clients < 1 || b.rounds < 1 || b.episodes < 1 || b.duration <= 0 {
		fmt.Fprintln(os.Stderr, "usage: go run ./benchmarks [flags] GITEA_RECORDING.har")
		flag.PrintDefaults()
		os.Exit(2)
	}
	run := b.run
	if b.recording = flag.Arg(0); *baseline {
		run = func() error { return serveBaseline(flag.Arg(0)) }
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "benchmarks:", err)
		os.Exit(1)
	}
}

func (b *bench) run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if b.scratch, err = os.MkdirTemp("", "rea-benchmarks-"); err != nil {
		return err
	}
	defer func() {
		b.stopChildren()
		err = errors.Join(err, os.RemoveAll(b.scratch))
	}()
	b.rea = filepath.Join(b.scratch, "rea.exe")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", b.rea,
		"github.com/rea-env/rea/cmd/rea").CombinedOutput(); err != nil {
		return fmt.Errorf("building rea: %w\n%s", err, output)
	}
	bundle := filepath.Join(b.scratch, "bundle")
	if _, err := b.build(ctx, b.recording, bundle)(); err != nil {
		return err
	}
	parts := map[string]func() error{
		"build": func() error { return b.measureBuilds(ctx) }, "start": func() error {
			return b.measureStarts(ctx, bundle)
		},
		"serve": func() error { return b.measureServing(ctx, bundle) }, "scale": func() error {
			return b.measureScale(ctx)
		},
	}
	for name := range strings.FieldsSeq(b.only) {
		if parts[name] == nil {
			return fmt.Errorf("there is no part %q; choose from build, start, serve and scale", name)
		} else if err := parts[name](); err != nil {
			return err
		}
		b.stopChildren()
	}
	fmt.Println("| Measure | rea | Baseline | Ratio |\n| --- | ---: | --- | ---: |")
	for _, row := range b.rows {
		fmt.Println(row)
	}
	fmt.Printf(
		"\nMedians of %d runs of %v with %d connections; load generator and server share %d cores (%s/%s, %s).\n",
		b.rounds, b.duration, b.clients, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	for _, miss := range b.missed {
		fmt.Println(miss)
	}
	return nil
}

func (b *bench) row(measure, value, baseline, ratio, target string, met bool) {
	b.rows = append(b.rows, fmt.Sprintf("| %s | %s | %s | %s |", measure, value, baseline, ratio))
	if !met {
		b.missed = append(b.missed, fmt.Sprintf("Missed the target %s: %s", target, measure))
	}
	fmt.Fprintln(os.Stderr, "measured:", measure)
}

// rateRow compares two rates against the least ratio that is wanted.
func (b *bench) rateRow(measure string, rate float64, baseline string, baselineRate, least float64) {
	target := fmt.Sprintf("≥ %g", least)
	b.row(measure, perSecond(rate), perSecond(baselineRate)+", "+baseline, fmt.Sprintf("%.2f", rate/baselineRate),
		target, rate/baselineRate >= least)
}

func perSecond(rate float64) string {
	if n := int(rate); n >= 1000 {
		return fmt.Sprintf("%d,%03d/s", n/1000, n%1000/100*100)
	}
	return fmt.Sprintf("%.0f/s", rate)
}

// medians runs the measurements in turn, round after round, so that a change in the machine's load falls on all alike.
func (b *bench) medians(measurements ...func() (float64, error)) ([]float64, error) {
	samples := make([][]float64, len(measurements))
	for range b.rounds {
		for i, measure := range measurements {
			sample, err := measure()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], sample)
		}
	}
	medians := make([]float64, len(samples))
	for i := range samples {
		slices.Sort(samples[i])
		medians[i] = samples[i][b.rounds/2]
	}
	return medians, nil
}

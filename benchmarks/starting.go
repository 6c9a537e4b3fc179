package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// measureStarts times a server from its launch to its listening line, and then weighs it before any call.
func (b *bench) measureStarts(ctx context.Context, bundle string) error {
	var idle []float64
	start := func(path string) func() (float64, error) {
		return func() (float64, error) {
			defer b.stopChildren()
			began := time.Now()
			server, err := b.launch(ctx, 1, b.rea, "environment-serve", path)
			took := time.Since(began)
			if err == nil && path == bundle {
				time.Sleep(300 * time.Millisecond) // it hands back what loading took once it is listening
				var resident float64
				resident, err = server.resident()
				idle = append(idle, resident)
			}
			return 1000 * took.Seconds(), err
		}
	}
	ms, err := b.medians(start(bundle), start(b.recording))
	if err != nil {
		return err
	}
	b.row("A bundle is ready", fmt.Sprintf("%.0f ms", ms[0]), fmt.Sprintf("%.0f ms, from the recording", ms[1]),
		fmt.Sprintf("%.2f", ms[0]/ms[1]), "< 100 ms", ms[0] < 100)
	median := slices.Sorted(slices.Values(idle))[len(idle)/2]
	b.row("Memory when idle", fmt.Sprintf("%.1f MB", median), "", "", "< 30 MB", median < 30)
	return nil
}

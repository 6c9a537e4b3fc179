package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Each collection traces every live episode, which at Go's usual pace takes a fifth of a busy server's time. So each
// episode lets some more garbage gather between collections. A server with few episodes stays small, and a large
// state does not double in size as it would at that pace.
const (
	garbagePerEpisode = 8 << 10
	mostExtraGarbage  = 96 << 20
	smallHeap         = 48 << 20 // beyond which a heap grows by this much or by half, whichever is more
)

// paceCollector keeps the collector's pace fitted to the number of episodes, until ctx ends.
func paceCollector(ctx context.Context, episodes func() int) {
	ticker, live := time.NewTicker(time.Second), []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	defer ticker.Stop()
	for percent := collectorPercent(0, 0); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		metrics.Read(live)
		if fitting := collectorPercent(episodes(), live[0].Value.Uint64()); fitting != percent {
			percent = fitting
			debug.SetGCPercent(percent)
		}
	}
}

// collectorPercent returns by how much the heap may grow between collections, in steps of ten percent.
func collectorPercent(episodes int, liveBytes uint64) int {
	live := max(liveBytes, 1)
	garbage := max(min(live, smallHeap), live/2) + min(uint64(episodes)*garbagePerEpisode, mostExtraGarbage)
	return 10 * int(10*garbage/live)
}

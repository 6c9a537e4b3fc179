package main

import "testing"

func TestExtraGarbageFollowsTheEpisodesUpToALimit(t *testing.T) {
	for _, c := range []struct{ episodes, liveMiB, want int }{
		{0, 10, 100}, {10, 10, 100}, {0, 80, 60}, {10, 500, 50},
		{1024, 16, 150}, {12_288, 24, 500}, {1_000_000, 960, 60},
	} {
		if got := collectorPercent(c.episodes, uint64(c.liveMiB)<<20); got != c.want {
			t.Errorf("%d episodes in %d MiB: got %d%%, want %d%%", c.episodes, c.liveMiB, got, c.want)
		}
	}
}

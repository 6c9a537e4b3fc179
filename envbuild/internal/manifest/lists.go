package manifest

import (
	"cmp"
	"slices"
	"strings"
)

// sortedSet never returns nil, so that JSON shows an empty list.
func sortedSet[T cmp.Ordered](items []T) []T {
	set := append([]T{}, items...)
	slices.Sort(set)
	return slices.Compact(set)
}

func wordSet(text string) map[string]bool {
	set := map[string]bool{}
	for _, word := range strings.Fields(text) {
		set[word] = true
	}
	return set
}

package manifest

import (
	"cmp"
	"slices"
	"strings"
)

// groupBy keeps the order of items, and orders groups by their first item.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, seen := index[k]
		if !seen {
			i, index[k] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func some[T any](items []T, holds func(T) bool) bool { return slices.ContainsFunc(items, holds) }

func every[T any](items []T, holds func(T) bool) bool {
	return !some(items, func(item T) bool { return !holds(item) })
}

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

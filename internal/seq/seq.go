// Package seq has the few functions on slices that the standard library lacks. None changes its argument.
package seq

import (
	"cmp"
	"slices"
	"strings"
)

// Keep returns the wanted items, or nil if there are none.
func Keep[T any](items []T, wanted func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Drop returns the items that are not unwanted.
func Drop[T any](items []T, unwanted func(T) bool) []T {
	return Keep(items, func(item T) bool { return !unwanted(item) })
}

// Map returns what f makes of each item.
func Map[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

// FlatMap joins what f makes of each item.
func FlatMap[T, U any](items []T, f func(T) []U) []U {
	var all []U
	for _, item := range items {
		all = append(all, f(item)...)
	}
	return all
}

// Some reports whether a test holds for any item.
func Some[T any](items []T, holds func(T) bool) bool { return slices.ContainsFunc(items, holds) }

// Every reports whether a test holds for all items.
func Every[T any](items []T, holds func(T) bool) bool {
	for _, item := range items {
		if !holds(item) {
			return false
		}
	}
	return true
}

// Count returns for how many items a test holds.
func Count[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}

// Sum adds up what f makes of each item.
func Sum[T any, N ~int | ~float64](items []T, f func(T) N) (total N) {
	for _, item := range items {
		total += f(item)
	}
	return total
}

// First returns the first item for which a test holds, or the zero value.
func First[T any](items []T, holds func(T) bool) (found T) {
	if i := slices.IndexFunc(items, holds); i >= 0 {
		return items[i]
	}
	return found
}

// Last returns the last item, or the zero value.
func Last[T any](items []T) (found T) {
	if len(items) > 0 {
		return items[len(items)-1]
	}
	return found
}

// Most returns the first item with the highest score, or the zero value if there is no item.
func Most[T any, N cmp.Ordered](items []T, score func(T) N) (found T) {
	var top N
	for i, item := range items {
		if s := score(item); i == 0 || s > top {
			found, top = item, s
		}
	}
	return found
}

// Prefer narrows the items by each test in turn, unless none passes it, and returns the first that is left.
func Prefer[T any](items []T, tests ...func(T) bool) (found T) {
	for _, test := range tests {
		if passing := Keep(items, test); passing != nil {
			items = passing
		}
	}
	return First(items, func(T) bool { return true })
}

// SortedBy returns the items in the order of a key, which is computed once for each. Ties keep their order.
func SortedBy[T any, K cmp.Ordered](items []T, key func(T) K) []T {
	type keyed struct {
		item T
		key  K
	}
	all := Map(items, func(item T) keyed { return keyed{item, key(item)} })
	slices.SortStableFunc(all, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
	return Map(all, func(k keyed) T { return k.item })
}

// Unique returns the first of each equal item, in order.
func Unique[T comparable](items []T) []T {
	seen := make(map[T]bool, len(items))
	return Keep(items, func(item T) bool {
		fresh := !seen[item]
		seen[item] = true
		return fresh
	})
}

// GroupBy returns the groups of items that share a key, in the order of their first items.
func GroupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, known := index[k]
		if !known {
			i, index[k], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// Thin returns at most so many items, evenly spread and ending with the last.
func Thin[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	kept := make([]T, most)
	for i := range kept {
		kept[i] = items[len(items)-1-(most-1-i)*len(items)/most]
	}
	return kept
}

// Head returns at most the first n items.
func Head[T any](items []T, n int) []T { return slices.Clip(items[:min(n, len(items))]) }

// OneIf counts a condition that holds.
func OneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// Either returns one of two values, by a condition.
func Either[T any](holds bool, then, otherwise T) T {
	if holds {
		return then
	}
	return otherwise
}

// SortedSet returns the distinct items in order. It never returns nil, so that JSON shows an empty list.
func SortedSet[T cmp.Ordered](items []T) []T {
	set := append([]T{}, items...)
	slices.Sort(set)
	return slices.Compact(set)
}

// Words returns the set of the words in a text, exactly as they are spelled.
func Words(text string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		set[word] = true
	}
	return set
}

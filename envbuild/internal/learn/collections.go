package learn

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/model"
)

func keep[T any](items []T, wanted func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func each[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

func some[T any](items []T, holds func(T) bool) bool { return slices.ContainsFunc(items, holds) }

func every[T any](items []T, holds func(T) bool) bool {
	return !some(items, func(item T) bool { return !holds(item) })
}

func count[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}

func first[T any](items []T, holds func(T) bool) (found T) {
	if i := slices.IndexFunc(items, holds); i >= 0 {
		return items[i]
	}
	return found
}

func last[T any](items []T) (found T) {
	if len(items) > 0 {
		return items[len(items)-1]
	}
	return found
}

// best returns the first item with the highest score above floor.
func best[T any](items []T, floor float64, score func(T) float64) (found T) {
	for _, item := range items {
		if s := score(item); s > floor {
			found, floor = item, s
		}
	}
	return found
}

// unique returns the first of each equal item, in order.
func unique[T comparable](items []T) []T {
	seen := make(map[T]bool, len(items))
	return keep(items, func(item T) bool {
		fresh := !seen[item]
		seen[item] = true
		return fresh
	})
}

// groupBy returns the groups in the order of their first items.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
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

// distinct returns the first of each equal value.
func distinct(values []*value) []*value {
	return each(groupBy(values, model.CaseOf), func(group []*value) *value { return group[0] })
}

// commonest returns the most frequent value and how often it occurs.
func commonest(values []*value) (*value, int) {
	group := best(groupBy(values, model.CaseOf), 0, func(group []*value) float64 { return float64(len(group)) })
	return last(group), len(group)
}

func weight(holds bool, w float64) float64 {
	if holds {
		return w
	}
	return 0
}

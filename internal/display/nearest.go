package display

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest says which of the known names are most like one that is not among them.
func Nearest(name string, known []string) string {
	if len(known) == 0 {
		return "there is none"
	}
	wanted, distances := strings.ToLower(Cut(name, 80)), map[string]int{}
	for _, other := range known {
		folded := strings.ToLower(Cut(other, 200))
		if distances[other] = levenshtein.ComputeDistance(wanted, folded); !strings.Contains(folded, wanted) {
			distances[other] += len(wanted)
		}
	}
	near := slices.SortedStableFunc(slices.Values(known), func(a, b string) int { return distances[a] - distances[b] })
	near = near[:min(len(near), 8)]
	for i, other := range near {
		near[i] = strconv.Quote(Cut(other, 200))
	}
	return "the nearest are " + strings.Join(near, ", ")
}

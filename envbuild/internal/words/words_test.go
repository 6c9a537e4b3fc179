package words

import (
	"strings"
	"testing"
)

func TestStems(t *testing.T) {
	for name, want := range map[string]string{
		"leadIDs": "lead id", "URLPath": "url path", "DUE_DATE_ASC": "due date asc", "api-keys": "api key",
		"categories": "category", "status": "status", "statuses": "status", "aliases": "alias",
		"filter[a][_eq]": "filter a eq",
	} {
		if got := strings.Join(Stems(name), " "); got != want {
			t.Errorf("Stems(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestAffinityRanksNames(t *testing.T) {
	ranked := []string{"ShelfId", "shelf", "top_shelf", "id", "colour"}
	for i := 1; i < len(ranked); i++ {
		if Affinity("shelf_id", ranked[i-1]) <= Affinity("shelf_id", ranked[i]) {
			t.Errorf("%s should be nearer to shelf_id than %s", ranked[i-1], ranked[i])
		}
	}
}

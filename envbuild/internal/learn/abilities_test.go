package learn_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite docs/abilities.md")

func TestTheListOfAbilitiesIsCurrent(t *testing.T) {
	want := "# Abilities\n\nEach proposer, and each way of carrying what one route shows over to another. This page " +
		"is generated from the learner.\n[Architecture](architecture.md#adding-a-proposer) says how to add one and " +
		"how to measure it.\n\n| Ability | Learns |\n| --- | --- |\n"
	abilities := search.Abilities()
	for _, name := range slices.Sorted(maps.Keys(abilities)) {
		want += fmt.Sprintf("| `%s` | %s |\n", name, abilities[name])
	}
	path := testkit.Root("docs", "abilities.md")
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(path); string(stored) != want {
		t.Error("docs/abilities.md is out of date. Run: go test ./envbuild/internal/learn -run Abilities -update")
	}
}

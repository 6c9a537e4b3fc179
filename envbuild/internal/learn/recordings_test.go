package learn_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/manifest"
)

// TestRealRecordings checks that no real recording makes the learner fail, and that learning is repeatable.
func TestRealRecordings(t *testing.T) {
	const shared = "../../../../shared/"
	samples, _ := filepath.Glob(shared + "har/*.har")
	corpus, _ := filepath.Glob(shared + "corpus/*/record.har")
	if len(samples)+len(corpus) == 0 {
		t.Skip("there are no recordings in ../shared")
	}
	for _, path := range append(corpus, samples...) {
		records, err := recordsOfHAR(t, path)
		var tools *manifest.Manifest
		if err == nil {
			tools, err = manifest.Build(records, manifest.Options{Rules: manifest.OptInRules()})
		}
		if err != nil {
			// Some samples hold only pages or failed requests, and never reach the learner.
			if !slices.Contains(samples, path) {
				t.Errorf("%s: %v", path, err)
			}
			continue
		}
		t.Run(strings.TrimPrefix(filepath.ToSlash(path), shared), func(t *testing.T) {
			t.Parallel()
			var results [2]string
			for i := range results {
				learned := learnWithoutFault(t, tools, records)
				entities, documents := learned.Contents(learned.Start())
				text, err := json.MarshalIndent([]any{learned.Summary, entities, documents}, "", "")
				if err != nil {
					t.Fatal(err)
				}
				results[i] = string(text)
			}
			first, second := strings.Split(results[0], "\n"), strings.Split(results[1], "\n")
			for i := range min(len(first), len(second)) {
				if first[i] != second[i] {
					t.Fatalf("learning twice gave %q, then %q, after %q", first[i], second[i], first[max(i-5, 0):i])
				}
			}
		})
	}
}

package envbuild

import (
	"testing"

	"github.com/rea-env/rea/internal/testkit"
)

func BenchmarkBuildABundle(b *testing.B) {
	recording := testkit.Shared(b, "corpus", "gitea", "record.har")
	b.ReportAllocs()
	for b.Loop() {
		out := Output{Directory: b.TempDir(), Name: "app"}
		_, err := Build(b.Context(), []Capture{{Path: recording}}, Reading{}, out)
		check(b, err)
	}
}

func BenchmarkOpenABundle(b *testing.B) {
	recording, out := testkit.Shared(b, "corpus", "gitea", "record.har"), Output{Directory: b.TempDir(), Name: "app"}
	_, err := Build(b.Context(), []Capture{{Path: recording}}, Reading{}, out)
	check(b, err)
	b.ReportAllocs()
	for b.Loop() {
		_, err := Open(b.Context(), out.Directory, Options{})
		check(b, err)
	}
}

package tools

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/rea-env/rea/internal/testkit"
)

func TestCompareCountsAndPagesItsMisses(t *testing.T) {
	s, bundle := newTestServer(t), filepath.Join(t.TempDir(), "bundle")
	second := fmt.Sprintf(`{"kind": "evidence-file", "path": %q}`, testkit.Root("examples", "helpdesk-second.har"))
	s.succeed("export_environment_bundle", `{"source": %s, "output_directory": %q, "settings": {"replay_only": true}}`,
		s.retain(exampleHAR), bundle)

	const arguments = `{"bundle_directory": %q, "source": %s, "min": 90, "limit": 6, "offset": %d}`
	first, last := s.succeed(operationCompare, arguments, bundle, second, 0), s.succeed(operationCompare, arguments,
		bundle, second, 6)
	declined, _ := first.Get("declined").Int()
	if first.Get("passed").IsTrue() || first.Get("next_offset").Text() != "6" || !last.Get("next_offset").IsNil() ||
		first.Get("misses").Len()+last.Get("misses").Len() != int(declined) ||
		first.At("/misses/0/first_difference/at").Text() == "" {
		t.Errorf("first page %s\nlast page %s", first, last)
	}
	if learned := s.succeed(operationCompare, arguments, exampleHAR, s.retain(exampleHAR),
		0); !learned.Get("passed").IsTrue() {
		t.Errorf("against its own calls: %s", learned)
	}
	s.refuse("invalid_request /bundle_directory", operationCompare, `{"bundle_directory": "bundle", "source": %s}`,
		second)
	s.refuse("invalid_request /html_path", operationCompare, `{"bundle_directory": %q, "source": %s, "html_path": %q}`,
		bundle, second, filepath.Join(bundle, "README.md"))
}

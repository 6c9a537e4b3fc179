package logging

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/rea-env/rea/internal/fault"
)

func TestLevelsChooseWhichLinesAppear(t *testing.T) {
	for level, want := range map[string][]string{
		"debug":  {"debug", "library", "info", "warn", "always"},
		"info":   {"info", "warn", "always"},
		" WARN ": {"warn", "always"},
		"silent": {"always"},
	} {
		t.Setenv(levelVariable, level)
		var out strings.Builder
		log, err := New(&out)
		if err != nil {
			t.Fatal(err)
		}
		log.Debug().Msg("debug")
		ForLibrary(log).Info("library")
		log.Info().Msg("info")
		log.Warn().Msg("warn")
		log.Log().Msg("always")
		var got []string
		for line := range strings.Lines(out.String()) {
			var entry struct{ Msg string }
			if err := json.Unmarshal([]byte(line), &entry); err != nil {
				t.Fatalf("%q is not a JSON line: %v", line, err)
			}
			got = append(got, entry.Msg)
		}
		if !slices.Equal(got, want) {
			t.Errorf("level %q logged %v, want %v", level, got, want)
		}
	}
}

func TestUnknownLevelIsAConfigurationError(t *testing.T) {
	for _, level := range []string{"loud", ""} {
		t.Setenv(levelVariable, level)
		if _, err := New(new(strings.Builder)); err == nil || fault.From(err).Code != fault.ConfigurationInvalid {
			t.Errorf("level %q: got %v", level, err)
		}
	}
}

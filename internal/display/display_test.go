package display

import "testing"

func TestLineSpellsOutWhatATerminalWouldObey(t *testing.T) {
	for text, want := range map[string]string{
		"plain été 日本 it's":   "plain été 日本 it's",
		"\x1b[2Jtwo\nlines\t": `\x1b[2Jtwo\nlines\t`,
		"\u009b\u202e\u2028":  `\u009b\u202e\u2028`,
		"\x9b":                "\uFFFD",
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

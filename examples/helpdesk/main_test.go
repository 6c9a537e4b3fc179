package main

import (
	"bytes"
	"os"
	"testing"
)

func TestStoredRecordingsAreWhatTheApplicationAnswers(t *testing.T) {
	for name, session := range sessions {
		if stored, err := os.ReadFile("../" + name); err != nil || !bytes.Equal(stored, record(session)) {
			t.Errorf("%s is out of date (%v): run go generate ./examples/...", name, err)
		}
	}
}

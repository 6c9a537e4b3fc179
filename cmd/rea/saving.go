package main

import (
	"cmp"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/textfile"
)

// saveRecording writes a whole file under a name that is free, and returns that name.
func saveRecording(wanted string, e *capture.Evidence) (string, error) {
	return textfile.Create(cmp.Or(wanted, "recording.capture.json"), e.Bytes(), 0o600)
}

// pagesFlag returns what a build needs in order to keep a capture's pages.
func pagesFlag(e *capture.Evidence) string {
	if e.Pages() == nil {
		return ""
	}
	return " --pages"
}

// saver writes Evidence, and returns the file's name.
type saver func(*capture.Evidence) (path string, _ error)

// creating saves under a name that is free.
func creating(wanted string) saver {
	return func(e *capture.Evidence) (string, error) { return saveRecording(wanted, e) }
}

// replacing saves over a recording that the new Evidence includes.
func replacing(path string) saver {
	return func(e *capture.Evidence) (string, error) { return path, textfile.Replace(path, e.Bytes(), 0o600) }
}

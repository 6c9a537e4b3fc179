package textfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rea-env/rea/internal/fault"
)

// CheckNew refuses at the start a path that could not be written at the end, when a session's work would be lost.
// The argument is the operation's name for the path.
func CheckNew(operation, argument, path string) error {
	refuse := func(message string) error {
		return fault.Invalid(operation, "Name a new file in a directory that you can write to.",
			fault.Issue{Path: []any{argument}, Reason: "invalid_value", Message: message})
	}
	if _, err := os.Lstat(path); err == nil {
		return refuse(fmt.Sprintf("%q exists already", path))
	}
	trial, err := os.CreateTemp(filepath.Dir(path), ".rea-")
	if err != nil {
		return refuse(fmt.Sprintf("no file can be written in %q: %v", filepath.Dir(path), errors.Unwrap(err)))
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}

// Create writes a whole file under the wanted name, numbered if that is taken, and returns the name.
func Create(wanted string, data []byte, mode fs.FileMode) (string, error) {
	path := wanted
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			return path, Replace(path, data, mode)
		}
		stem, extensions, _ := strings.Cut(filepath.Base(wanted), ".")
		path = filepath.Join(filepath.Dir(wanted),
			strings.TrimSuffix(fmt.Sprintf("%s-%d.%s", stem, n, extensions), "."))
	}
}

package tools

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/rea-env/rea/internal/fault"
)

// requireAbsolute refuses a relative path: a client does not know the toolserver's working directory.
func requireAbsolute(file, operation string, path ...any) error {
	if filepath.IsAbs(file) {
		return nil
	}
	return fault.Invalid(operation, "Give the whole path, from the root of the file system.",
		fault.Issue{Path: path, Reason: "invalid_value", Expected: "an absolute path",
			Message: fmt.Sprintf("%q is not an absolute path", file)})
}

// absoluteIfGiven is requireAbsolute for a member that may be left out.
func absoluteIfGiven(file, operation, member string) error {
	if file == "" {
		return nil
	}
	return requireAbsolute(file, operation, member)
}

// checkOutputDirectory is stricter than the command, since an agent's slip should not land in a folder that is in use.
func checkOutputDirectory(operation, directory string) error {
	if err := requireAbsolute(directory, operation, "output_directory"); err != nil {
		return err
	}
	refuse := func(message string) error {
		return fault.Invalid(operation, "Name a new directory inside one that exists.",
			fault.Issue{Path: []any{"output_directory"}, Reason: "invalid_value", Message: message})
	}
	if _, err := os.Lstat(directory); err == nil {
		return refuse(fmt.Sprintf("%q exists already", directory))
	}
	parent := filepath.Dir(filepath.Clean(directory))
	if info, err := os.Stat(parent); err != nil || !info.IsDir() {
		return refuse(fmt.Sprintf("its parent %q is not a directory", parent))
	}
	return nil
}

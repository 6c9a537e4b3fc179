package bundle

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/rea-env/rea/internal/fault"
)

// Environment is where a bundle keeps what its server reads.
type Environment struct {
	Name                   string
	Root                   string // the bundle's directory; empty for a folder on its own, as in the image
	Manifest, Evidence     string
	Settings, Model, Edits string // empty when there is no such file
}

// Locate finds the environment of a bundle, given the bundle's directory or the environment's own.
func Locate(directory string) (Environment, error) {
	folders := []string{directory}
	entries, _ := os.ReadDir(filepath.Join(directory, "envs")) // without it, the search below finds nothing
	for _, entry := range entries {
		folders = append(folders, filepath.Join(directory, "envs", entry.Name()))
	}
	folders = slices.DeleteFunc(folders, func(folder string) bool {
		return !exists(filepath.Join(folder, manifestFile)) || !exists(filepath.Join(folder, evidenceFile))
	})
	if len(folders) == 0 {
		if _, err := os.ReadDir(directory); os.IsPermission(err) {
			return Environment{}, fault.From(err)
		}
		return Environment{}, fault.New(fault.InvalidRequest,
			fmt.Sprintf("%q is not a bundle: it has no envs/<name> with %s and %s", directory, manifestFile,
				evidenceFile),
			"Name a directory that environment-build or environment-export wrote.")
	}
	if len(folders) > 1 {
		return Environment{}, fault.New(fault.InvalidRequest,
			fmt.Sprintf("%q holds %d environments", directory, len(folders)),
			fmt.Sprintf("Name one of them, such as %s.", folders[0]))
	}
	folder := folders[0]
	found := Environment{Manifest: filepath.Join(folder, manifestFile), Evidence: filepath.Join(folder, evidenceFile)}
	absolute, err := filepath.Abs(folder)
	if err == nil && nameProblem(filepath.Base(absolute)) == "" {
		found.Name = filepath.Base(absolute)
	}
	if filepath.Base(filepath.Dir(absolute)) == "envs" {
		found.Root = filepath.Join(folder, "..", "..")
	}
	if settings := filepath.Join(folder, settingsFile); exists(settings) {
		found.Settings = settings
	}
	if model := filepath.Join(folder, modelFile); exists(model) {
		found.Model = model
	}
	if edits := filepath.Join(folder, EditsFile); exists(edits) {
		found.Edits = edits
	}
	return found, nil
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

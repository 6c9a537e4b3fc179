// Package skill installs the agent skill that the program carries.
package skill

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rea-env/rea"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/textfile"
)

// Name is the skill's name, and so its folder's.
const Name = "rea"

// receipt lists the digests of the files as they were installed, which tells an old copy from an edited one.
const receipt = ".installed"

// Folders gives, for each client, where it looks for skills under a project or a home directory.
var Folders = map[string]string{"claude": ".claude/skills", "codex": ".agents/skills"}

// Copy is the skill in one client's folder.
type Copy struct {
	Client    string `json:"client"`
	Directory string `json:"directory"`
	Status    string `json:"status"` // installed, updated, unchanged or overwritten
}

// files returns the skill as it is installed. The source keeps the references apart from it, so links to them change.
func files() (map[string][]byte, error) {
	main, err := fs.ReadFile(rea.Source(), "skills/"+Name+"/SKILL.md")
	if err != nil {
		return nil, err
	}
	all := map[string][]byte{"SKILL.md": bytes.ReplaceAll(main, []byte("](../../references/"), []byte("](references/"))}
	references, err := fs.Glob(rea.Source(), "references/*.md")
	for _, name := range references {
		if all[name], err = fs.ReadFile(rea.Source(), name); err != nil {
			break
		}
	}
	return all, err
}

// Install puts the skill under root for each client. If any copy there was edited, it writes nothing unless forced.
func Install(root string, clients []string, force bool) ([]Copy, error) {
	wanted, err := files()
	if err != nil {
		return nil, err
	}
	var copies []Copy
	var edited []string
	for _, client := range clients {
		directory := filepath.Join(root, filepath.FromSlash(Folders[client]), Name)
		status, changed, err := examine(directory, wanted)
		if err != nil {
			return nil, err
		}
		copies, edited = append(copies, Copy{client, directory, status}), append(edited, changed...)
	}
	if len(edited) > 0 && !force {
		return nil, fault.New(fault.InvalidRequest,
			"nothing was installed, because that would overwrite edits to "+strings.Join(edited, ", "),
			"Keep a copy of your edits, then run it again with --force.").With("edited", edited)
	}
	for _, c := range copies {
		if err := write(c.Directory, wanted); err != nil {
			return nil, err
		}
	}
	return copies, nil
}

// examine says what installing would do to a directory, and which edited files it would overwrite.
func examine(directory string, wanted map[string][]byte) (status string, edited []string, err error) {
	installed, _ := os.ReadFile(filepath.Join(directory, receipt)) // without one, any difference is an edit
	absent, current := 0, 0
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		path := filepath.Join(directory, filepath.FromSlash(name))
		switch held, err := os.ReadFile(path); {
		case errors.Is(err, fs.ErrNotExist):
			absent++
		case err != nil:
			return "", nil, err
		case digest(name, held) == digest(name, wanted[name]):
			current++
		case !strings.Contains(string(installed), digest(name, held)):
			edited = append(edited, path)
		}
	}
	switch {
	case len(edited) > 0:
		return "overwritten", edited, nil
	case absent == len(wanted):
		return "installed", nil, nil
	case current == len(wanted):
		return "unchanged", nil, nil
	}
	return "updated", nil, nil
}

// digest ignores line endings, which git changes on Windows.
func digest(name string, content []byte) string {
	return fmt.Sprintf("%x  %s", sha256.Sum256(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))), name)
}

func write(directory string, wanted map[string][]byte) error {
	var digests strings.Builder
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		path := filepath.Join(directory, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := textfile.Replace(path, wanted[name], 0o644); err != nil {
			return err
		}
		digests.WriteString(digest(name, wanted[name]) + "\n")
	}
	return textfile.Replace(filepath.Join(directory, receipt), []byte(digests.String()), 0o644)
}

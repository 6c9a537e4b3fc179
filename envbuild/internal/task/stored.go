package task

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/textfile"
)

// Stored is a task as a bundle holds it.
type Stored struct {
	Task
	problem error // why it cannot be proven again, whatever the model
}

var (
	taskName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	// goalState finds, in a verifier of any release, the state Evidence that it was made for.
	goalState = regexp.MustCompile(regexp.QuoteMeta(goalLine) + `\{\s*"state": "(ev_[0-9a-f]+)"`)
)

// Paths returns where a bundle keeps a task's steps, its verifier and its proof.
func Paths(name string) (steps, verifier, proof string) {
	return "tasks/" + name + ".json", "artifacts/" + verifierPrefix + name + "/verify.py", "proofs/" + name + ".json"
}

const verifierPrefix = "verify_"

// namesIn returns the names in a bundle's folder that have a prefix and a suffix, without those.
func namesIn(root, folder, prefix, suffix string) (names []string, _ error) {
	entries, err := os.ReadDir(filepath.Join(root, folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		rest, starts := strings.CutPrefix(entry.Name(), prefix)
		name, ends := strings.CutSuffix(rest, suffix)
		if starts && ends && taskName.MatchString(name) && name != "smoke" {
			names = append(names, name)
		}
	}
	return names, nil
}

// stateOf returns the state Evidence that a task's verifier was made for, or "" if rea did not write one.
func stateOf(root, name string) string {
	_, verifier, _ := Paths(name)
	text, _ := textfile.Read(filepath.Join(root, verifier), limits.TaskFile)
	if found := goalState.FindSubmatch(text); found != nil {
		return string(found[1])
	}
	return ""
}

// Outdated reports whether a bundle's verifiers were made for another state than the given one.
func Outdated(root, stateID string) bool {
	names, _ := namesIn(root, "artifacts", verifierPrefix, "") // what cannot be read is no verifier
	for _, name := range names {
		if made := stateOf(root, name); made != "" {
			return made != stateID
		}
	}
	return false
}

// ReadStored returns a bundle's tasks, the user's own first. One whose files are damaged or gone fails only itself.
func ReadStored(root, environment string) ([]*Stored, error) {
	names, err := namesIn(root, "proofs", "", ".json")
	verified, alsoErr := namesIn(root, "artifacts", verifierPrefix, "")
	if err = errors.Join(err, alsoErr); err != nil {
		return nil, err
	}
	names = append(names, slices.DeleteFunc(verified, func(name string) bool { return stateOf(root, name) == "" })...)
	slices.Sort(names)
	var own, derived []*Stored
	for _, name := range slices.Compact(names) {
		s := new(Stored)
		// The name becomes paths, so it is the file's, whatever the file says.
		if s.problem, s.Name = s.read(root, name, environment), name; derivedName.MatchString(name) {
			derived = append(derived, s)
		} else {
			own = append(own, s)
		}
	}
	// Their numbers have more digits from the thousandth on.
	return append(own, seq.SortedBy(derived, func(s *Stored) int { return strings.Index(s.Name, "-") })...), nil
}

func (s *Stored) read(root, name, environment string) error {
	read := func(path string, into any) ([]byte, error) {
		if _, err := os.Lstat(filepath.Join(root, path)); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s is missing", path)
		}
		data, err := textfile.Read(filepath.Join(root, path), limits.TaskFile)
		if err == nil {
			err = json.Unmarshal(data, into)
		}
		if err != nil {
			return nil, fmt.Errorf("%s cannot be read: %s", path, display.Cut(err.Error(), 200))
		}
		return data, nil
	}
	stepsPath, _, proofPath := Paths(name)
	if _, err := read(proofPath, &s.Task); err != nil {
		return err
	}
	if !slices.Contains([]string{Question, Write, Chain, Custom}, s.Kind) || s.Prompt == "" || len(s.Trials) == 0 ||
		s.Trials[0].Name != reference || len(s.Trials[0].Calls) > limits.TaskCalls {
		return fmt.Errorf("%s lacks a kind, a prompt or a reference of at most %d calls", proofPath, limits.TaskCalls)
	}
	if len(s.Setup) > limits.TaskCalls || (len(s.Setup) > 0) != taskName.MatchString(s.Start) ||
		s.Start != "" && len(s.Setup) == 0 {
		return fmt.Errorf("%s has a starting state without a name, or of more than %d calls", proofPath,
			limits.TaskCalls)
	}
	var steps []step
	data, err := read(stepsPath, &steps)
	// The steps are what an agent is given, so an edit to them, such as a better prompt, is kept.
	if i := slices.IndexFunc(steps, func(one step) bool { return one.Prompt != "" }); i >= 0 {
		s.Prompt = steps[i].Prompt
	}
	if slices.ContainsFunc(steps, func(one step) bool { return one.EnvID == environment }) {
		s.steps = data
	}
	return err
}

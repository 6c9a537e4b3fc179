// Package bundle lays out an environment as the folder that AgentEnv runs, writes it, and finds it again.
package bundle

import (
	"bytes"
	"embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// The files of an environment's folder that its server reads.
const (
	manifestFile = "manifest.json"
	evidenceFile = "evidence.json"
	settingsFile = "settings.json"
	modelFile    = "model.json"
	// EditsFile is the copy of the edits that the model was learned under.
	EditsFile = "edits.star"
)

// Bundle is everything that goes into the folder. Equal values give equal bytes.
type Bundle struct {
	Name               string // has passed CheckName, so it needs no quoting anywhere
	Manifest, Evidence []byte
	Model              []byte // nil when the bundle serves replay
	Edits              []byte // nil when there are none
	Settings           []byte // for the server's --settings; nil when all are defaults
	Source             Source
	Provenance         Provenance
	Tools              int    // how many the server lists
	Pages              bool   // the capture holds a front end
	Probe              *Probe // nil when no tool can be called without arguments
	State              *State // nil when the bundle serves replay
	ReplayBecause      string // why State is nil

	// Extra files, such as tasks and their verifiers, go into the folder as they are.
	Extra []File
	// Sections of Markdown follow the README's account of what is served. Spell captured text in them with Code.
	Sections []string
}

// Provenance is where the bundle's content came from.
type Provenance struct {
	Origin                  string
	ArtifactSHA256          string // empty when no one file was read
	CaptureID, ManifestID   string
	ManifestDigest, StateID string
}

// Probe is the call that the smoke verifier makes, and the status that it expects (0 for an unknown one).
type Probe struct {
	Tool   string
	Status int
}

// State is the learned model, for the README.
type State struct {
	model.Summary
	Held map[string]int // starting entities by collection template
}

// File is one file of a bundle. Its path is relative and uses slashes.
type File struct {
	Path string
	Data []byte
}

//go:embed *.tmpl
var templateFiles embed.FS

// Files returns the folder's files, sorted by path.
func (b *Bundle) Files() ([]File, error) {
	templates, err := template.New("").Funcs(template.FuncMap{"code": Code, "python": pythonString,
		"diagram": diagram}).ParseFS(templateFiles, "*.tmpl")
	if err != nil {
		return nil, err
	}
	archive, err := b.Source.archive()
	if err != nil {
		return nil, err
	}
	env := path.Join("envs", b.Name)
	files := slices.Concat(b.Extra, []File{
		{path.Join(env, manifestFile), b.Manifest},
		{path.Join(env, evidenceFile), b.Evidence},
		{path.Join(env, b.Source.file()), archive},
		{path.Join(env, "env.toml"), fmt.Appendf(nil, "environment_name = %q\n", b.Name)},
		// One task that needs a model would stop a whole `agent-env run`, so the only eval holds none.
		{"evals/offline.toml", []byte("tasks = [\"smoke\"]\n")},
	})
	if b.Model != nil {
		files = append(files, File{path.Join(env, modelFile), b.Model})
	}
	if b.Edits != nil {
		files = append(files, File{path.Join(env, EditsFile), b.Edits})
	}
	if b.Settings != nil {
		files = append(files, File{path.Join(env, settingsFile), b.Settings})
	}
	for _, name := range []string{"README.md", env + "/Dockerfile", "artifacts/check_" + b.Name + "/verify.py",
		"tasks/smoke.json"} {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, path.Base(name)+".tmpl", b); err != nil {
			return nil, err
		}
		files = append(files, File{name, text.Bytes()})
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}

// pythonString relies on every JSON string without an escaped slash being a Python string too.
func pythonString(s string) string { return string(jsontree.AppendString(nil, s)) }

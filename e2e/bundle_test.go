package e2e

import (
	"archive/tar"
	"compress/gzip"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

const allRules = `["after-uid-literal", "opaque-token", "sibling-variance", "prefix-variance", "observed-identity"]`

func sameFiles(t *testing.T, got, want map[string]string) {
	t.Helper()
	for name := range maps.Keys(want) {
		if got[name] != want[name] {
			t.Errorf("%s differs", name)
		}
	}
	if len(got) != len(want) || len(got) == 0 {
		t.Errorf("the files are %v, want %v", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
}

// saved writes a command's JSON result to a file, and returns its path.
func saved(t *testing.T, name string, args ...string) string {
	t.Helper()
	return writeFile(t, name, output(t, exec.Command(reaProgram, append(args, "--format", "json")...)))
}

// savedView projects a view of a capture file, given inline.
func savedView(t *testing.T, capture, view string) string {
	t.Helper()
	evidence, err := os.ReadFile(capture)
	check(t, err)
	input := writeFile(t, "view.json",
		[]byte(`{"source": {"kind": "inline", "evidence": `+string(evidence)+`}, "view": `+view+`}`))
	return saved(t, "result.json", "inspect-analysis-view", input)
}

func TestEveryRecordingOfTheCorpusBuildsTheSameTwice(t *testing.T) {
	t.Parallel()
	recordings, _ := filepath.Glob(filepath.Join(testkit.Shared(t, "corpus"), "*", "record.har"))
	if len(recordings) == 0 {
		t.Fatal("the corpus has no recordings")
	}
	for _, recording := range recordings {
		t.Run(filepath.Base(filepath.Dir(recording)), func(t *testing.T) {
			files := readTree(t, buildBundle(t, recording))
			sameFiles(t, readTree(t, buildBundle(t, recording)), files)
			if !strings.Contains(files["README.md"], "This bundle serves from state") {
				t.Errorf("it serves no state:\n%s", files["README.md"])
			}
		})
	}
}

func TestBuildWritesWhatInspectViewAndExportWrite(t *testing.T) {
	t.Parallel()
	capture := saved(t, "capture.json", "inspect-web-network-capture", example, "har")
	manifest := savedView(t, capture, `{"kind": "environment-manifest", "template_rules": `+allRules+`}`)
	exported := filepath.Join(t.TempDir(), "exported")
	report := rea(t, "environment-export", manifest, "--evidence", capture, exported)
	expect(t, report, "/status", `"exported"`, "/tool_count", "9", "/state/served", "true", "/next",
		`["agent-env run `+exported+`"]`)

	files := readTree(t, exported)
	sameFiles(t, readTree(t, buildBundle(t, example)), files)
	sameFiles(t, readTree(t, buildBundle(t, capture)), files)
	for _, file := range report.Get("files").Items() {
		name := file.Get("path").Text()
		expect(t, file, "/bytes", jsontree.NewInt(len(files[name])).String())
		if info, err := os.Stat(filepath.Join(exported, name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	if report.Get("files").Len() != len(files) {
		t.Errorf("the report lists %d files of %d", report.Get("files").Len(), len(files))
	}
}

func TestExportCopiesItsInputsByteForByte(t *testing.T) {
	t.Parallel()
	capture := saved(t, "capture.json", "inspect-web-network-capture", example, "har")
	manifest := savedView(t, capture, `{"kind": "environment-manifest"}`)
	plain, err := os.ReadFile(capture)
	check(t, err)
	resaved := "\ufeff" + strings.Replace(string(plain), ",", ",\r\n  ", 1)
	directory := t.TempDir()
	rea(t, "environment-export", manifest, "--evidence", writeFile(t, "capture.json", []byte(resaved)), directory,
		"--name", "copy")
	if readTree(t, directory)["envs/copy/evidence.json"] != resaved {
		t.Error("evidence.json is not the file that was given")
	}
	expect(t, serveEnvironment(t, directory).card(t), "/name", `"copy"`)
}

func TestABundleNamesNoPathOfItsBuilderAndNoCredential(t *testing.T) {
	t.Parallel()
	recording, err := os.ReadFile(example)
	check(t, err)
	source := writeFile(t, "helpdesk.har", recording)
	files := readTree(t, buildBundle(t, source))
	archive, err := gzip.NewReader(strings.NewReader(files["envs/helpdesk-example/rea-source.tar.gz"]))
	check(t, err)
	for entries := tar.NewReader(archive); ; {
		header, err := entries.Next()
		if err == io.EOF {
			break
		}
		check(t, err)
		text, err := io.ReadAll(entries)
		check(t, err)
		files["archived "+header.Name] = header.Name + string(text)
	}
	for name, text := range files {
		for _, private := range []string{filepath.Dir(filepath.Dir(source)), testkit.Root() + "/examples",
			filepath.Dir(reaProgram), "made-up-token"} {
			if strings.Contains(text, private) {
				t.Errorf("%s holds %s", name, private)
			}
		}
	}
}

func TestAFullDiskLeavesNothing(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	// The limit on a file's size lets the first files through and fails a later write, as a full disk does.
	out, _ := exec.Command("sh", "-c", `ulimit -f 40 && exec rea environment-build "$0" "$1" --json`, example,
		filepath.Join(parent, "bundle")).Output()
	expect(t, parse(t, out), "/code", `"resource_constraint"`)
	if left, _ := os.ReadDir(parent); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestAKillLeavesAWholeBundleOrNone(t *testing.T) {
	t.Parallel()
	whole := readTree(t, buildBundle(t, example))
	for range 5 {
		parent := t.TempDir()
		p := start(t, exec.Command(reaProgram, "environment-build", example, filepath.Join(parent, "bundle")))
		for writing := false; !writing && p.stderr.String() == ""; {
			begun, _ := os.ReadDir(parent)
			writing = len(begun) > 0
		}
		p.stop(syscall.SIGKILL)
		if _, err := os.Stat(filepath.Join(parent, "bundle")); err == nil {
			sameFiles(t, readTree(t, filepath.Join(parent, "bundle")), whole)
		} else {
			rea(t, "environment-build", example, filepath.Join(parent, "bundle"))
		}
	}
}

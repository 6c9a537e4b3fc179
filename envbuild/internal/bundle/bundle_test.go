package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/fault"
)

func TestNames(t *testing.T) {
	for _, name := range []string{"shop", "127-0-0-1-3101", "2fa", "con-test", strings.Repeat("a", 63)} {
		if err := CheckName("", name); err != nil {
			t.Errorf("%q: %v", name, err)
		}
	}
	for _, name := range []string{"", "Shop", "a--b", "-a", "a_b", "../a", "a\n", "con", "lpt1", "2130706433", "0x7f",
		"gateway", strings.Repeat("a", 64)} {
		if err := CheckName("", name); err == nil || fault.From(err).Code != fault.InvalidRequest {
			t.Errorf("%q gave %v", name, err)
		}
	}
	for file, want := range map[string]string{"/a/grafana.har": "grafana", "grafana.capture.json": "grafana",
		"My Shop (2).HAR.gz": "my-shop-2"} {
		if got := NameOfFile(file); got != want {
			t.Errorf("NameOfFile(%q) = %q, want %q", file, got, want)
		}
	}
}

func TestCapturedTextStaysText(t *testing.T) {
	const odd = "x`` ```\n# <b>[a](b)\"]; click t0 call f() %%{init}%% {{.Name}} \"\"\"\\\x1b"
	reason := odd
	b := &Bundle{Name: "shop", Provenance: Provenance{Origin: odd}, Probe: &Probe{Tool: odd},
		State: &State{Summary: model.Summary{
			Types:  []model.TypeInfo{{Name: odd, Relations: []model.RelationInfo{{Field: odd, To: odd}}}},
			Views:  []model.ViewInfo{{Tool: odd, Shape: "recorded", Reason: odd}},
			Writes: []model.WriteInfo{{Tool: odd, Reason: &reason}},
			Notes:  []string{odd},
		}}}
	b.Source.archive = ownArchive
	files, err := b.Files()
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		text := string(file.Data)
		switch filepath.Base(file.Path) {
		case "README.md":
			diagram := regexp.MustCompile("(?s)```mermaid\n(.*?)```\n").FindStringSubmatch(text)[1]
			if !regexp.MustCompile(`^flowchart LR\n  t0\["\w+ \(0\)"\]\n  t0 -->\|"\w+"\| t0\n$`).MatchString(diagram) {
				t.Errorf("the diagram has more than labels:\n%s", diagram)
			}
			text = strings.ReplaceAll(text,
				"```` "+strings.NewReplacer("\n", `\n`, "\x1b", `\x1b`).Replace(odd)+" ````", "")
		case "verify.py":
			text = strings.Replace(text,
				`TOOL = "`+strings.NewReplacer("\n", `\n`, "\x1b", `\u001b`, `"`, `\"`, `\`, `\\`).Replace(odd)+"\"\n",
				"", 1)
		}
		if strings.Contains(text, "<b>") {
			t.Errorf("%s has captured text outside its quoting:\n%s", file.Path, text)
		}
	}
}

func TestOwnSourceIsStableAndHasNoTests(t *testing.T) {
	first, err := OwnSource()
	if err != nil {
		t.Fatal(err)
	}
	archive, err := first.archive()
	if second, _ := archiveOwnSource(); err != nil || !bytes.Equal(archive, second) {
		t.Fatalf("two archives differ (%v)", err)
	}
	if read, err := inspectSource(archive); err != nil || read.Go != first.Go || read.Depth != 0 {
		t.Errorf("as --package-tarball it gives %+v, %v", read.Go, err)
	}
	unpacked, _ := gzip.NewReader(bytes.NewReader(archive))
	for files := tar.NewReader(unpacked); ; {
		header, err := files.Next()
		if err == io.EOF {
			return
		}
		if strings.HasSuffix(header.Name, "_test.go") || strings.Contains(header.Name, "testdata") ||
			header.Uname != "" || header.ModTime.Unix() != 0 {
			t.Errorf("the archive holds %+v", header)
		}
	}
}

func entries(t *testing.T, directory string) (names []string) {
	t.Helper()
	found, err := os.ReadDir(directory)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range found {
		names = append(names, entry.Name())
	}
	return names
}

func TestWriteIsWholeOrNothing(t *testing.T) {
	good := []File{{"README.md", []byte("a")}, {"envs/shop/manifest.json", []byte("b")},
		{"envs/shop/evidence.json", nil}}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, present := range []bool{false, true} {
		parent := t.TempDir()
		directory := parent
		if !present {
			directory = filepath.Join(parent, "bundle")
		}
		for name, err := range map[string]error{
			"a file twice":    Write(t.Context(), directory, append(slices.Clone(good), good[0])),
			"a file outside":  Write(t.Context(), directory, append(slices.Clone(good), File{Path: "../x"})),
			"a cancelled run": Write(cancelled, directory, good),
		} {
			if left := entries(t, parent); err == nil || left != nil {
				t.Errorf("%s gave %v and left %v", name, err, left)
			}
		}
		if err := Write(t.Context(), directory, good); err != nil ||
			!slices.Equal(entries(t, directory), []string{"README.md", "envs"}) {
			t.Fatalf("%v: %v", err, entries(t, directory))
		}
		if found, err := Locate(directory); err != nil || found.Name != "shop" {
			t.Errorf("Locate gave %+v, %v", found, err)
		}
		if err := Write(t.Context(), directory, []File{{"README.md", []byte("other")}}); err == nil {
			t.Error("a second writer got into the finished bundle")
		}
		if text, _ := os.ReadFile(filepath.Join(directory, "README.md")); string(text) != "a" {
			t.Errorf("the README became %q", text)
		}
	}
}

func TestWhatAKilledBuildLeftIsNoObstacle(t *testing.T) {
	const staging = stagingPrefix + "1/"
	moving := File{staging + movingFile, []byte("README.md\nenvs")}
	for name, c := range map[string]struct {
		held   []File
		usable bool
	}{
		"killed while writing": {[]File{{Path: staging + "README.md"}}, true},
		"killed while moving":  {[]File{moving, {Path: staging + "envs/a"}, {Path: "README.md"}}, true},
		"killed when done":     {[]File{moving, {Path: "envs/a"}, {Path: "README.md"}}, false},
		"a README of one's own": {[]File{moving, {Path: staging + "envs/a"}, {Path: staging + "README.md"},
			{Path: "README.md"}}, false},
		"a file of one's own": {[]File{{Path: staging + "README.md"}, {Path: "notes"}}, false},
	} {
		directory := t.TempDir()
		if err := stage(t.Context(), directory, c.held); err != nil {
			t.Fatal(err)
		}
		want := entries(t, directory)
		if c.usable {
			want = []string{"envs"}
		}
		checked, written := CheckDirectory("", directory), Write(t.Context(), directory, []File{{Path: "envs/shop/b"}})
		if got := entries(t, directory); (checked == nil) != c.usable || (written == nil) != c.usable ||
			!slices.Equal(got, want) {
			t.Errorf("%s: %v, %v, leaving %v", name, checked, written, got)
		}
	}
}

package rea

import (
	"io/fs"
	"os/exec"
	"strings"
	"testing"
)

func TestSourceHoldsWhatTheCompilerReads(t *testing.T) {
	const files = `{{if and .Module .Module.Main}}{{$dir := slice .ImportPath (len .Module.Path)}}` +
		`{{range .GoFiles}}{{$dir}}/{{.}} {{end}}{{range .IgnoredGoFiles}}{{$dir}}/{{.}} {{end}}{{range ` +
		`.EmbedFiles}}{{$dir}}/{{.}} {{end}}{{end}}`
	listed, err := exec.Command("go", "list", "-deps", "-f", files, "./cmd/rea").Output()
	if err != nil || len(strings.Fields(string(listed))) < 20 {
		t.Fatalf("go list: %v\n%s", err, listed)
	}
	for _, name := range strings.Fields(string(listed)) {
		if _, err := fs.Stat(Source(), name[1:]); err != nil {
			t.Errorf("a bundle could not build rea without %s: add a pattern for it to go:embed in rea.go", name[1:])
		}
	}
	err = fs.WalkDir(Source(), ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, "_test.go") {
			t.Errorf("the program carries the test %s", name)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

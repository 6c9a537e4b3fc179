// Package testkit finds what tests need outside the module.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Program returns the path of an outside program. Without it the test is skipped, or fails under CI=true.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Lacks(t, name+" is not on PATH")
	}
	return path
}

// Lacks ends a test that cannot run for want of something that .ci/setup installs: skipped, or failed under CI=true.
func Lacks(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s, and CI must run every test", what)
	}
	t.Skipf("%s; run `bash .ci/setup` once, then `. .ci/env`", what)
}

// root is found at start-up, before any test changes the working directory.
var root = func() string {
	folder, _ := os.Getwd()
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			break
		}
	}
	return folder
}()

// Root returns a path in the module.
func Root(elements ...string) string { return filepath.Join(root, filepath.Join(elements...)) }

// Shared returns a path in the folder of real recordings beside the module. Without it the test is skipped.
func Shared(t testing.TB, elements ...string) string {
	t.Helper()
	path := Root("..", "shared", filepath.Join(elements...))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the shared recordings are absent: %v", err)
	}
	return path
}

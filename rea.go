// Package rea identifies this version of the program and carries its source.
package rea

import (
	"embed"
	"io/fs"
)

// Version is the release that this source belongs to.
const Version = "0.1.0"

// A pattern ending in *.* takes a folder's files and leaves its testdata.
// TestSourceHoldsWhatTheCompilerReads names any file that is missing here.
//
//go:embed go.mod go.sum LICENSE rea.go cmd/rea/*.* tools/*.* capture/*.* scenario/*.* skills/*/*.* references/*.* internal/*/*.* envbuild/*.* envbuild/internal/*/*.*
var source embed.FS

// Source returns the files that this program was compiled from, so that a bundle can build the same program.
func Source() fs.FS { return source }

// Package rea identifies this version of the program and carries its source.
package rea

import (
	"embed"
	"io/fs"
)

// Version is the release that this source belongs to.
const Version = "0.2.0"

// An embed pattern cannot leave files out, so *[^t].go, *[^s]t.go and *[^_]??st.go spell "any Go file but a test".
// Each pattern must match something. TestSourceHoldsWhatTheCompilerReads names any file that is missing or spare.
//
//go:embed go.mod go.sum LICENSE rea.go skills/*/*.md references/*.md
//go:embed cmd/rea/*[^t].go cmd/rea/*[^s]t.go tools/*[^t].go
//go:embed capture/*[^t].go capture/*[^s]t.go capture/*[^_]??st.go
//go:embed scenario/*[^t].go scenario/*[^_]??st.go scenario/*.js
//go:embed internal/*/*[^t].go internal/fault/*[^s]t.go internal/display/*[^_]??st.go
//go:embed envbuild/*[^t].go envbuild/*[^s]t.go
//go:embed envbuild/internal/*/*[^t].go envbuild/internal/*/*[^s]t.go envbuild/internal/*/*[^_]??st.go
//go:embed envbuild/internal/learn/*/*[^t].go envbuild/internal/learn/*/*[^s]t.go
//go:embed envbuild/internal/*/*.tmpl envbuild/internal/*/*.css envbuild/internal/*/*.py
var source embed.FS

// Source returns the files that this program was compiled from, so that a bundle can build the same program.
func Source() fs.FS { return source }

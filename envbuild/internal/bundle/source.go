package bundle

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	// The standard library's output may change with the Go release; this one is pinned by go.mod.
	"github.com/klauspost/compress/gzip"

	"github.com/rea-env/rea"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

const sourceFile = "rea-source.tar.gz"

var goDirective = regexp.MustCompile(`(?m)^go (\d+\.\d+(\.\d+)?)\s*$`)

// Source is the archive from which the image gets rea: its source, or the program itself.
type Source struct {
	Description string // for the report and the README; it names no path
	Machine     string // the processor that a program is built for; empty for source
	Go          string // the Go release that its go.mod asks for
	Depth       int    // the folders above go.mod
	archive     func() ([]byte, error)
}

func (s Source) file() string {
	if s.Machine != "" {
		return programFile
	}
	return sourceFile
}

// OwnSource returns the source of this very program, and archives it in the background while a build goes on.
func OwnSource() (Source, error) {
	module, err := fs.ReadFile(rea.Source(), "go.mod")
	if err != nil {
		return Source{}, err
	}
	go func() { _, _ = ownArchive() }() // its error comes back with the files
	return Source{
		Description: fmt.Sprintf("the source of rea %s, in %s", rea.Version, sourceFile),
		Go:          string(goDirective.FindSubmatch(module)[1]), archive: ownArchive,
	}, nil
}

var ownArchive = sync.OnceValues(archiveOwnSource)

func archiveOwnSource() ([]byte, error) {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	files := tar.NewWriter(compressed)
	err := fs.WalkDir(rea.Source(), ".", func(name string, entry fs.DirEntry, err error) error {
		// A hidden file is an editor's, and the compiler does not read it.
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		data, err := fs.ReadFile(rea.Source(), name)
		if err != nil {
			return err
		}
		if err := files.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(data)),
			ModTime: time.Unix(0, 0)}); err != nil {
			return err
		}
		_, err = files.Write(data)
		return err
	})
	err = errors.Join(err, files.Close(), compressed.Close())
	return archive.Bytes(), err
}

// ReadSource takes another .tar.gz of rea's source, whose go.mod is at the top or inside one folder.
func ReadSource(operation, name string) (Source, error) {
	archive, err := textfile.ReadBytes(name, limits.SourceArchive)
	if err != nil {
		return Source{}, err
	}
	source, err := inspectSource(archive)
	if err != nil {
		return Source{}, fault.Invalid(operation,
			"Make one in a checkout: git archive --format=tar.gz -o rea.tar.gz HEAD", fault.Issue{
				Path: []any{"package_tarball"}, Reason: "invalid_format",
				Message: fmt.Sprintf("%q is not a .tar.gz of rea's source: %v", name, err),
			})
	}
	return source, nil
}

func inspectSource(archive []byte) (Source, error) {
	unpacked, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return Source{}, err
	}
	goRelease, commands := map[string]string{}, []string{} // by the folder that would be the module's root
	for files := tar.NewReader(io.LimitReader(unpacked, 16*limits.SourceArchive)); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Source{}, err
		}
		folder, name := path.Split(header.Name)
		if root, ok := strings.CutSuffix(folder, "cmd/rea/"); ok && name == "main.go" && strings.Count(root, "/") <= 1 {
			commands = append(commands, root)
		} else if name == "go.mod" {
			text, _ := io.ReadAll(io.LimitReader(files, 1<<20)) // a failure comes back from Next
			if directive := goDirective.FindSubmatch(text); directive != nil {
				goRelease[folder] = string(directive[1])
			}
		}
	}
	if len(commands) != 1 || goRelease[commands[0]] == "" {
		return Source{}, errors.New("it has no go.mod beside cmd/rea")
	}
	return Source{
		Description: fmt.Sprintf("a supplied source archive (SHA-256 %x), in %s", sha256.Sum256(archive), sourceFile),
		Go:          goRelease[commands[0]], Depth: strings.Count(commands[0], "/"),
		archive: func() ([]byte, error) { return archive, nil },
	}, nil
}

package bundle

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/rea-env/rea"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

const programFile = "rea-program.tar.gz"

// OwnProgram is the name by which ReadProgram takes the running program.
const OwnProgram = "self"

// ReadProgram takes a Linux build of this release, so that the image needs no compiler and no downloads but its base.
func ReadProgram(operation, name string) (_ Source, err error) {
	path := name
	if name == OwnProgram {
		if path, err = os.Executable(); err != nil {
			return Source{}, err
		}
	}
	program, err := textfile.ReadBytes(path, limits.Program)
	if err != nil {
		return Source{}, err
	}
	machine, err := inspectProgram(program)
	if err != nil {
		return Source{}, fault.Invalid(operation,
			"Name the rea in this release's Linux archive, or make one in a checkout: "+
				"CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go build ./cmd/rea", fault.Issue{
				Path: []any{"program"}, Reason: "invalid_value",
				Message: fmt.Sprintf("the image cannot run %q: %v", path, err),
			})
	}
	return Source{
		Description: fmt.Sprintf("rea %s for linux/%s (SHA-256 %x), in %s",
			rea.Version, machine, sha256.Sum256(program), programFile),
		Machine: machine, archive: func() ([]byte, error) { return archiveProgram(program) },
	}, nil
}

func inspectProgram(program []byte) (machine string, _ error) {
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil || file.OSABI != elf.ELFOSABI_NONE && file.OSABI != elf.ELFOSABI_LINUX {
		return "", errors.New("it is not a Linux program")
	}
	machine = map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}[file.Machine]
	switch {
	case machine == "":
		return "", errors.New("it is built for neither amd64 nor arm64")
	case !bytes.Contains(program, fmt.Appendf(nil, "\nconst Version = %q\n", rea.Version)): // in its own source
		return "", fmt.Errorf("it is not rea %s", rea.Version)
	case slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }):
		return "", errors.New("it needs the C libraries of the machine that built it")
	}
	return machine, nil
}

// archiveProgram lays out what the image adds to its base. Unlike a loose file, an archive keeps modes and owners
// through any upload, with no step that has to run in the image.
func archiveProgram(program []byte) ([]byte, error) {
	const user = 10001 // as in the Dockerfile
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	files, epoch := tar.NewWriter(compressed), time.Unix(0, 0)
	err := errors.Join(
		files.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "data/", Mode: 0o755, Uid: user, Gid: user,
			ModTime: epoch}),
		files.WriteHeader(&tar.Header{Name: "usr/local/bin/rea", Mode: 0o755, Size: int64(len(program)),
			ModTime: epoch}))
	if err == nil {
		_, err = files.Write(program)
	}
	err = errors.Join(err, files.Close(), compressed.Close())
	return archive.Bytes(), err
}

package capture

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

// input is a file's JSON text as a UTF-8 stream, whatever container and encoding it was saved in.
type input struct {
	text *bufio.Reader
	name string // the base name
	// sideFiles holds what a HAR's entries may name: its folder, or its folder in the archive. It may be nil.
	sideFiles fs.FS

	file    *os.File
	opened  fs.FileInfo
	raw     *meter // the file's own bytes
	hash    hash.Hash
	closers []io.Closer
}

func openInput(ctx context.Context, name string, progress func(done, total int64)) (*input, error) {
	file, err := textfile.Open(name)
	if err != nil {
		return nil, err
	}
	in := &input{name: strings.ToValidUTF8(filepath.Base(name), "\uFFFD"), file: file, hash: sha256.New(),
		closers: []io.Closer{file}}
	if err := in.unpack(ctx, progress); err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

func (in *input) unpack(ctx context.Context, progress func(done, total int64)) (err error) {
	if in.opened, err = in.file.Stat(); err != nil {
		return err
	}
	tooLarge := fault.New(fault.ResourceConstraint,
		fmt.Sprintf("%q holds more than the limit of %s", in.name, textfile.Size(limits.RecordingFile)),
		"Record a shorter session, or export only the Fetch/XHR requests.").
		With("limit_bytes", int64(limits.RecordingFile))
	if in.opened.Size() > limits.RecordingFile {
		return tooLarge
	}
	in.raw = &meter{ctx: ctx, r: io.TeeReader(in.file, in.hash), tooLarge: tooLarge, total: in.opened.Size(),
		progress: progress}
	raw := bufio.NewReader(in.raw)
	head, _ := raw.Peek(4) // a failure comes back from the first Read
	var content io.ReadCloser
	if bytes.HasPrefix(head, []byte("PK\x03\x04")) {
		content, err = in.openArchive()
	} else {
		if root, err := os.OpenRoot(filepath.Dir(in.file.Name())); err == nil {
			in.sideFiles, in.closers = root.FS(), append(in.closers, root)
		}
		content, err = decompressor(raw, containerCoding(head, in.name))
	}
	if err != nil {
		return in.unreadable(err)
	}
	in.closers = append(in.closers, content)
	in.text = bufio.NewReader(textfile.NewReader(&meter{ctx: ctx, r: content, tooLarge: tooLarge}))
	return nil
}

// containerCoding names a file's compression. Brotli has no signature, so there the extension tells.
func containerCoding(head []byte, name string) string {
	if coding := codingBySignature(head); coding != "" || !strings.EqualFold(path.Ext(name), ".br") {
		return coding
	}
	return "br"
}

// openArchive opens the one HAR in a zip file.
func (in *input) openArchive() (io.ReadCloser, error) {
	archive, err := zip.NewReader(in.file, in.opened.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	var all, hars []*zip.File
	for _, file := range archive.File {
		if file.FileInfo().IsDir() || strings.HasPrefix(path.Base(file.Name), "._") { // macOS adds ._ twins
			continue
		}
		all = append(all, file)
		if strings.EqualFold(path.Ext(file.Name), ".har") {
			hars = append(hars, file)
		}
	}
	if len(all) == 1 {
		hars = all
	}
	if len(hars) != 1 {
		return nil, in.invalid(fmt.Sprintf("is a zip archive with %d .har files in it, and must have exactly one",
			len(hars)),
			"Unpack it and name the HAR file. A Playwright trace is not a HAR: record with recordHar or --save-har.")
	}
	if folder, err := fs.Sub(archive, path.Dir(hars[0].Name)); err == nil {
		in.sideFiles = folder
	}
	return hars[0].Open()
}

// finish reads the rest of the file and returns its hash and length.
func (in *input) finish() (digest string, size int64, err error) {
	if _, err := io.Copy(io.Discard, in.raw); err != nil {
		return "", 0, err
	}
	if err := in.unchanged(); err != nil {
		return "", 0, err
	}
	return hex.EncodeToString(in.hash.Sum(nil)), in.raw.done, nil
}

func (in *input) unchanged() error {
	now, err := in.file.Stat()
	if err == nil && now.Mode().IsRegular() &&
		(now.Size() != in.opened.Size() || !now.ModTime().Equal(in.opened.ModTime())) {
		return fault.New(fault.ArtifactChanged, fmt.Sprintf("%q changed while it was being read", in.name),
			"Wait until the file is fully written, then try again.")
	}
	return err
}

func (in *input) close() {
	for _, closer := range in.closers {
		_ = closer.Close() // nothing was written
	}
}

// evidence reads the whole input as Evidence.
func (in *input) evidence() (*Evidence, error) {
	if in.opened.Size() > limits.EvidenceFile {
		return nil, evidenceTooLarge()
	}
	data, err := textfile.ReadFrom(in.text, fmt.Sprintf("%q", in.name), in.opened.Size(), limits.EvidenceFile)
	if err != nil {
		return nil, in.unreadable(err)
	}
	if err := in.unchanged(); err != nil {
		return nil, err
	}
	e, err := Parse(data)
	if err != nil {
		problem := fault.From(err)
		problem.Message = fmt.Sprintf("%q: %s", in.name, problem.Message)
		return nil, problem
	}
	return e, nil
}

func (in *input) invalid(problem, action string) *fault.Error {
	return fault.Invalid(OperationHAR, action, fault.Issue{Path: []any{"capture_path"}, Reason: "invalid_format",
		Message: fmt.Sprintf("%q %s", in.name, problem)})
}

// unreadable explains a failure from below the JSON text.
func (in *input) unreadable(err error) error {
	if known := fault.From(err); known.Code != fault.ExecutionFailure || errors.As(err, new(syscall.Errno)) {
		return known
	}
	return in.invalid("is a damaged archive: "+err.Error(), "Copy or export the file again.")
}

// meter counts what passes, and stops on cancellation or past the size limit.
type meter struct {
	ctx         context.Context
	r           io.Reader
	tooLarge    error
	done, total int64
	progress    func(done, total int64)
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.r.Read(p)
	if m.done += int64(n); m.done > limits.RecordingFile {
		return 0, m.tooLarge
	}
	if m.progress != nil && m.done>>20 != (m.done-int64(n))>>20 {
		m.progress(m.done, m.total)
	}
	return n, err
}

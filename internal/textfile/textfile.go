// Package textfile reads JSON input as editors and shells save it: UTF-8, UTF-16 or UTF-32, with or without a
// byte-order mark. CRLF needs no handling, being white space to JSON.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/rea-env/rea/internal/fault"
)

// Open opens a file for reading, with an error that names the path and the next step.
func Open(path string) (*os.File, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.InvalidRequest, fmt.Sprintf("%q does not exist", path), "Check the path.")
	} else if errors.Is(err, fs.ErrPermission) {
		return nil, fault.From(err)
	} else if err != nil {
		return nil, fault.New(fault.InvalidRequest, err.Error(), "Check the path.")
	}
	if info, err := file.Stat(); err == nil && info.IsDir() {
		_ = file.Close()
		return nil, fault.New(fault.InvalidRequest, fmt.Sprintf("%q is a directory, not a file", path),
			"Name the file itself.")
	}
	return file, nil
}

// Read returns a file of at most limit bytes as UTF-8 without a byte-order mark.
func Read(path string, limit int64) ([]byte, error) {
	data, err := ReadBytes(path, limit)
	return Decode(data), err
}

// ReadBytes returns a file of at most limit bytes exactly as it is.
func ReadBytes(path string, limit int64) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	name := fmt.Sprintf("%q", path)
	var size int64
	if info, err := file.Stat(); err == nil {
		size = info.Size()
	}
	if size > limit {
		return nil, tooLarge(name, limit)
	}
	return readAll(file, name, size, limit)
}

// ReadFrom is Read for a stream, which errors call by name. If its length is as expected, nothing is copied.
func ReadFrom(r io.Reader, name string, expected, limit int64) ([]byte, error) {
	data, err := readAll(r, name, expected, limit)
	return Decode(data), err
}

func readAll(r io.Reader, name string, expected, limit int64) ([]byte, error) {
	const chunkSize = 8 << 20
	var chunks [][]byte // joined only once they are known to fit, so a refusal takes no more memory than the limit
	for left := limit + 1; left > 0; expected = 0 {
		want := min(left, max(chunkSize, expected+1))
		chunk := bytes.NewBuffer(make([]byte, 0, min(expected, want)+bytes.MinRead))
		if len(chunks) > 0 {
			chunk.Grow(int(want) + bytes.MinRead)
		}
		n, err := chunk.ReadFrom(io.LimitReader(r, want))
		chunks, left = append(chunks, chunk.Bytes()), left-n
		switch {
		case err != nil:
			return nil, fmt.Errorf("reading %s: %w", name, err)
		case n < want && len(chunks) == 1:
			return chunks[0], nil
		case n < want:
			return bytes.Join(chunks, nil), nil
		}
	}
	return nil, tooLarge(name, limit)
}

func tooLarge(name string, limit int64) error {
	return fault.New(fault.ResourceConstraint, fmt.Sprintf("%s is larger than the limit of %s", name, Size(limit)),
		"Check that it is the right file, or make it smaller.").With("limit_bytes", limit)
}

// Size spells a limit for a message.
func Size(n int64) string {
	unit := 0
	for ; n > 0 && n%1024 == 0 && unit < 3; unit++ {
		n /= 1024
	}
	return fmt.Sprintf("%d %s", n, [...]string{"bytes", "KiB", "MiB", "GiB"}[unit])
}

// Decode returns data as UTF-8 without a byte-order mark. Bytes in no Unicode encoding come back as they are.
func Decode(data []byte) []byte {
	wide, mark := detect(data)
	if wide != nil {
		if decoded, err := wide.NewDecoder().Bytes(data[mark:]); err == nil {
			return decoded
		}
	}
	return data[mark:]
}

// NewReader is Decode for a stream.
func NewReader(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	head, _ := buffered.Peek(4) // a failure comes back from the first Read
	wide, mark := detect(head)
	_, _ = buffered.Discard(mark)
	if wide == nil {
		return buffered
	}
	return wide.NewDecoder().Reader(buffered)
}

// detect returns the encoding (nil for UTF-8) and the length of its mark. JSON opens with an ASCII character,
// so where there is no mark the zero bytes around that character tell. unicode.BOMOverride cannot stand in for it:
// released files may be in UTF-32 or in unmarked UTF-16, which it does not read.
func detect(head []byte) (wide encoding.Encoding, mark int) {
	if bytes.HasPrefix(head, []byte("\xef\xbb\xbf")) {
		return nil, 3
	}
	for _, candidate := range encodings {
		width := len(candidate.mark)
		if bytes.HasPrefix(head, []byte(candidate.mark)) {
			return candidate.encoding, width
		}
		if len(head) >= width && bytes.Count(head[:width], []byte{0}) == width-1 &&
			bytes.IndexByte([]byte("{[ \t\r\n"), head[candidate.low]) >= 0 {
			return candidate.encoding, 0
		}
	}
	return nil, 0
}

var encodings = []struct {
	mark     string
	low      int // where a code unit keeps its low byte
	encoding encoding.Encoding
}{
	{"\xff\xfe\x00\x00", 0, utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{"\x00\x00\xfe\xff", 3, utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"\xff\xfe", 0, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"\xfe\xff", 1, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

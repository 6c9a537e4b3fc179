package textfile

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/rea-env/rea/internal/fault"
)

func TestEveryEncodingReadsAsUTF8(t *testing.T) {
	const want = "{\r\n  \"name\": \"Zoë 🙂\"\r\n}\r\n"
	files := [][]byte{[]byte(want), []byte("\uFEFF" + want)}
	for _, candidate := range encodings {
		data, err := candidate.encoding.NewEncoder().Bytes([]byte(want))
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, data, append([]byte(candidate.mark), data...))
	}
	for _, data := range files {
		streamed, err := io.ReadAll(NewReader(iotest.OneByteReader(bytes.NewReader(data))))
		if whole := Decode(data); string(whole) != want || string(streamed) != want || err != nil {
			t.Errorf("% x: got %q and %q, %v", data[:6], whole, streamed, err)
		}
	}
}

func TestOtherBytesAreLeftForTheParserToRefuse(t *testing.T) {
	for _, data := range []string{"", "{", "\x00", "\"caf\xe9\"", "\x89PNG\x00"} {
		if got := Decode([]byte(data)); string(got) != data {
			t.Errorf("%q became %q", data, got)
		}
	}
}

func TestReadNamesTheCause(t *testing.T) {
	dir := t.TempDir()
	big := filepath.Join(dir, "big.json")
	if err := os.WriteFile(big, make([]byte, 1025), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, cause := range map[string]string{dir: "is a directory", big + "x": "does not exist",
		big: "limit of 1 KiB"} {
		if _, err := Read(path, 1024); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", path, err, cause)
		}
	}
	whole := bytes.Repeat([]byte("1234567"), 3<<20)
	for _, expected := range []int{0, 100, len(whole) - 1, len(whole), 2 * len(whole)} {
		data, err := ReadFrom(bytes.NewReader(whole), "stdin", int64(expected), int64(len(whole)))
		if !bytes.Equal(data, whole) {
			t.Errorf("got %d bytes and %v for a stream at the limit, expecting %d", len(data), err, expected)
		}
	}
	if _, err := ReadFrom(strings.NewReader("12345"), "stdin", 2, 4); err == nil ||
		fault.From(err).Code != fault.ResourceConstraint {
		t.Errorf("got %v for a stream over the limit", err)
	}
}

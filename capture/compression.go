package capture

import (
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/rea-env/rea/internal/limits"
)

func codingBySignature(head []byte) string {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b\x08")):
		return "gzip"
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		return "zstd"
	case bytes.HasPrefix(head, []byte("BZh")):
		return "bzip2"
	}
	return ""
}

// decompressor undoes a coding; an unknown one leaves the bytes as they are.
func decompressor(r io.Reader, coding string) (io.ReadCloser, error) {
	switch coding {
	case "gzip":
		return gzip.NewReader(r)
	case "zlib":
		return zlib.NewReader(r)
	case "deflate":
		return flate.NewReader(r), nil
	case "br":
		r = brotli.NewReader(r)
	case "bzip2":
		r = bzip2.NewReader(r)
	case "zstd":
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1),
			zstd.WithDecoderMaxWindow(limits.CompressionWindow))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(r), nil
}

var errBodyTooLarge = errors.New("the body is over the size limit")

// readBody reads at most the body limit.
func readBody(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limits.RecordedBody+1))
	if len(data) > limits.RecordedBody {
		return nil, errBodyTooLarge
	}
	return data, err
}

// decompress returns a body without its compression. Exporters keep Content-Encoding over bodies that they have
// decoded, and drop it from ones they have not, so the bytes decide and the header only suggests what to try.
// An error means that the body is compressed but cannot be had whole.
func decompress(body []byte, contentEncoding string) ([]byte, error) {
	declared := strings.ToLower(contentEncoding)
	for range strings.Count(declared, ",") + 1 {
		if isText(body) {
			break
		}
		codings, certain := []string{"zlib", "br", "deflate"}, false
		if coding := codingBySignature(body); coding != "" {
			codings, certain = []string{coding}, true
		}
		for _, coding := range codings {
			plain, err := decompressAs(body, coding)
			named := strings.Contains(declared, coding) || coding == "zlib" && strings.Contains(declared, "deflate")
			if err == nil && len(plain) > 0 && (named || isText(plain)) || err == nil && certain && named {
				body = plain
				break
			}
			if err != nil && named && (certain || errors.Is(err, errBodyTooLarge)) {
				return nil, err
			}
		}
	}
	return body, nil
}

func decompressAs(body []byte, coding string) ([]byte, error) {
	r, err := decompressor(bytes.NewReader(body), coding)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	return readBody(r)
}

// isText reports whether data is UTF-8 that does not look like short compressed output, which can be valid UTF-8 too.
func isText(data []byte) bool {
	return utf8.Valid(data) && !bytes.ContainsFunc(data[:min(len(data), 8)], isBinaryRune)
}

func isBinaryRune(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' }

package capture

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

// Why an imported entry has no body.
const (
	omittedAsset      = "asset"
	omittedMissing    = "not-recorded"
	omittedCut        = "cut-short"
	omittedTooLarge   = "too-large"
	omittedUnreadable = "undecodable"
	omittedSideFile   = "side-file-unavailable"
)

// exportedBody returns the plain bytes of a HAR's content or postData, or why there are none.
func exportedBody(holder *jsontree.Value, m *Message, sideFiles fs.FS) (body []byte, omitted string) {
	text := holder.Get("text")
	switch {
	case text == oversize:
		return nil, omittedTooLarge
	case text.Kind() > jsontree.String: // some clients store JSON as itself
		body = text.Append(nil)
	case text.Text() == "" && holder.Get("_file").Text() != "":
		var err error
		if body, err = readSideFile(sideFiles, holder.Get("_file").Text()); errors.Is(err, errBodyTooLarge) {
			return nil, omittedTooLarge
		} else if err != nil {
			return nil, omittedSideFile
		}
	case text.Text() == "" && holder.Get(omittedMember).Text() != "":
		return nil, omittedMissing
	case strings.EqualFold(cmp.Or(holder.Get("encoding").Text(), holder.Get("_encoding").Text()), "base64"):
		var ok bool
		if body, ok = decodeBase64(text.Text()); !ok {
			if body = []byte(text.Text()); !opensJSON(body) { // JSON under that label was never encoded
				return nil, omittedUnreadable
			}
		}
	default:
		body = asLatin1Bytes(text.Text())
	}
	return decodeBody(body, m)
}

// mostValues bounds the number of values in JSON without building them.
func mostValues(body []byte) int {
	return bytes.Count(body, []byte(",")) + bytes.Count(body, []byte("[")) + bytes.Count(body, []byte("{"))
}

// readSideFile reads a regular file, which the file system keeps inside the HAR's folder or archive.
func readSideFile(folder fs.FS, name string) ([]byte, error) {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if folder == nil || !fs.ValidPath(name) || strings.HasPrefix(name, ".") || strings.Contains(name, "/.") {
		return nil, fs.ErrInvalid // no exporter hides a body, and hidden files are where secrets live
	}
	if info, err := fs.Stat(folder, name); err != nil || !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	} else if info.Size() > limits.RecordedBody {
		return nil, errBodyTooLarge
	}
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return readBody(file)
}

// decodeBase64 takes either alphabet, with or without padding and line breaks.
func decodeBase64(text string) ([]byte, bool) {
	text = strings.TrimRight(text, "=\r\n ")
	data, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		data, err = base64.RawURLEncoding.DecodeString(text)
	}
	return data, err == nil
}

// asLatin1Bytes returns text's bytes; for gzip or zstd written out one character a byte, the bytes that were meant.
func asLatin1Bytes(text string) []byte {
	if !strings.HasPrefix(text, "\x1f\u008b") && !strings.HasPrefix(text, "(\u00b5/\u00fd") {
		return []byte(text)
	}
	var data []byte
	for _, r := range text {
		data = append(data, byte(r))
	}
	return data
}

// jsonAsUTF8 converts a JSON body from UTF-16 or a declared Latin-1, as a browser's own export would have.
func jsonAsUTF8(body []byte, contentType string) []byte {
	if isText(body) {
		return body
	}
	converted := textfile.Decode(body)
	if label := strings.ToLower(contentType); strings.Contains(label, "8859-1") || strings.Contains(label, "1252") {
		converted = fromWindows1252(body)
	}
	if _, value := parseBody(converted, ""); value != nil {
		return converted
	}
	return body
}

// bodyFromParams rebuilds a request body that the exporter gave only as fields.
func bodyFromParams(params *jsontree.Value, contentType string) []byte {
	fields := pairs(params)
	mediaType, options, _ := mime.ParseMediaType(contentType)
	switch {
	case len(fields) == 1 && fields[0].Value == "" && opensJSON([]byte(fields[0].Name)):
		return []byte(fields[0].Name)
	case labelledJSON(contentType):
		return formObject(fields).Append(nil)
	case mediaType != "multipart/form-data":
		return []byte(encodeForm(fields))
	}
	var body bytes.Buffer
	writer := multipart.NewWriter(&body)
	if writer.SetBoundary(options["boundary"]) != nil {
		_ = writer.SetBoundary("boundary") // a valid one; without it the writer draws one at random
	}
	for _, param := range params.Items() { // writes to a buffer cannot fail
		var part io.Writer
		if name, file := param.Get("name").Text(), param.Get("fileName").Text(); file != "" {
			part, _ = writer.CreateFormFile(name, file)
		} else {
			part, _ = writer.CreateFormField(name)
		}
		_, _ = io.WriteString(part, param.Get("value").Text())
	}
	_ = writer.Close()
	return body.Bytes()
}

// cutShort reports whether a body is only part of one whose stated size is given. Exporters count characters,
// bytes or formatted text, so a small difference means nothing. Whole JSON with text in it was edited, not cut;
// without any, it is a stand-in such as [] for a body that was left out.
func cutShort(body []byte, size float64, m *Message) bool {
	length := float64(len(body))
	if m.JSON != nil {
		return length*4 < size && size-length > 32 && !holdsText(m.JSON)
	}
	if opensJSON(body) && (length < size || labelledJSON(m.ContentType) && length != size) {
		if _, err := jsontree.Parse(bytes.ToValidUTF8(body[len(guardOf(body)):], nil)); errors.Is(err,
			io.ErrUnexpectedEOF) {
			return true
		}
	}
	return length*2 < size && size-length > 32
}

func holdsText(v *jsontree.Value) bool {
	return v.Kind() == jsontree.String && v.Text() != "" || slices.ContainsFunc(v.Items(), holdsText)
}

// storeBody returns a content or postData that holds a body in its one stored form, or why it has none.
func storeBody(holder *jsontree.Value, body []byte, omitted string) *jsontree.Value {
	for _, name := range []string{"encoding", "_encoding", "_file", "params", omittedMember} {
		holder = holder.With(name, nil)
	}
	switch {
	case omitted != "":
		return holder.With("text", nil).With(omittedMember, jsontree.NewString(omitted))
	case utf8.Valid(body):
		return holder.With("text", jsontree.NewString(string(body)))
	}
	return holder.With("text", jsontree.NewString(base64.StdEncoding.EncodeToString(body))).
		With("encoding", jsontree.NewString("base64"))
}

// storedBody reads what storeBody wrote.
func storedBody(holder *jsontree.Value) (body []byte, recorded bool) {
	if holder.Get(omittedMember) != nil {
		return nil, false
	}
	if holder.Get("encoding").Text() == "base64" {
		return decodeBase64(holder.Get("text").Text())
	}
	return []byte(holder.Get("text").Text()), true
}

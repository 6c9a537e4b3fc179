package capture

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/weburl"
)

// guardPrefix matches a byte-order mark, and what servers put before JSON so that a script tag cannot run it.
var guardPrefix = regexp.MustCompile(
	`^\x{FEFF}?(?:(?:\)\]\}'?,?|(?:\]\)\})?(?:while ?\((?:1|true)\)|for ?\(;;\));(?:</x>)?|\{\} ?&&|` +
		`&&&START&&&|throw [^;\n]{1,60};(?: ?<[^>\n]{1,60}>)?)\s*)?`)

// guardOf spares plain JSON the pattern, whose cost grows with the whole body.
func guardOf(body []byte) []byte {
	if bytes.HasPrefix(body, []byte("[")) || bytes.HasPrefix(body, []byte(`{"`)) {
		return nil
	}
	return guardPrefix.Find(body)
}

var formShape = regexp.MustCompile(`^[\w.%\[\]+-]+=[!-~]*$`)

// decodeBody returns a body as redaction and learning read it, or why it cannot be kept. Every source of traffic
// passes its bodies through here, since a credential cannot be found in one that is still packed.
func decodeBody(sent []byte, m *Message) (body []byte, omitted string) {
	if len(sent) > limits.RecordedBody {
		return nil, omittedTooLarge
	}
	body, err := decompress(sent, m.Header("Content-Encoding"))
	if errors.Is(err, errBodyTooLarge) || opensJSON(body) && mostValues(body) > limits.RecordedBodyValues {
		return nil, omittedTooLarge
	} else if err != nil {
		return nil, omittedUnreadable
	}
	return jsonAsUTF8(body, m.ContentType), ""
}

// setBody fills in a message from its whole, decoded body.
func (m *Message) setBody(body []byte) {
	m.Recorded, m.Bytes = true, body
	m.Prefix, m.JSON = parseBody(body, m.ContentType)
}

// setRequestBody is setBody that also reads a form.
func (m *Message) setRequestBody(body []byte) {
	if m.setBody(body); m.JSON != nil || len(body) == 0 {
		return
	}
	switch label := weburl.MediaType(m.ContentType); {
	case label == "application/x-www-form-urlencoded", label == "" && formShape.Match(body):
		if utf8.Valid(body) {
			m.JSON = formObject(decodeForm(string(body)))
		}
	case label == "multipart/form-data":
		if fields, ok := multipartFields(body, m.ContentType); ok {
			m.JSON = formObject(fields)
		}
	}
}

// parseBody judges by content: an object or array is JSON under any label, a bare scalar only if labelled so.
func parseBody(body []byte, contentType string) (prefix string, value *jsontree.Value) {
	if !opensJSON(body) && !labelledJSON(contentType) {
		return "", nil
	}
	guard := guardOf(body)
	value, err := jsontree.Parse(body[len(guard):])
	if err != nil || deeperThan(value, limits.RecordedNesting) {
		return "", nil
	}
	return string(guard), value
}

func deeperThan(v *jsontree.Value, depth int) bool {
	for _, item := range v.Items() {
		if depth == 0 || deeperThan(item, depth-1) {
			return true
		}
	}
	return false
}

func opensJSON(body []byte) bool {
	body = bytes.TrimLeft(body[len(guardOf(body)):], " \t\r\n")
	return len(body) > 0 && (body[0] == '{' || body[0] == '[')
}

func labelledJSON(contentType string) bool {
	return strings.HasSuffix(weburl.MediaType(contentType), "json")
}

// decodeForm splits a query or form in order, keeping repeated names and whatever does not unescape.
func decodeForm(text string) []Header {
	var fields []Header
	for part := range strings.SplitSeq(text, "&") {
		if part != "" {
			name, value, _ := strings.Cut(part, "=")
			fields = append(fields, Header{unescape(name), unescape(value)})
		}
	}
	return fields
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return text
}

// multipartFields returns the text fields of a whole multipart form; files are left out.
func multipartFields(body []byte, contentType string) (fields []Header, ok bool) {
	_, options, _ := mime.ParseMediaType(contentType)
	boundary := options["boundary"]
	if !bytes.Contains(body, []byte("--"+boundary)) || boundary == "" { // the first line names it too
		line, _, _ := bytes.Cut(body, []byte("\n"))
		boundary = strings.TrimPrefix(strings.TrimSpace(string(line)), "--")
	}
	for reader := multipart.NewReader(bytes.NewReader(body), boundary); ; {
		part, err := reader.NextPart()
		if err != nil {
			return fields, err == io.EOF //nolint:errorlint // a wrapped EOF means that the form ended early
		}
		value, err := io.ReadAll(part)
		if err != nil {
			return nil, false
		}
		if part.FormName() != "" && part.FileName() == "" && utf8.Valid(value) {
			fields = append(fields, Header{strings.ToValidUTF8(part.FormName(), "\uFFFD"), string(value)})
		}
	}
}

// formObject makes fields an object of strings; a repeated name holds an array.
func formObject(fields []Header) *jsontree.Value {
	var names []string
	byName := map[string][]*jsontree.Value{}
	for _, field := range fields {
		if byName[field.Name] == nil {
			names = append(names, field.Name)
		}
		byName[field.Name] = append(byName[field.Name], jsontree.NewString(field.Value))
	}
	values := make([]*jsontree.Value, len(names))
	for i, name := range names {
		if values[i] = byName[name][0]; len(byName[name]) > 1 {
			values[i] = jsontree.NewArray(byName[name]...)
		}
	}
	return jsontree.ObjectOf(names, values)
}

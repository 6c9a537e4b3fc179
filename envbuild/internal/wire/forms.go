package wire

import (
	"bytes"
	"io"
	"mime"
	"mime/multipart"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// forms gives a form the structure that it stands for. A field such as a[b][0] is nested, and a file is an object of
// its name, type and size, with its content if that is a short text.
type forms struct{}

var bracketed = regexp.MustCompile(`^[^\[\]]+(\[[^\[\]]*\])+$`)

// restructure reports whether a request is a form that has some structure, which it then gives it.
func restructure(r *record) bool {
	if !strings.Contains(r.Request.ContentType, "form-") || r.Request.JSON == nil {
		return false
	}
	fields, files := r.Request.JSON, filesIn(r)
	if files == nil && !seq.Some(fields.Names(), bracketed.MatchString) {
		return false
	}
	var body *value
	for name, v := range fields.Members() {
		body = nest(body, name, v)
	}
	for name, v := range files.Members() {
		body = nest(body, name, v)
	}
	setPlainBody(r, mapDeep(body, asList))
	return true
}

func nest(form *value, name string, v *value) *value {
	if !bracketed.MatchString(name) || strings.Count(name, "[") > limits.RecordedNesting/2 {
		return form.With(name, v)
	}
	name, isList := strings.CutSuffix(name, "[]")
	if isList {
		v = jsontree.NewArray(itemsOf(v)...)
	}
	tokens := seq.Map(strings.Split(strings.ReplaceAll(name, "]", ""), "["), jsontree.Token)
	return form.WithAt("/"+strings.Join(tokens, "/"), v)
}

// asList makes an array of an object whose members are numbered from 0.
func asList(v *value) *value {
	if len(v.Names()) == 0 {
		return v
	}
	items := make([]*value, v.Len())
	for i := range items {
		items[i] = v.Get(strconv.Itoa(i))
	}
	if slices.Contains(items, nil) {
		return v
	}
	return jsontree.NewArray(items...)
}

func filesIn(r *record) (files *value) {
	_, options, _ := mime.ParseMediaType(r.Request.ContentType)
	for reader := multipart.NewReader(bytes.NewReader(r.Request.Bytes), options["boundary"]); ; {
		part, err := reader.NextPart()
		if err != nil {
			return files
		}
		content, err := io.ReadAll(part)
		if err != nil || part.FileName() == "" {
			continue
		}
		text := func(s string) *value { return jsontree.NewString(strings.ToValidUTF8(s, "\uFFFD")) }
		file := jsontree.NewObject(jsontree.M("name", text(part.FileName())),
			jsontree.M("type", text(part.Header.Get("Content-Type"))),
			jsontree.M("size", jsontree.NewInt(len(content))))
		if len(content) <= limits.UploadedText && utf8.Valid(content) {
			file = file.With("content", text(string(content)))
		}
		name := text(part.FormName()).Text()
		if earlier := files.Get(name); earlier != nil {
			file = jsontree.NewArray(append(slices.Clip(itemsOf(earlier)), file)...)
		}
		files = files.With(name, file)
	}
}

func (forms) find(from recording) bool {
	return seq.Some(from.records, func(r record) bool { return restructure(&r) })
}

func (forms) unfold(records []record) []record {
	return each(records, func(r *record) { restructure(r) })
}

func (forms) serve(s Session, r record, next handler) Answer {
	restructure(&r)
	return next(s, r)
}

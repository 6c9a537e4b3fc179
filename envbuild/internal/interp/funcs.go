package interp

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Call applies a named function.
func Call(name string, v *jsontree.Value) *jsontree.Value {
	if v.IsNil() {
		return v
	}
	if f := textFuncs[name]; f != nil {
		if !v.IsScalar() {
			return v
		}
		if text := f(v.Text()); text != v.Text() || v.Kind() != jsontree.String {
			return jsontree.NewString(text)
		}
		return v
	}
	return valueFuncs[name](v)
}

var (
	markup         = regexp.MustCompile(`<[^>]*>`)
	apostrophes    = strings.NewReplacer("'", "", "’", "")
	base64Dialects = strings.NewReplacer("-", "+", "_", "/", "=", "", "\n", "")
)

var textFuncs = map[string]func(string) string{
	"text":       func(s string) string { return s },
	"lower":      strings.ToLower,
	"upper":      strings.ToUpper,
	"trim":       strings.TrimSpace,
	"trim-lower": func(s string) string { return strings.ToLower(strings.TrimSpace(s)) },
	"capital": func(s string) string {
		first, size := utf8.DecodeRuneInString(s)
		return strings.ToUpper(strings.Trim(string(first), "\uFFFD")) + strings.ToLower(s[size:])
	},
	"unmark":       func(s string) string { return strings.TrimLeft(s, "#@/") },
	"unmark-lower": func(s string) string { return strings.ToLower(strings.TrimLeft(s, "#@/")) },
	"slug":         func(s string) string { return slug(unaccent(s), "-") },
	"slug-unicode": func(s string) string { return slug(s, "-") },
	"snake":        func(s string) string { return slug(unaccent(s), "_") },
	"untag": func(s string) string {
		return strings.TrimSpace(html.UnescapeString(markup.ReplaceAllString(s, "")))
	},
	"escape":       func(s string) string { return strings.ReplaceAll(url.PathEscape(s), "%2F", "/") },
	"query-escape": url.QueryEscape,
	"base":         func(s string) string { return s[strings.LastIndexByte(s, '/')+1:] },
	"dir":          func(s string) string { return s[:max(strings.LastIndexByte(s, '/'), 0)] },
	"ext":          path.Ext,
	"stem":         func(s string) string { return strings.TrimSuffix(path.Base(s), path.Ext(s)) },
	"as-folder":    func(s string) string { return strings.TrimPrefix(s+"/", "/") },
	"md5":          func(s string) string { return fmt.Sprintf("%x", md5.Sum([]byte(s))) },
	"sha1":         func(s string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(s))) },
	"sha256":       func(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) },
	"base64":       func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
	"base64url":    func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) },
	"base64-lines": func(s string) string {
		var lines strings.Builder
		for chunk := range slices.Chunk([]byte(s), 57) {
			lines.WriteString(base64.StdEncoding.EncodeToString(chunk) + "\n")
		}
		return lines.String()
	},
	"unbase64": func(s string) string {
		if decoded, err := base64.RawStdEncoding.DecodeString(base64Dialects.Replace(s)); err == nil {
			return string(decoded)
		}
		return s
	},
}

var valueFuncs = map[string]func(*jsontree.Value) *jsontree.Value{
	"number": func(v *jsontree.Value) *jsontree.Value {
		if _, ok := number(v); ok {
			if parsed, err := jsontree.Parse([]byte(v.Text())); err == nil {
				return parsed
			}
		}
		return v
	},
	"bool": func(v *jsontree.Value) *jsontree.Value {
		if b, ok := Truth(v); ok {
			return jsontree.NewBool(b)
		}
		return v
	},
	"bit": func(v *jsontree.Value) *jsontree.Value {
		if b, ok := Truth(v); ok {
			return jsontree.NewInt(seq.OneIf(b))
		}
		return v
	},
	"not": func(v *jsontree.Value) *jsontree.Value {
		if n, ok := v.Int(); ok {
			return jsontree.NewInt(1 - n)
		}
		return jsontree.NewBool(!v.IsTrue())
	},
	"bytes":      func(v *jsontree.Value) *jsontree.Value { return jsontree.NewInt(len(TextOf(v))) },
	"characters": func(v *jsontree.Value) *jsontree.Value { return jsontree.NewInt(utf8.RuneCountInString(v.Text())) },
	"words":      func(v *jsontree.Value) *jsontree.Value { return jsontree.NewInt(len(strings.Fields(v.Text()))) },
	"count":      func(v *jsontree.Value) *jsontree.Value { return jsontree.NewInt(v.Len()) },
	"sum":        total,
	"first": func(v *jsontree.Value) *jsontree.Value {
		if v.Kind() != jsontree.Array {
			return v
		} else if v.Len() == 0 {
			return jsontree.NewNull()
		}
		return v.Items()[0]
	},
	"last": func(v *jsontree.Value) *jsontree.Value { return cmp.Or(seq.Last(Items(v)), jsontree.NewNull()) },
	"list": func(v *jsontree.Value) *jsontree.Value {
		return jsontree.NewArray(slices.DeleteFunc(slices.Clone(List(v)), IsEmpty)...)
	},
	"json": func(v *jsontree.Value) *jsontree.Value { return jsontree.NewString(v.String()) },
	"parse": func(v *jsontree.Value) *jsontree.Value {
		if parsed, err := jsontree.Parse([]byte(v.Text())); err == nil {
			return parsed
		}
		return v
	},
	"flatten": func(v *jsontree.Value) *jsontree.Value {
		var items []*jsontree.Value
		for _, item := range Items(v) {
			items = append(items, Items(item)...)
		}
		return jsontree.NewArray(items...)
	},
	"form": func(v *jsontree.Value) *jsontree.Value { return jsontree.NewString(form(v)) },
	"media-type": func(v *jsontree.Value) *jsontree.Value {
		if known := mediaTypes[strings.ToLower(path.Ext(v.Text()))]; known != "" {
			return jsontree.NewString(known)
		}
		return jsontree.NewNull()
	},
}

// mediaTypes stands in for package mime, whose answers depend on the host.
var mediaTypes = map[string]string{
	".css": "text/css", ".csv": "text/csv", ".gif": "image/gif", ".htm": "text/html", ".html": "text/html",
	".jpeg": "image/jpeg", ".jpg": "image/jpeg", ".js": "text/javascript", ".json": "application/json",
	".md": "text/markdown", ".mp3": "audio/mpeg", ".mp4": "video/mp4", ".pdf": "application/pdf", ".png": "image/png",
	".py": "text/x-python", ".svg": "image/svg+xml", ".tsv": "text/tab-separated-values", ".txt": "text/plain",
	".xml": "application/xml", ".zip": "application/zip",
}

func unaccent(s string) string {
	if utf8.RuneCountInString(s) == len(s) && utf8.ValidString(s) {
		return s // ASCII
	}
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(s))
}

func slug(s, joint string) string {
	if s = strings.ToLower(s); strings.ContainsAny(s, "'’") {
		s = apostrophes.Replace(s)
	}
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }),
		joint)
}

// form names the kind of value that validators commonly insist on.
func form(v *jsontree.Value) string {
	text := v.Text()
	_, isNumber := number(v)
	_, _, isTime := ReadTime(v)
	switch {
	case isNumber:
		return "number"
	case isTime:
		return "time"
	case v.Kind() != jsontree.String:
		return v.Kind().String()
	case strings.Contains(text, "://"):
		return "URL"
	case strings.Count(text, "@") == 1 && !strings.Contains(text, " "):
		return "email address"
	case len(text) == 36 && strings.Count(text, "-") == 4:
		return "UUID"
	}
	return "string"
}

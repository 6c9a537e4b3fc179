package serve

import (
	"bytes"
	"net/http"
	"strconv"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

func object(members ...jsontree.Member) *jsontree.Value { return jsontree.NewObject(members...) }

func array(items ...*jsontree.Value) *jsontree.Value { return jsontree.NewArray(items...) }

func member(name string, value *jsontree.Value) jsontree.Member { return jsontree.M(name, value) }

func text(s string) *jsontree.Value { return jsontree.NewString(s) }

func number(n int) *jsontree.Value { return jsontree.NewInt(n) }

// optional is absent for an empty string, so that its member is left out.
func optional(s string) *jsontree.Value {
	if s == "" {
		return nil
	}
	return text(s)
}

func orNull(v *jsontree.Value) *jsontree.Value {
	if v == nil {
		return jsontree.NewNull()
	}
	return v
}

// sizeOf returns the length of v's compact JSON without building it.
func sizeOf(v *jsontree.Value) int {
	switch v.Kind() {
	case jsontree.Absent, jsontree.Null:
		return len("null")
	case jsontree.String:
		return quotedSize(v.Text())
	case jsontree.Array, jsontree.Object:
		size := 1 + max(v.Len(), 1)
		for _, item := range v.Items() {
			size += sizeOf(item)
		}
		for _, name := range v.Names() {
			size += quotedSize(name) + 1
		}
		return size
	}
	return len(v.Text())
}

func quotedSize(s string) int {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c == '"' || c == '\\' || c > '~' {
			return len(jsontree.AppendString(make([]byte, 0, 256), s))
		}
	}
	return len(s) + 2
}

// errorJSON is how a failure reads in a tool result and in an HTTP response.
func errorJSON(failure *fault.Error) []byte {
	data, _ := jsontree.Marshal(map[string]any{"error": failure}) // plain data always marshals
	return data
}

var jsonType = []string{"application/json"}

func writeJSON(w http.ResponseWriter, status int, parts ...[]byte) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	header := w.Header()
	header["Content-Type"], header["Content-Length"] = jsonType, []string{strconv.Itoa(size)}
	w.WriteHeader(status)
	for _, part := range parts {
		_, _ = w.Write(part) // a client that has left needs no answer
	}
}

func render(v *jsontree.Value) []byte {
	in := newSpace()
	defer in.free()
	return bytes.Clone(in.spell(v.Append))
}

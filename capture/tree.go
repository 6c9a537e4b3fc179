package capture

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rea-env/rea/internal/jsontree"
)

func object(members ...jsontree.Member) *jsontree.Value { return jsontree.NewObject(members...) }

func member(name string, v *jsontree.Value) jsontree.Member { return jsontree.M(name, v) }

func str(name, s string) jsontree.Member { return jsontree.M(name, jsontree.NewString(s)) }

func num[T int | int64](name string, n T) jsontree.Member {
	return jsontree.M(name, jsontree.NewInt(n))
}

func texts(array *jsontree.Value) []string {
	items := make([]string, array.Len())
	for i, item := range array.Items() {
		items[i] = item.Text()
	}
	return items
}

// set returns v with the member at a path replaced or, for a nil value, removed. It makes no missing parent.
func set(v, value *jsontree.Value, path ...string) *jsontree.Value {
	if v.Kind() != jsontree.Object {
		return v
	}
	if len(path) > 1 {
		value = set(v.Get(path[0]), value, path[1:]...)
	}
	return v.With(path[0], value)
}

// syntaxProblem words a decoder's error for someone who has never heard of the decoder.
func syntaxProblem(err error) string {
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "it ends too early"
	case errors.As(err, &syntax):
		return fmt.Sprintf("%v at byte %d", syntax.Err, syntax.ByteOffset)
	}
	return strings.TrimPrefix(err.Error(), "jsontext: ")
}

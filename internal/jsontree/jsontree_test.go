package jsontree

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestOrderAndSpellingSurvive(t *testing.T) {
	const text = `{"z":1.10,"a":[-0,1E400,9007199254740993],"s":"<é>\n\u0001\"","n":null,"t":true}`
	if got := MustParse(text).String(); got != text {
		t.Errorf("got %s", got)
	}
	if got := string(MustParse(`{"b":{"y":1.0,"x":2},"a":0}`).Canonical()); got != `{"a":0,"b":{"x":2,"y":1.0}}` {
		t.Errorf("canonical: %s", got)
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", "{", "[1,", `{"a":1,"a":2}`, "1 2", "01", "\xff", "]"} {
		if _, err := Parse([]byte(text)); err == nil {
			t.Errorf("%q parsed", text)
		}
	}
	if _, err := Parse([]byte(strings.Repeat("[", 5000))); !errors.Is(err, ErrTooDeep) {
		t.Errorf("deep nesting: %v", err)
	}
}

// Parsers are reused, so each input also follows whatever the last one left behind.
func FuzzParseAgreesWithTheStandardLibrary(f *testing.F) {
	for _, text := range []string{
		`[{"a":1,"m":2,"z":3},{"a":1,"n":2,"z":3},{"z":"1","a":""}]`, `{"a":[{"b":1`, `{"\u0061":"\"\\","b":[[],{}]}`,
		`{1:2}`, `["a",]`, `"` + strings.Repeat("é", 200) + `"`, `-0.0e1`,
	} {
		f.Add([]byte(text))
	}
	read := func(text []byte) (tree any) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		_ = decoder.Decode(&tree) // what does not decode differs
		return tree
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		v, err := Parse(text)
		if valid := jsontext.Value(text).IsValid(); (err == nil) != valid && !errors.Is(err, ErrTooDeep) {
			t.Fatalf("%q gives %v", text, err)
		}
		want := read(text)
		if err == nil && !reflect.DeepEqual([]any{read(v.Append(nil)), read(v.Canonical())}, []any{want, want}) {
			t.Errorf("%q is read as %s", text, v)
		}
	})
}

func TestALenientDecoderMendsText(t *testing.T) {
	const text = `["a\ud800b", "` + "\xff" + `c"]`
	v, err := Decode(jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowInvalidUTF8(true)))
	if err != nil || v.Index(0).Text() != "a\uFFFDb" || v.Index(1).Text() != "\uFFFDc" {
		t.Errorf("got %q, %v", v, err)
	}
}

func TestSizeCountsASharedPartEachTime(t *testing.T) {
	v := MustParse(`{"name":"value"}`)
	for range 10 {
		v = NewArray(v, v)
	}
	if size, length := v.Size(), int64(len(v.String())); size < length/2 || size > length {
		t.Errorf("the size of %d bytes is %d", length, size)
	}
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{`{"a":1,"b":2}`, `{"b":2,"a":1}`, true},
		{`1.0`, `1`, true},
		{`9007199254740993`, `9007199254740992`, false},
		{`"1"`, `1`, false},
		{`{"a":1}`, `{"b":1}`, false},
	} {
		if Equal(MustParse(c.a), MustParse(c.b)) != c.want {
			t.Errorf("Equal(%s, %s) is not %v", c.a, c.b, c.want)
		}
	}
}

func TestWithLeavesTheOriginal(t *testing.T) {
	original := MustParse(`{"a/b":[1,2],"c":2}`)
	changed := original.With("c", nil).With("d", NewInt(4))
	if changed.String() != `{"a/b":[1,2],"d":4}` || original.At("/a~1b/1").Text() != "2" || original.Len() != 2 ||
		original.Get("d") != nil {
		t.Errorf("changed %s, original %s", changed, original)
	}
}

func TestAListOfKindsPrintsAsNames(t *testing.T) {
	if got := fmt.Sprintf("only %s", []Kind{String, Number}); got != "only [string number]" {
		t.Errorf("got %q", got)
	}
}

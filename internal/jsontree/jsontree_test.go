package jsontree

import (
	"errors"
	"fmt"
	"strings"
	"testing"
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
	if changed.String() != `{"a/b":[1,2],"d":4}` || original.At("/a~1b/1").Text() != "2" || original.Len() != 2 || original.Get("d") != nil {
		t.Errorf("changed %s, original %s", changed, original)
	}
}

func TestAListOfKindsPrintsAsNames(t *testing.T) {
	if got := fmt.Sprintf("only %s", []Kind{String, Number}); got != "only [string number]" {
		t.Errorf("got %q", got)
	}
}

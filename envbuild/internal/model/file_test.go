package model_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

func showing(x model.Expr) *model.Object {
	return &model.Object{Table: "item", Fields: []model.Field{{Name: "a", Value: x}}}
}

func TestEveryMemberComesBack(t *testing.T) {
	file := filled(items, &model.File{})
	data, err := file.Encode()
	if err != nil {
		t.Fatal(err)
	}
	back, err := model.Decode(data)
	if err != nil || !reflect.DeepEqual(back, file) {
		t.Errorf("%s\ncomes back as %+v, %v", data, back, err)
	}
}

func TestValuesComeBackAsTheyWereSpelled(t *testing.T) {
	deep := strings.Repeat("[", limits.RecordedNesting) + strings.Repeat("]", limits.RecordedNesting)
	for _, text := range []string{`null`, `{"b":1.10,"a":[-0,1E400,9007199254740993]}`, "\"<\u2028é\\u0000\"", deep} {
		m, err := load(encode(t, answering(model.Array{model.Const{Value: parse(text)}, model.Absent})))
		if err != nil {
			t.Fatal(err)
		}
		if got := getItems(m).Body.Index(0).String(); got != "["+text+"]" {
			t.Errorf("%.80s comes back as %.80s", text, got)
		}
	}
}

func TestEqualModelsGiveEqualBytes(t *testing.T) {
	made := func(first, second *model.Object) []byte {
		cases := map[string]model.Expr{}
		for i := range 50 {
			cases[fmt.Sprint(i)] = showing(model.Text(fmt.Sprint(i)))
		}
		choice := model.Switch{On: model.Col("id"), Cases: cases, Default: model.Absent}
		m := answering(model.Array{first, second, choice})
		for name := range maps.Keys(cases) {
			m.Operations[name] = m.Operations["get_items"]
		}
		return encode(t, m)
	}
	shared := showing(model.Col("id"))
	once := made(shared, shared)
	if !bytes.Equal(once, made(showing(model.Col("id")), showing(model.Col("id")))) {
		t.Error("the bytes depend on the order of a map, or on which objects are shared")
	}
	if m, err := load(once); err != nil || !bytes.Equal(encode(t, m), once) {
		t.Errorf("reading and writing changes the file: %v", err)
	}
}

func TestAReformattedFileLoads(t *testing.T) {
	data := encode(t, answering(showing(model.Text("<é>"))))
	indented := jsontext.Value(bytes.Clone(data))
	if err := indented.Indent(); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"indented": strings.ReplaceAll(string(indented), "\n", "\r\n"),
		"escaped":  strings.Replace(string(data), "<é>", `\u003c\u00E9>`, 1),
	} {
		if m, err := load([]byte(text)); err != nil || !bytes.Equal(encode(t, m), data) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNoFileWithAByteChangedOrCutOffLoads(t *testing.T) {
	data := bytes.TrimSpace(encode(t, answering(showing(model.Col("id")))))
	for i := range data {
		if _, err := model.Decode(data[:i]); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("its first %d bytes give %v", i, err)
		}
		changed := bytes.Clone(data)
		changed[i] ^= 1
		if _, err := model.Decode(changed); err == nil {
			t.Fatalf("it loads with byte %d changed", i)
		}
	}
}

func TestALaterFormatIsToldFromDamage(t *testing.T) {
	for text, newer := range map[string]bool{
		`{"format": "rea-model/v2", "templates": 1, "more": []}`: true,

		`{"format": "rea-state/v1"}`: false, `{"format": 1}`: false, `[]`: false, `null`: false,
	} {
		if _, err := model.Decode([]byte(text)); err == nil || errors.Is(err, model.ErrNewer) != newer {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestAModelThatCannotRunIsRefusedWhateverItsDigest(t *testing.T) {
	file := parse(string(encode(t, answering(showing(model.Col("id"))))))
	const (
		table = "/content/model/tables/0"
		op    = "/content/model/operations/get_items/0"
		body  = op + "/response/body"
	)
	for _, c := range [][3]string{
		{"/content/model", `null`, "holds no model"},
		{"/content/model/extra", `1`, "unknown object member name, at /model/extra"},
		{table, `null`, "tables has a gap"},
		{table + "/columns/0", `null`, "have a gap"},
		{table + "/key", `"other"`, "none of its columns"},
		{table + "/rows/0/values", `[]`, "not an object"},
		{table + "/rows", `1`, "wrong type, at /model/tables/0/rows"},
		{op, `null`, "an operation is missing"},
		{op + "/response", `null`, `has no "response"`},
		{op + "/response/status", `0`, "no final HTTP status"},
		{op + "/effects", `[{"action": "delete", "table": "item"}]`, "names no rows"},
		{op + "/queries/0/table", `"other"`, `no table "other"`},
		{op + "/queries/0/from", `{"template": 0}`, "no kind of node that can stand here"},
		{op + "/queries/0/paging", `{"first_page": -9223372036854775808}`, "out of range"},
		{op + "/queries/0/paging", `{"tokens": {"a": -1}}`, "out of range"},
		{op + "/queries/0/sorting", `{"named": {"a": []}}`, "has no keys"},
		{body, `{"object": null}`, "is null"},
		{body, `{"object": {"fields": [{"is": {"col": "id"}}, {"is": {"col": "id"}}]}}`, "one name"},
		{body, `{"col": "id", "arg": "/"}`, "one member"},
		{body, `{"loop": {}}`, `"loop" is no kind of node`},
		{body, `{"not": {}}`, `has no "cond"`},
		{body, `{"apply": {"func": "eval", "of": {"col": "id"}}}`, "no function"},
		{body, `{"random": {"form": "?", "alphabet": ""}}`, "no alphabet"},
		{body, `{"now": {"format": {}}}`, "neither a layout nor a unit"},
		{"/templates/0/fields/0/is", `{"template": 0}`, "no template 0 comes before"},
		{"/content/model/decisions", `[null]`, "in the decision d1"},
		{"/content/model/decisions", `[{"rivals": [{"rule": {"past_last_page": {}}}]}]`, `has no "query"`},
	} {
		if _, err := load(reseal(put(file, c[0], parse(c[1])))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s at %s gives %v, want %q", c[1], c[0], err, c[2])
		}
	}
}

func TestTemplatesCannotStandForAVastOrEndlessTree(t *testing.T) {
	for want, c := range map[string]struct {
		templates int
		member    string
	}{
		"nested more than": {limits.ModelNesting, `{"template": %d}`},
		"parts":            {60, `{"array": [{"template": %d}, {"template": %[1]d}]}`},
	} {
		file := parse(string(encode(t, answering(showing(model.Col("id"))))))
		templates := []*jsontree.Value{file.At("/templates/0")}
		for n := range c.templates {
			templates = append(templates, put(templates[0], "/fields/0/is", parse(fmt.Sprintf(c.member, n))))
		}
		file = put(file.With("templates", jsontree.NewArray(templates...)),
			answerInFile+"/template", jsontree.NewInt(c.templates))
		if _, err := load(reseal(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

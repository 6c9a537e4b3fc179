package serve

import (
	"strings"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/statedoc"
	"github.com/rea-env/rea/internal/jsontree"
)

// These test package statedoc, on the application that this package's tests learn.

func libraryCodec() (*statedoc.Codec, *jsontree.Value) {
	r := must(learnedLibrary())
	codec := statedoc.New(r.Model, "ev_capture", "ev_state")
	return codec, codec.Render(r.Start())
}

func TestInvalidDocumentNamesItsFirstProblem(t *testing.T) {
	codec, valid := libraryCodec()
	for _, c := range [][3]string{
		{"/version", "2", "/version"}, {"/version", `"1"`, "/version"}, {"/entities", "", "/entities"},
		{"/entities", "{}", "/entities"},
		{"/secret", "1", ""}, {"/types", `[{"secret":1}]`, "/types"},
		{"/capture_evidence_id", `"ev_secret"`, "/capture_evidence_id"},
		{"/entities/1", "7", "/entities/1"}, {"/entities/1/secret", "7", "/entities/1"},
		{"/entities/1/type", `"/secret"`, "/entities/1/type"},
		{"/entities/1/collection", `"/api/books/secret"`, "/entities/1/collection"},
		{"/entities/1/id", "2", "/entities/1/id"}, {"/entities/1/id", `"secret"`, "/entities/1/id"},
		{"/entities/1/fields/id", "", "/entities/1/id"},
		{"/entities/1/fields", "[]", "/entities/1/fields"},
		{"/entities/1/fields/secret", `[{"__proto__":1}]`, "/entities/1/fields"},
		{"/entities/1/record_ordinals", "[999]", "/entities/1/record_ordinals"},
		{"/entities/1/view_fields", `{"secret":{}}`, "/entities/1/view_fields"},
		{"/entities/1/view_fields", `{"get_books":{"id":3}}`, "/entities/1/view_fields"},
		{"/entities/-", valid.At("/rea_state/entities/0").String(), "/entities/5"},
		{"/documents/0/tool", `"get_books"`, "/documents/0/tool"},
		{"/documents/0/path", `"/secret"`, "/documents/0/path"},
		{"/documents/0/record_ordinal", "999", "/documents/0/record_ordinal"},
		{"/documents/0/value", "", "/documents/0/value"}, {"/documents/0/value", "[]", "/documents/0/value"},
		{"/documents/-", valid.At("/rea_state/documents/0").String(), "/documents/1"},
	} {
		_, problem := codec.Parse(replaced(valid, "/rea_state"+c[0], c[1]))
		if problem == nil || problem.Pointer != "/rea_state"+c[2] || strings.Contains(problem.Error(), "secret") {
			t.Errorf("%s set to %s: got %v", c[0], c[1], problem)
		}
	}
	for _, broken := range []string{"", `{"secret":1,"secret":2}`, `{"secret":tru}`, "[]",
		strings.Repeat("[", 1000), "\xff"} {
		if _, problem := codec.ParseText([]byte(broken)); problem == nil || problem.Pointer != "" ||
			strings.Contains(problem.Error(), "secret") {
			t.Errorf("%.30q: got %v", broken, problem)
		}
	}
}

func loaded(t *testing.T, codec *statedoc.Codec, document *jsontree.Value) *jsontree.Value {
	t.Helper()
	world, problem := codec.Parse(document)
	if problem != nil {
		t.Fatal(problem)
	}
	return codec.Render(world).Get("rea_state")
}

func TestOnlyRecordedValuesCiteRecords(t *testing.T) {
	codec, valid := libraryCodec()
	cited := valid.At("/rea_state/entities/1/record_ordinals")
	edited := replaced(valid, "/rea_state/entities/0/fields/title", `"Edited"`)
	edited = replaced(edited, "/rea_state/entities/1/record_ordinals", "")
	edited = replaced(edited, "/rea_state/documents/0/value/theme", `"edited"`)
	if cited.Len() == 0 || valid.At("/rea_state/documents/0/record_ordinal") == nil {
		t.Fatalf("the starting state cites nothing: %s", valid)
	}
	expect(t, loaded(t, codec, edited), "/entities/0/record_ordinals", "[]", "/entities/1/record_ordinals",
		cited.String(), "/documents/0/record_ordinal", "")
}

const handWritten = `{"rea_state":{"version":1,"documents":[],"entities":[
	{"type":"/api/books","collection":"/api/books","id":"40","fields":{"id":40,"title":"B","genre":"verse"},"view_fields":{"get_books":{"pages":1e20}}},
	{"type":"/api/books","collection":"/api/books","id":"9","fields":{"id":9,"title":"A","genre":"crime","pages":2}}]}}`

func TestHandWrittenDocumentKeepsItsOrderAndNumbers(t *testing.T) {
	codec, _ := libraryCodec()
	expect(t, loaded(t, codec, jsontree.MustParse(handWritten)), "/entities/0/fields/pages", "1e20", "/entities/1/id",
		`"9"`, "/entities/2", "", "/documents", "[]")
}

func TestAnotherReleaseLoadsOnlyForTheSameCapture(t *testing.T) {
	codec, valid := libraryCodec()
	other := replaced(valid, "/rea_state/state_evidence_id", `"ev_older"`)
	other = replaced(replaced(other, "/rea_state/types", "[]"), "/rea_state/entities/0/record_ordinals", "[999]")
	expect(t, loaded(t, codec, other), "", valid.Get("rea_state").String())
	if _, problem := codec.Parse(replaced(other, "/rea_state/capture_evidence_id", "")); problem == nil ||
		problem.Pointer != "/rea_state/state_evidence_id" {
		t.Errorf("got %v", problem)
	}
}

func TestAStateOfAnotherImportIsKnownByTheRecordsThatItCites(t *testing.T) {
	codec, valid := libraryCodec()
	other := replaced(valid, "/rea_state/state_evidence_id", `"ev_older"`)
	other = replaced(other, "/rea_state/capture_evidence_id", `"ev_imported_then"`)
	expect(t, loaded(t, codec, other), "", valid.Get("rea_state").String())

	for pointer, value := range map[string]string{"/entities/0/record_ordinals": "[999]", "/entities": "[]"} {
		_, problem := codec.Parse(replaced(other, "/rea_state"+pointer, value))
		if problem == nil {
			t.Fatalf("it loads with %s at %s", value, pointer)
		}
		contains(t, problem.Error(), "/rea_state/capture_evidence_id", "ev_capture", "put that id here")
	}
}

// FuzzStateDocument holds that any text is refused or loads, that what loads can be served,
// and that it loads back unchanged.
func FuzzStateDocument(f *testing.F) {
	codec, valid := libraryCodec()
	r := must(learnedLibrary())
	f.Add(valid.Append(nil))
	f.Add([]byte(handWritten))
	f.Add([]byte("\xff\xfe{\x00}\x00"))
	f.Fuzz(func(t *testing.T, text []byte) {
		world, problem := codec.ParseText(text)
		if problem != nil {
			return
		}
		first := codec.Render(world)
		expect(t, loaded(t, codec, first), "", first.Get("rea_state").String())
		for _, tool := range r.Manifest.Tools {
			for _, exchange := range r.Exchanges(tool) {
				r.Answer(world, exchange.Call)
			}
		}
	})
}

package model_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/serve"
	"github.com/rea-env/rea/envbuild/internal/statedoc"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

// FuzzDecode tries any text as a file, both as it is and with its digest put right.
func FuzzDecode(f *testing.F) {
	for _, node := range items.inOrder() {
		f.Add(encode(f, answering(node)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = load(data)
		file, err := jsontree.Parse(data)
		if err != nil {
			return
		}
		m, err := load(reseal(file))
		if err != nil {
			return
		}
		checkPrinted(t, m)
		checkAnswer(t, getItems(m))
		checkAnswer(t, getItems(m, []manifest.QueryValue{{Name: "q", Value: "id"}, {Name: "page", Value: "2"}}...))
		once := encode(t, m)
		if m, err = load(once); err != nil || !bytes.Equal(encode(t, m), once) {
			t.Errorf("a model that loaded is not written back as it was read: %v", err)
		}
	})
}

// FuzzEditedModels grafts and prunes learned models, which reaches further than changing their bytes.
// Whatever still loads must print, start a server and answer the recorded calls.
func FuzzEditedModels(f *testing.F) {
	recordings := []string{testkit.Root("examples", "helpdesk.har")}
	for _, name := range []string{"plain-graphql", "jsonrpc-envelope", "json-api", "odata", "plain-rest"} {
		found, _ := filepath.Glob(testkit.Root("..", "shared", "traits", name, "record.har")) // where they are at hand
		recordings = append(recordings, found...)
	}
	var apps []*application
	for i, recording := range recordings {
		apps = append(apps, build(f, recording))
		for seed := range uint64(20) {
			f.Add(uint8(i), seed, uint8(seed))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, seed uint64, edits uint8) {
		app, random := apps[int(which)%len(apps)], rand.New(rand.NewPCG(seed, 0))
		file := app.file
		for range 1 + edits%12 {
			edited := app.edit(file, random)
			if m, err := load(reseal(edited)); err == nil {
				file = edited
				app.exercise(t, m)
			}
		}
	})
}

// application is a bundle's content.
type application struct {
	manifest manifest.Manifest
	records  []capture.Record
	file     *jsontree.Value
	nodes    []*jsontree.Value // one of each kind for each table, as the file spells them
}

func build(t testing.TB, recording string) *application {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	out := envbuild.Output{Directory: t.TempDir(), Name: "app"}
	_, err := envbuild.Build(t.Context(), []envbuild.Capture{{Path: recording}}, envbuild.Reading{}, out)
	must(err)
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(out.Directory, "envs", "app", name))
		must(err)
		return data
	}
	app := &application{file: parse(string(read("model.json")))}
	must(json.Unmarshal(parse(string(read("manifest.json"))).Get("normalized_result").Append(nil), &app.manifest))
	evidence, err := capture.Parse(read("evidence.json"))
	must(err)
	app.records, err = evidence.Records()
	must(err)
	m, err := load(read("model.json"))
	must(err)
	for _, table := range m.Tables {
		file := parse(string(encode(t, answering(model.Array(filler{table.Name, table.Key}.inOrder())))))
		app.nodes = append(app.nodes, file.At(answerInFile+"/array").Items()...)
	}
	return app
}

var extremes = parse(`[null, true, false, 0, -1, 1, 255, 1073741824, 9223372036854775807, -9223372036854775808, 1e308,
	"", "/", "/item", "\n\u001b[2J", "next_cursor", "next", "delete", "insert",
	[], {}, [null], {"": []}, {"": -1}]`).Items()

// edit makes one change to a file.
func (a *application) edit(file *jsontree.Value, random *rand.Rand) *jsontree.Value {
	var all, nodes []string
	file.Walk(func(pointer string, v *jsontree.Value) {
		if all = append(all, pointer); v.Len() == 1 && v.Names() != nil && model.ExprTags[v.Names()[0]] != nil {
			nodes = append(nodes, pointer)
		}
	})
	at, node := pick(random, all[1:]), pick(random, append(nodes, "/format"))
	switch random.IntN(9) {
	case 0:
		return put(file, at, nil)
	case 1, 2:
		return put(file, at, pick(random, extremes))
	case 3: // what another member of that name holds
		name := at[strings.LastIndexByte(at, '/'):]
		alike := slices.DeleteFunc(all, func(pointer string) bool { return !strings.HasSuffix(pointer, name) })
		return put(file, at, file.At(pick(random, alike)))
	case 4:
		return put(file, node, file.At(pick(random, all)))
	case 5:
		return put(file, node, file.At(pick(random, append(nodes, node))))
	case 6: // a member that is usually left out
		const optional = "formula when for token paging sorting order default_limit first_page tokens named"
		name := pick(random, strings.Fields(optional))
		donor := pick(random, append(a.nodes, extremes...))
		return put(file, at[:strings.LastIndexByte(at, '/')]+"/"+name, donor)
	}
	return put(file, node, pick(random, a.nodes))
}

func pick[T any](random *rand.Rand, values []T) T { return values[random.IntN(len(values))] }

// put returns a tree with another value at a pointer, or with none there for nil.
func put(tree *jsontree.Value, pointer string, v *jsontree.Value) *jsontree.Value {
	if pointer == "" {
		return v
	}
	step, _, _ := strings.Cut(pointer[1:], "/")
	v = put(tree.At("/"+step), pointer[1+len(step):], v)
	if tree.Kind() != jsontree.Array {
		return tree.With(strings.NewReplacer("~1", "/", "~0", "~").Replace(step), v)
	}
	var kept []*jsontree.Value
	for i, item := range tree.Items() {
		if jsontree.NewInt(i).Text() != step {
			kept = append(kept, item)
		} else if v != nil {
			kept = append(kept, v)
		}
	}
	return jsontree.NewArray(kept...)
}

func (a *application) exercise(t *testing.T, m *model.Model) {
	checkPrinted(t, m)
	program := interp.New(m)
	r, err := replica.New(&a.manifest, a.records, program)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := serve.New(r, serve.Options{}); err != nil {
		return // a refusal to start is an answer too
	}
	world := r.Start()
	for _, tool := range slices.Backward(a.manifest.Tools) { // by name, which leaves the deletes for last
		for _, exchange := range r.Exchanges(tool) {
			call := *exchange.Call
			reply, next := r.Answer(world, &call)
			if checkAnswer(t, reply.Answer); call.Document != "" {
				call.Document += " " // no longer the recorded text, so it is answered field by field
				reply, _ = r.Answer(world, &call)
				checkAnswer(t, reply.Answer)
			}
			world = next
		}
	}
	program.Diff(r.Start(), world)
	codec := statedoc.New(program, "capture", "state")
	_, _ = codec.Parse(codec.Render(world))
}

func checkAnswer(t *testing.T, answer interp.Answer) {
	t.Helper()
	if text := answer.Body.Append(nil); !json.Valid(text) {
		t.Errorf("an answer is not JSON: %.300s", text)
	}
}

func checkPrinted(t *testing.T, m *model.Model) {
	t.Helper()
	if text := m.Print(model.Selection{}); strings.ContainsAny(text, "\x1b\r\x00") {
		t.Errorf("the printed model holds a control character: %q", text)
	}
}

package manifest

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// findStructure notes what the calls of each tool show beyond its route:
// which query values are JSON, and that it only reads.
func (m *Manifest) findStructure(records []capture.Record, cited map[*capture.Record]*Tool) {
	plain := map[*Tool][]string{}
	reading := procedures{latest: map[string]*jsontree.Value{}, reads: map[*Tool]bool{}, writes: map[*Tool]bool{}}
	for i := range records {
		r := &records[i]
		t := cited[r]
		if t == nil || r.Status >= 400 {
			continue
		}
		if reading.see(t, r); !strings.ContainsAny(r.Query, "%{[") {
			continue
		}
		for _, q := range t.CallOf(r).Query {
			if capture.BodyJSON([]byte(q.Value)).Kind() >= jsontree.Array {
				t.JSONQueryNames = seq.SortedSet(append(t.JSONQueryNames, q.Name))
			} else {
				plain[t] = append(plain[t], q.Name)
			}
		}
	}
	for _, t := range m.Tools {
		t.JSONQueryNames = seq.Keep(t.JSONQueryNames, func(name string) bool {
			return !slices.Contains(plain[t], name)
		})
		t.Reads = reading.reads[t] && !reading.writes[t]
	}
}

// procedures follows the objects that RPC answers show, to tell what a procedure without a verb does. It reads if it
// gives lists, or objects as they were last shown. It writes if it ever shows one changed,
// or a new one made of its input.
type procedures struct {
	latest        map[string]*jsontree.Value // by an object's id and member names, since the last write with a verb
	reads, writes map[*Tool]bool
}

func (p *procedures) see(t *Tool, r *capture.Record) {
	if t.Operation == nil || t.Operation.Style == GraphQL || t.Method != "POST" ||
		!r.Response.JSON.Get("error").IsNil() {
		return
	}
	reads, writes := verbOf(t.Operation.Name)
	if writes {
		clear(p.latest)
	}
	result := r.Response.JSON
	if t.Operation.Style == JSONRPC {
		result = result.Get("result")
	}
	objects, lists := listIn(result).Items(), listIn(result) != nil && result.Get("id") == nil ||
		result.Kind() == jsontree.Array
	if !lists {
		objects = []*jsontree.Value{result}
	}
	judged := !reads && !writes
	for _, object := range seq.Keep(objects, func(v *jsontree.Value) bool { return v.Get("id") != nil }) {
		key := object.Get("id").Text() + " " + strings.Join(object.Names(), " ")
		before := p.latest[key]
		if p.latest[key] = object; judged && before != nil && !jsontree.Equal(before, object) ||
			judged && before == nil && !lists && repeatsInput(object, t.CallOf(r).Body) {
			p.writes[t] = true
		} else if judged && (before != nil || lists) {
			p.reads[t] = true
		}
	}
}

// repeatsInput reports whether an object holds several values that a call sent.
func repeatsInput(object, sent *jsontree.Value) bool {
	repeated := 0
	sent.Walk(func(pointer string, v *jsontree.Value) {
		if v.IsScalar() && jsontree.Equal(object.Get(pointer[strings.LastIndexByte(pointer, '/')+1:]), v) {
			repeated++
		}
	})
	return repeated > 1
}

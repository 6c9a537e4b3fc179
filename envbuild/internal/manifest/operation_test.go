package manifest

import (
	"slices"
	"strings"
	"testing"
)

func toolNamed(t *testing.T, m *Manifest, name string) *Tool {
	t.Helper()
	i := slices.IndexFunc(m.Tools, func(tool *Tool) bool { return tool.Name == name })
	if i < 0 {
		t.Fatalf("no tool is named %s", name)
	}
	return m.Tools[i]
}

func TestGraphQL(t *testing.T) {
	const one = `query OneBird($id: ID!, $size: [Int!] = [2]) { bird(id: $id) { name photos(size: $size) } }`
	m := build(t, script(`
		POST /gql {"query":"`+one+`","variables":{"id":"7"}} -> 200 {"data":{}}
		POST /gql {"query":"query OneBird { bird(","operationName":"OneBird"} -> 400 {"errors":[{}]}
		POST /gql {"query":"{ ...Top } fragment Top on Query { all: birds { name } __typename nests { id } }"} -> 200 {"data":{}}
		POST /gql {"query":"query A { a } mutation RingBird($id: ID!) { ring(input: {bird: $id}) }","operationName":"RingBird","variables":"{\"id\":1}"} -> 200 {"data":{}}
		POST /gql {"operationName":"DeleteNest","variables":{"id":3},"extensions":{}} -> 200 {"data":{}}
		GET /gql?query=query%20Nests($n:Int)%7Bnests(first:$n)%7Bid%7D%7D&variables=%7B%22n%22:2%7D -> 200 {"data":{}}
		POST /api/find {"query":"{ word }"} -> 200 {"hits":[]}`))
	wantCalls(t, m, map[string]string{
		`POST /gql {"query":"` + one +
			`","variables":{"id":"9"}}`: `one_bird {"id":"9"}`,
		`POST /gql {"query":"{birds{id} nests{id}}"}`: `birds_nests {}`,
		`POST /gql {"query":"mutation Other { ring(input: ` +
			`{bird: 4}) }"}`: `ring_bird {"id":4}`,
		`POST /gql {"query":"query Mine($x: ID!) { bird(id: ` +
			`$x) { name } }","variables":{"x":"2"}}`: `one_bird {"id":"2"}`,
		`POST /gql {"query":"{ bird(ring: 5) { name } }"}`:              `one_bird {}`,
		`POST /gql {"query":"mutation { bird(id: 1) { name } }"}`:       `nothing`,
		`POST /gql {"query":"{ eggs }"}`:                                `nothing`,
		`POST /gql {"query":"{ ...A } fragment A on Query { ...A }"}`:   `nothing`,
		`POST /gql {"operationName":"DeleteNest","variables":{"id":4}}`: `delete_nest {"id":4}`,
		`GET /gql?query=%7Bnests(first:5)%7Bid%7D%7D`:                   `nests {"n":5}`,
		`POST /api/find {"query":"{ other }"}`:                          `post_find {"query":"{ other }"}`,
	})
	bird, ring := toolNamed(t, m, "one_bird"), toolNamed(t, m, "ring_bird")
	v := bird.Operation.Variables
	if bird.Operation.Document != one || len(bird.Ordinals) != 2 || v[0] != (Variable{"id", "ID!", true, nil}) ||
		v[1].Required || v[1].Type != "[Int!]" || v[1].Default.String() != "[2]" {
		t.Errorf("one_bird: %+v", bird.Operation)
	}
	if !bird.ReadOnly() || ring.ReadOnly() || toolNamed(t, m, "delete_nest").ReadOnly() ||
		strings.Contains(ring.Operation.Document, "query A") {
		t.Errorf("ring_bird: %+v", ring.Operation)
	}
	if c := resolve(m, `POST /gql {"query":"{ bird(ring: 5) { name } }"}`); c.Document != "{ bird(ring: 5) { name } }" {
		t.Errorf("a document with other arguments became %s", c.Document)
	}
}

func TestGraphQLArgumentsWrittenInPlace(t *testing.T) {
	m := build(t, script(`
		POST /graphql {"query":"{ birds(first: 2) { name eggs(last: 1) { id } } }"} -> 200 {"data":{}}
		POST /graphql {"query":"{ birds(where: {kind: OWL}) { name eggs { id } } }"} -> 200 {"data":{}}
		POST /graphql {"query":"mutation { addBird(name: \"Pip\") { id } }"} -> 200 {"data":{}}`))
	wantCalls(t, m, map[string]string{
		`POST /graphql {"query":"{ birds(where: {kind: TIT}, first: 9) { name eggs(last: ` +
			`3) { id } } }"}`: `birds {"first":9,"where":{"kind":"TIT"},"eggs_last":3}`,
		`POST /graphql {"query":"mutation { addBird(name: \"Wren\") { id } }"}`: `add_bird {"name":"Wren"}`,
	})
	recorded := toolNamed(t, m, "birds").Operation.Document
	if c := resolve(m, `POST /graphql {"query":"query X {birds{name eggs{id}}}"}`); c.Document != recorded {
		t.Errorf("the same selection has the document %s, not %s", c.Document, recorded)
	}
	if c := resolve(m, `POST /graphql {"query":"{birds(first: 1){id}}"}`); c.Document == recorded ||
		!strings.Contains(c.Document, "first: $first") {
		t.Errorf("another selection has the document %s", c.Document)
	}
}

func TestJSONRPC(t *testing.T) {
	m := build(t, script(`
		POST /rpc {"jsonrpc":"2.0","id":1,"method":"list.get","params":{"id":4}} -> 200 {"result":{}}
		POST /rpc {"jsonrpc":"2.0","id":2,"method":"list.create","params":["a"]} -> 200 {"result":5}
		POST /rpc {"jsonrpc":"2.0","id":3,"method":"getOpenTasks"} -> 200 {"result":[]}
		POST /old {"id":3,"method":"core.pause","params":[]} -> 200 {"result":null}`))
	wantCalls(t, m, map[string]string{
		`POST /rpc {"jsonrpc":"2.0","id":"x","method":"list.create","params":["b"]}`: `list_create ["b"]`,
		`POST /rpc {"method":"getOpenTasks"}`:                                        `get_open_tasks`,
		`POST /rpc {"method":"unheard"}`:                                             `nothing`,
		`POST /old {"method":"core.pause","params":[1]}`:                             `core_pause [1]`,
	})
	if id := resolve(m, `POST /rpc {"id":"x","method":"list.get"}`).ID; id.Text() != "x" {
		t.Errorf("id %s", id)
	}
	if !toolNamed(t, m, "list_get").ReadOnly() || !toolNamed(t, m, "get_open_tasks").ReadOnly() ||
		toolNamed(t, m, "list_create").ReadOnly() {
		t.Error("the verb of a method does not decide whether it reads")
	}
}

func TestOperationNamedByAMember(t *testing.T) {
	m := build(t, script(`
		GET /index.php?action=list&page=1 -> 200 []
		GET /index.php?action=remove&id=1 -> 200 {}
		POST /gate {"verb":"findCats"} -> 200 []
		POST /gate {"verb":"addCat","name":"Tom"} -> 200 {}
		POST /gate {"verb":"dropCat","id":1} -> 200 {}
		GET /api/audit?action=delete -> 200 [{"id":1,"action":"delete"}]
		GET /api/audit?action=create -> 200 []
		POST /api/payments {"method":"card"} -> 200 {}
		POST /api/payments {"method":"cash"} -> 200 {}`))
	wantCalls(t, m, map[string]string{
		`GET /index.php?page=2&action=list`:       `get_index_list page=2`,
		`GET /index.php?action=unheard`:           `nothing`,
		`POST /gate {"verb":"addCat","name":"x"}`: `post_gate_add_cat {"name":"x"}`,
		`GET /api/audit?action=update`:            `get_audit action=update`,
		`POST /api/payments {"method":"cheque"}`:  `post_payments {"method":"cheque"}`,
	})
	if toolNamed(t, m, "get_index_remove").ReadOnly() || !toolNamed(t, m, "post_gate_find_cats").ReadOnly() {
		t.Error("the verb of an operation does not decide whether it reads")
	}
}

func TestReadOnly(t *testing.T) {
	for request, want := range map[string]bool{
		"GET /api/a -> 200": true, "HEAD /api/a -> 200": true, "POST /api/a -> 200": false,
		"PUT /api/a/search -> 200":  false,
		"POST /api/a/search -> 200": true, "POST /api/a/_count -> 200": true, "POST /api/a/getByName -> 200": true,
		"POST /api/documents.list -> 200": true,
		"POST /api/a:query -> 200":        true, "POST /api/search/people -> 200": true,
		"POST /api/a/filter -> 201": false, "POST /api/list/create -> 200": false,
		"POST /api/list/7/items -> 200":    false,
		"POST /api/a/get_or_create -> 200": false, "POST /api/a/7/read -> 200": false,
		"POST /api/a/mark-as-read -> 200": false,
		"POST /api/lists -> 200":          false, "POST /api/search/delete -> 200": false,
	} {
		if got := build(t, script(request)).Tools[0].ReadOnly(); got != want {
			t.Errorf("%s: read-only is %v", request, got)
		}
	}
}

package interp_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/internal/jsontree"
)

var answeredSelections = []struct{ name, document, variables, want string }{
	{"fewer fields, in another order", `{ book(id: 2) { title id } }`, ``, `{"book":{"title":"Ash","id":2}}`},
	{"other names", `query Mine($n: Int!) { book(id: $n) { title } }`, `{"n":4}`, `{"book":{"title":"Kiln"}}`},
	{"a default", `query ($n: Int = 3) { book(id: $n) { title } }`, ``, `{"book":{"title":"Moths"}}`},
	{"aliases", `{ b: book(id: 1) { id: title title: id w: writer { n: name } } }`, ``,
		`{"b":{"id":"Tides","title":1,"w":{"n":"Ada Quill"}}}`},
	{"a recorded alias is not needed", `{ books(limit: 1) { items { writer { name } } } }`, ``,
		`{"books":{"items":[{"writer":{"name":"Ada Quill"}}]}}`},
	{"an argument inside an object", `{ books(where: {genre: POETRY}) { total items { id } } }`, ``,
		`{"books":{"total":2,"items":[{"id":2},{"id":3}]}}`},
	{"a variable for a whole object", `query ($w: Where) { books(where: $w, limit: 1) { total } }`,
		`{"w":{"genre":"NOVEL"}}`, `{"books":{"total":3}}`},
	{"fragments",
		`{ ...Root } fragment Root on Query { book(id: 1) { ...A ... on Book { genre } ... ` +
			`{ id } } } fragment A on Book { title }`, ``,
		`{"book":{"title":"Tides","genre":"NOVEL","id":1}}`},
	{"a fragment on a type known only by its table", `{ book(id: 1) { writer { ... on Writer { name } } } }`, ``,
		`{"book":{"writer":{"name":"Ada Quill"}}}`},
	{"one field twice",
		`{ book(id: 1) { writer { name } id } book(id: 1) { writer { id } ... on Book { writer { country } } } }`, ``,
		`{"book":{"writer":{"name":"Ada Quill","id":41,"country":"Wales"},"id":1}}`},
	{"skip and include",
		`query ($a: Boolean!) { book(id: 1) { id @skip(if: $a) title @include(if: $a) nothing @include(if: ` +
			`false) ... @skip(if: true) { genre } } }`,
		`{"a":true}`, `{"book":{"title":"Tides"}}`},
	{"a type name shown elsewhere", `{ books(limit: 1) { items { __typename } } }`, ``,
		`{"books":{"items":[{"__typename":"Book"}]}}`},
	{"more fields", `{ books(limit: 2) { items { pages size { height } } } }`, ``,
		`{"books":{"items":[{"pages":320,"size":{"height":293}},{"pages":88,"size":{"height":286}}]}}`},
	{"round a relation", `{ book(id: 3) { writer { country books { pages writer { name } } } } }`, ``,
		`{"book":{"writer":{"country":"Wales","books":[{"pages":320,"writer":{"name":"Ada Quill"}},` +
			`{"pages":150,"writer":{"name":"Ada Quill"}}]}}}`},
	{"a field with its recorded argument", `{ books(limit: 1) { items { blurb(words: 3) } } }`, ``,
		`{"books":{"items":[{"blurb":"All about that2"}]}}`},
	{"several roots", `{ a: book(id: 1) { id } none: book(id: 99) { id } writers { id } b: book(id: 2) { id } }`, ``,
		`{"a":{"id":1},"none":null,"writers":[{"id":41},{"id":42},{"id":43}],"b":{"id":2}}`},
}

func TestOtherSelectionsAreAnswered(t *testing.T) {
	l := newLibrary(t)
	for _, c := range answeredSelections {
		answer, next := l.send(l.Start(), c.document, c.variables)
		if want := `{"data":` + c.want + `}`; answer.Source != interp.FromState || answer.Body.String() != want ||
			next != l.Start() {
			t.Errorf("%s: got %s %s %s, want %s", c.name, answer.Source, answer.Message, answer.Body, want)
		}
	}
}

func multiplyingFragments() string {
	document := `{ book(id: 1) { ...F0 } } fragment F30 on Book { id }`
	for i := range 30 {
		document += fmt.Sprintf(" fragment F%d on Book { ...F%d ...F%[2]d }", i, i+1)
	}
	return document
}

func roundAndRound(times int) string {
	return `{ book(id: 1) { ` + strings.Repeat("writer { books { ", times) + "id" +
		strings.Repeat(" } }", times) + ` } }`
}

var refusedSelections = []struct{ document, mentions string }{
	{`{ book(id: 1) { id isbn } }`, `"book.isbn"`},
	{`{ book(id: 99) { isbn } }`, `"book.isbn"`},
	{`{ book(id: 1) { writer { books { isbn } } } }`, `"book.writer.books.isbn"`},
	{`{ book(id: 1) { size { depth } } }`, `"book.size.depth"`},
	{`{ books { cursor } }`, `"books.cursor"`},
	{`{ books { items { by { id } } } }`, `"books.items.by"`},
	{`{ book(id: 1) { writer } }`, `"book.writer"`},
	{`{ book(id: 1) { title { text } } }`, `"book.title"`},
	{`{ book(id: 1) { id } shelves { id } }`, `"shelves"`},
	{`{ writers { __typename } }`, `"writers.__typename"`},
	{`{ book(id: 1) { blurb(words: 9) } }`, `"words" only as 3`},
	{`{ book(id: 1) { blurb } }`, `"words" only as 3`},
	{`{ writers { books(limit: 1) { id } } }`, `"limit"`},
	{`{ books(where: {title: "Ash"}) { total } }`, `"where.title"`},
	{`{ a: book { id } b: book(id: 1) { id } }`, `without the argument "id"`},
	{`{ book(id: "one") { id } }`, `Int!`},
	{`{ x: book(id: $n) { id } y: book(id: 1) { id } }`, `$n`},
	{`{ book(id: 1) { id } book(id: 2) { id } }`, `alias`},
	{`{ book(id: 1) { ... on Magazine { id } } }`, `Magazine`},
	{`{ book(id: 1) { ...Missing } }`, `"Missing"`},
	{`{ book(id: 1) { title @upper } }`, `@upper`},
	{`{ book(id: 1) { ...A } } fragment A on Book { ...A }`, `spreads itself`},
	{`{ book(id: 1) { id }`, `does not parse`},
	{`mutation { book(id: 1) { id } }`, `"book"`},
	{`query { dropBook(id: 1) { id } }`, `"dropBook"`},
	{`mutation { dropBook(id: 1) { id isbn } }`, `"dropBook.isbn"`},
	{`mutation { a: dropBook(id: 1) { id } b: dropBook(id: 2) { isbn } }`, `"dropBook.isbn"`},
	{multiplyingFragments(), `more than 2000 fields`},
	{roundAndRound(40), `levels deep`},
	{roundAndRound(30), `select less`},
}

func TestUnknownSelectionsAreRefused(t *testing.T) {
	l := newLibrary(t)
	for _, c := range refusedSelections {
		answer, next := l.send(l.Start(), c.document, ``)
		if answer.Source != interp.Refused || answer.Reason != "projection" ||
			!strings.Contains(answer.Message, c.mentions) || next != l.Start() {
			t.Errorf("%.100s: got %s (%s) %s %.100s, want a refusal that mentions %s", c.document, answer.Source,
				answer.Reason, answer.Message, answer.Body, c.mentions)
		}
	}
}

func TestAFieldThatOneRowLacksIsRefused(t *testing.T) {
	l := newLibrary(t)
	if answer, _ := l.send(l.Start(), `{ books { items { pages } } }`, ``); answer.Source != interp.Refused ||
		!strings.Contains(answer.Message, "pages") {
		t.Errorf("got %+v", answer)
	}
}

func TestMutationsRunInOrder(t *testing.T) {
	l := newLibrary(t)
	w := l.Start()
	for _, step := range [][2]string{
		{`mutation { new: addBook(input: {title: "Oak", genre: NOVEL, pages: 7, writerId: 43}) { book { id writer { country books { title } } } }
		   editBook(input: {patch: {title: "Elm"}, id: 6}) { it: book { title pages } } dropBook(id: 4) { genre } }`,
			`{"data":{"new":{"book":{"id":6,"writer":{"country":"Kenya","books":[{"title":"Kiln"},` +
				`{"title":"Oak"}]}}},"editBook":{"it":{"title":"Elm","pages":7}},"dropBook":{"genre":"NOVEL"}}}`},
		{"mutation {\n  gone: dropBook(id: 4) { id }\n  dropBook(id: 1) { id } }",
			`{"errors":[{"message":"no such book","locations":[{"line":2,"column":3}],"path":["gone"]}],` +
				`"data":{"gone":null,"dropBook":{"id":1}}}`},
		{"mutation {\n\n dropBook(id: 1) { id title } }",
			`{"errors":[{"message":"no such book","locations":[{"line":3,"column":2}],"path":["dropBook"]}],` +
				`"data":{"dropBook":null}}`},
		{"mutation {\n\n\n x: dropBook(id: 1) { id } }",
			`{"errors":[{"message":"no such book","locations":[{"line":4,"column":2}],"path":["x"]}],` +
				`"data":{"x":null}}`},
		{`{ books { items { title } } }`,
			`{"data":{"books":{"items":[{"title":"Ash"},{"title":"Moths"},{"title":"Brine"},{"title":"Elm"}]}}}`},
	} {
		var answer interp.Answer
		if answer, w = l.send(w, step[0], ``); answer.Body.String() != step[1] {
			t.Fatalf("%s:\n got %s %s\nwant %s", step[0], answer.Message, answer.Body, step[1])
		}
	}
}

func TestSelectionsFromManyGoroutines(t *testing.T) {
	l := newLibrary(t)
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			for i, c := range answeredSelections {
				// The comment makes each document new, and long enough to overflow the cache.
				answer, _ := l.send(l.Start(), fmt.Sprintf("%s # %d %d %8000s", c.document, worker, i, "."),
					c.variables)
				if got := answer.Body.Get("data").String(); got != c.want {
					t.Errorf("%s: got %s", c.name, got)
				}
			}
		})
	}
	group.Wait()
}

func FuzzSelection(f *testing.F) {
	for _, c := range answeredSelections {
		f.Add(c.document, c.variables)
	}
	for _, c := range refusedSelections[:len(refusedSelections)-1] {
		f.Add(c.document, ``)
	}
	f.Add(`mutation ($b: In) { addBook(input: $b) { book { id } } editBook(input: {id: 9, patch: {title: `+
		`"x"}}) { book { id } } }`, `{"b":{"title":"T","genre":"NOVEL","pages":1,"writerId":41}}`)
	l := newLibrary(f)
	f.Fuzz(func(t *testing.T, document, variables string) {
		answer, next := l.send(l.Start(), document, variables)
		if again, _ := l.send(l.Start(), document, variables); again.Body.String() != answer.Body.String() ||
			again.Message != answer.Message {
			t.Fatalf("two answers: %+v and %+v", answer, again)
		}
		if next != l.Start() && (answer.Source != interp.FromState || !strings.Contains(document, "mutation")) {
			t.Fatalf("the world changed: %+v", answer)
		}
		if answer.Source != interp.FromState {
			if answer.Reason == "" || answer.Message == "" {
				t.Fatalf("no reason is given: %+v", answer)
			}
		} else if parsed, err := jsontree.Parse(answer.Body.Append(nil)); err != nil || parsed.Get("data") == nil {
			t.Fatalf("not a GraphQL response: %s (%v)", answer.Body, err)
		}
	})
}

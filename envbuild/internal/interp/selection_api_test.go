package interp_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
)

// The documents of a made-up library's client. No one of them shows all the fields of a book or of a writer.
const (
	listBooks = `query Books($genre: Genre, $limit: Int) { books(where: {genre: $genre}, limit: ` +
		`$limit) { total items { ...Card } } } fragment Card on Book { id title genre by: writer { id name } }`
	getBook = `query Book($id: Int!) { book(id: $id) { __typename id title genre pages size { width height } ` +
		`blurb(words: 3) writer { id name } } }`
	listWriters = `query Writers { writers { id name country works: books { id title } } }`
	addBook     = `mutation AddBook($book: BookInput!) { addBook(input: ` +
		`$book) { book { id title genre pages writer { id name } } } }`
	editBook = `mutation EditBook($id: Int!, $title: String!) { editBook(input: {id: $id, patch: {title: ` +
		`$title}}) { book { id title } } }`
	dropBook = `mutation DropBook($id: Int!) { dropBook(id: $id) { id title } }`
)

type book struct {
	id, writer, pages int
	title, genre      string
}

// library answers its client's documents, and records that.
type library struct {
	books   []*book
	records []capture.Record
}

var writers = map[int][2]string{41: {"Ada Quill", "Wales"}, 42: {"Bo Inkster", "Chile"}, 43: {"Cy Folio", "Kenya"}}

func (b *book) show(fields string) string {
	writer := fmt.Sprintf(`{"id":%d,"name":%q}`, b.writer, writers[b.writer][0])
	return jsontree.MustParse(
		fmt.Sprintf(
			`{"__typename":"Book","id":%d,"title":%q,"genre":%q,"pages":%d,"size":{"width":%d,"height":%d},`+
				`"blurb":"All about that%d","writer":%s,"by":%[8]s}`,
			b.id, b.title, b.genre, b.pages, 100+b.id*b.id, 300-7*b.id, b.id*13%11, writer)).
		Only(strings.Fields(fields)...).String()
}

func (l *library) shown(fields string, keep func(*book) bool) (items []string) {
	for _, b := range l.books {
		if keep(b) {
			items = append(items, b.show(fields))
		}
	}
	return items
}

func (l *library) answer(document string, variables *jsontree.Value) string {
	number := func(names ...string) int { n, _ := variables.Get(names...).Int(); return int(n) }
	i := slices.IndexFunc(l.books, func(b *book) bool { return b.id == number("id") })
	failed := func(root, message string) string {
		return fmt.Sprintf(
			`{"errors":[{"message":%q,"locations":[{"line":1,"column":%d}],"path":[%q]}],"data":{%[3]q:null}}`, message,
			strings.Index(document, "{ "+root)+3, root)
	}
	switch {
	case document == listBooks:
		items := l.shown("id title genre by", func(b *book) bool {
			return variables.Get("genre") == nil || b.genre == variables.Get("genre").Text()
		})
		total := len(items)
		if number("limit") > 0 {
			items = items[:min(number("limit"), total)]
		}
		return fmt.Sprintf(`{"data":{"books":{"total":%d,"items":[%s]}}}`, total, strings.Join(items, ","))
	case document == listWriters:
		var items []string
		for id := 41; id <= 43; id++ {
			works := l.shown("id title", func(b *book) bool { return b.writer == id })
			items = append(items, fmt.Sprintf(`{"id":%d,"name":%q,"country":%q,"works":[%s]}`, id, writers[id][0],
				writers[id][1], strings.Join(works, ",")))
		}
		return `{"data":{"writers":[` + strings.Join(items, ",") + `]}}`
	case document == addBook:
		b := &book{id: l.books[len(l.books)-1].id + 1, writer: number("book", "writerId"),
			pages: number("book", "pages"), title: variables.Get("book", "title").Text(),
			genre: variables.Get("book", "genre").Text()}
		l.books = append(l.books, b)
		return `{"data":{"addBook":{"book":` + b.show("id title genre pages writer") + `}}}`
	case document == getBook && i < 0:
		return `{"data":{"book":null}}`
	case document == getBook:
		return `{"data":{"book":` + l.books[i].show("__typename id title genre pages size blurb writer") + `}}`
	case i < 0:
		return failed(map[string]string{editBook: "editBook", dropBook: "dropBook"}[document], "no such book")
	case document == editBook:
		l.books[i].title = variables.Get("title").Text()
		return `{"data":{"editBook":{"book":` + l.books[i].show("id title") + `}}}`
	}
	gone := l.books[i]
	l.books = slices.Delete(l.books, i, i+1)
	return `{"data":{"dropBook":` + gone.show("id title") + `}}`
}

func graphQLBody(document, variables string) *jsontree.Value {
	parsed, _ := jsontree.Parse([]byte(variables))
	return jsontree.NewObject(jsontree.M("query", jsontree.NewString(document)), jsontree.M("variables", parsed))
}

func (l *library) record(document string, each ...string) {
	message := func(v *jsontree.Value) capture.Message {
		return capture.Message{Recorded: true, ContentType: "application/json", JSON: v, Bytes: v.Append(nil)}
	}
	for _, variables := range each {
		l.records = append(l.records, capture.Record{
			Ordinal: len(l.records), Method: "POST", Origin: "https://library.example", Path: "/graphql", Status: 200,
			Started:  time.Date(2026, 1, 5, 9, 0, len(l.records), 0, time.UTC),
			Request:  message(graphQLBody(document, variables)),
			Response: message(jsontree.MustParse(l.answer(document, jsontree.MustParse(variables)))),
		})
	}
}

// learnedLibrary is what one recorded run teaches. The pages of book 5 are never shown.
type learnedLibrary struct {
	*interp.Program
	manifest *manifest.Manifest
}

var learnLibrary = sync.OnceValues(func() (*learnedLibrary, error) {
	l := &library{books: []*book{
		{id: 1, writer: 41, pages: 320, title: "Tides", genre: "NOVEL"},
		{id: 2, writer: 42, pages: 88, title: "Ash", genre: "POETRY"},
		{id: 3, writer: 41, pages: 150, title: "Moths", genre: "POETRY"}, {id: 4, writer: 43, pages: 410, title: "Kiln",
			genre: "NOVEL"}, {id: 5, writer: 42, pages: 205, title: "Brine", genre: "NOVEL"},
	}}
	look := func() { l.record(listBooks, `{}`); l.record(listWriters, `{}`) }
	look()
	l.record(listBooks, `{"genre":"NOVEL"}`, `{"genre":"POETRY"}`, `{"limit":2}`, `{"limit":3}`)
	l.record(getBook, `{"id":1}`, `{"id":2}`, `{"id":3}`, `{"id":4}`, `{"id":77}`)
	for _, write := range [][2]string{
		{addBook, `{"book":{"title":"Fern","genre":"POETRY","pages":64,"writerId":43}}`},
		{addBook, `{"book":{"title":"Gale","genre":"NOVEL","pages":512,"writerId":42}}`},
		{editBook, `{"id":6,"title":"Ferns"}`}, {editBook, `{"id":2,"title":"Ashes"}`},
		{editBook, `{"id":78,"title":"Lost"}`},
		{dropBook, `{"id":7}`}, {dropBook, `{"id":3}`}, {dropBook, `{"id":79}`},
	} {
		l.record(write[0], write[1])
		look()
	}
	m, err := manifest.Build(l.records, manifest.Options{})
	if err != nil {
		return nil, err
	}
	learned, err := learn.Learn(context.Background(), m, l.records)
	return &learnedLibrary{Program: learned, manifest: m}, err
})

func newLibrary(t testing.TB) *learnedLibrary {
	l, err := learnLibrary()
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// send answers a request as the application port does. One that resolves to no tool is handed to the list of books.
func (l *learnedLibrary) send(w *interp.World, document, variables string) (interp.Answer, *interp.World) {
	call, found := l.manifest.Resolve("POST", "/graphql", "", graphQLBody(document, variables))
	if !found {
		call, _ = l.manifest.Resolve("POST", "/graphql", "", graphQLBody(listBooks, variables))
		call.Document = document
	}
	return l.Run(w, call)
}

package learn_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// randomAPI is the design of a small application, drawn from a seed.
type randomAPI struct {
	Prefix      string
	Verbs       bool   // routes are /things/list and /things/create, with ids in the query or body
	Camel       bool   // member names are camelCase
	ListShape   string // bare, data, named or results
	ItemShape   string // bare, data or named
	ErrorShape  string // error, detail or nested
	Paging      string // none, page or offset
	Sorting     string // none, minus, pair or colon
	Search      string // the query name, if any
	WideSearch  bool   // it reads notes as well as titles
	Deleted     string // what a delete answers: nothing, ok or item
	UpdateBy    string
	Clock       string // a layout, or empty for seconds since 1970
	NewestFirst bool
	Types       []*randomType
}

// randomType is one type of entity. Each has a title, a state out of three, an amount and a note that may be null.
type randomType struct {
	Name                       string
	IDs                        string // integer, uuid, token or slug
	Title, State, Amount, Note string // member names
	States                     []string
	Unique                     bool // titles are
	Stamps                     int  // none, a creation time, or an update time too

	parent   *randomType
	Embeds   bool // it shows its parent as an object, and not as an id
	Nested   bool // it is listed and created under its parent's path
	Counted  bool // its parent shows how many there are
	Cascades bool // it goes with its parent, which otherwise cannot be deleted
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func newRandomAPI(r *rand.Rand) *randomAPI {
	coin := func() bool { return r.IntN(2) == 0 }
	api := &randomAPI{
		Prefix: oneOf(r, "/api", "/api/v2", "/v1", "/rest"), Verbs: r.IntN(3) == 0, Camel: coin(),
		ListShape: oneOf(r, "bare", "data", "named", "results"), ItemShape: oneOf(r, "bare", "bare", "data", "named"),
		ErrorShape: oneOf(r, "error", "detail", "nested"), Paging: oneOf(r, "none", "page", "offset"),
		Sorting: oneOf(r, "none", "minus", "pair", "colon"), Search: oneOf(r, "", "q", "search"),
		Deleted: oneOf(r, "nothing", "ok", "item"), UpdateBy: oneOf(r, "PATCH", "PUT"),
		Clock: oneOf(r, time.RFC3339, "2006-01-02T15:04:05.000Z07:00", time.DateTime, ""), NewestFirst: r.IntN(3) == 0,
	}
	names := strings.Fields(
		"garden plant vessel parcel course lesson ticket venue recipe sensor invoice depot album route tenant permit")
	for i, n := range r.Perm(len(names))[:2+r.IntN(2)] {
		t := &randomType{
			Name: names[n], IDs: oneOf(r, "integer", "integer", "uuid", "token", "slug"),
			Title:  oneOf(r, "name", "title", "label", "display_name"),
			State:  oneOf(r, "status", "stage", "kind", "tier"),
			Amount: oneOf(r, "priority", "weight", "unit_price", "capacity"),
			Note:   oneOf(r, "note", "description", "remarks"),
			States: oneOf(r, []string{"draft", "live", "retired"}, []string{"LOW", "MEDIUM", "HIGH"},
				[]string{"basic", "plus", "premium"}),
			Unique: coin(), Stamps: r.IntN(3),
		}
		if t.Unique = t.Unique || t.IDs == "slug"; i > 0 && r.IntN(5) > 0 {
			t.parent, t.Embeds, t.Nested, t.Counted, t.Cascades = api.Types[r.IntN(i)], coin(), !api.Verbs &&
				r.IntN(3) == 0, coin(), r.IntN(4) > 0
		}
		api.Types = append(api.Types, t)
	}
	api.WideSearch = coin()
	return api
}

func (api *randomAPI) String() string {
	design := *api
	design.Types = nil
	text := fmt.Sprintf("%+v", design)
	for _, t := range api.Types {
		own := *t
		own.parent = nil
		if text += fmt.Sprintf("\n  %+v", own); t.parent != nil {
			text += " under " + t.parent.Name
		}
	}
	return text
}

// spell writes a snake_case name as the API does.
func (api *randomAPI) spell(name string) string {
	parts := strings.Split(name, "_")
	if !api.Camel {
		return name
	}
	for i := 1; i < len(parts); i++ {
		parts[i] = strings.ToUpper(parts[i][:1]) + parts[i][1:]
	}
	return strings.Join(parts, "")
}

func (t *randomType) key() string {
	if t.IDs == "slug" {
		return "slug"
	}
	return "id"
}

// reference is the name by which a child's requests give its parent.
func (t *randomType) reference() string { return t.parent.Name + "_" + t.parent.key() }

var (
	titleStarts = strings.Fields(
		"Amber Brisk Calm Dusty Eager Faint Grand Hollow Ivory Jolly Keen Lunar Misty Noble Olive Plain")
	titleEnds = strings.Fields(
		"anchor basket candle dune ember fjord grove harbour island jetty kettle lantern meadow nook")
)

func randomTitle(r *rand.Rand) string { return oneOf(r, titleStarts...) + " " + oneOf(r, titleEnds...) }

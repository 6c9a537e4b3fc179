package learn_test

import (
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
)

// spelledCall is an intent as it travels.
type spelledCall struct {
	method, path, query string
	body                *jsontree.Value
}

func (c spelledCall) String() string {
	if c.body == nil {
		return c.method + " " + c.path + c.query
	}
	return c.method + " " + c.path + " " + c.body.String()
}

func (api *randomAPI) spellCall(in intent) spelledCall {
	t := in.of
	c := spelledCall{path: api.Prefix + "/" + t.Name + "s"}
	query := url.Values{}
	c.method = map[string]string{"list": "GET", "get": "GET", "create": "POST", "update": api.UpdateBy,
		"delete": "DELETE"}[in.action]
	send := func(name string, v *jsontree.Value) {
		if v.Text() != "" && v.Text() != "0" && c.method == http.MethodGet {
			query.Set(api.spell(name), v.Text())
		} else if v.Text() != "" && v.Text() != "0" {
			c.body = c.body.With(api.spell(name), v)
		}
	}
	switch {
	case api.Verbs:
		if c.path += "/" + in.action; c.method != http.MethodGet {
			c.method = http.MethodPost
		}
		send(t.key(), t.idValue(in.id))
	case in.id != "":
		c.path += "/" + in.id
	case t.Nested:
		c.path, in.parent = api.Prefix+"/"+t.parent.Name+"s/"+in.parent+"/"+t.Name+"s", ""
	}
	if in.parent != "" {
		send(t.reference(), t.parent.idValue(in.parent))
	}
	send(t.Title, jsontree.NewString(in.title))
	send(t.State, jsontree.NewString(in.state))
	send(t.Amount, jsontree.NewInt(in.amount))
	send(t.Note, jsontree.NewString(in.note))
	send(api.Search, jsontree.NewString(in.search))
	api.spellWindow(in, query)
	if len(query) > 0 {
		c.query = "?" + query.Encode()
	}
	return c
}

func (api *randomAPI) spellWindow(in intent, query url.Values) {
	field, direction, sign := api.spell(in.sort), "asc", ""
	if in.desc {
		direction, sign = "desc", "-"
	}
	switch {
	case in.sort == "":
	case api.Sorting == "minus":
		query.Set("ordering", sign+field)
	case api.Sorting == "colon":
		query.Set("sort", field+":"+direction)
	default:
		query.Set(api.spell("sort_by"), field)
		query.Set("order", direction)
	}
	if in.size > 0 && api.Paging == "page" {
		query.Set(api.spell("per_page"), strconv.Itoa(in.size))
		query.Set("page", strconv.Itoa(in.page+1))
	} else if in.size > 0 {
		query.Set("limit", strconv.Itoa(in.size))
		query.Set("offset", strconv.Itoa(in.page*in.size))
	}
}

// randomRun records a run that shows each thing the application does.
type randomRun struct {
	*randomApp
	r       *rand.Rand
	records []capture.Record
}

func jsonMessage(body *jsontree.Value) capture.Message {
	if body == nil {
		return capture.Message{Recorded: true}
	}
	return capture.Message{Recorded: true, ContentType: "application/json", JSON: body, Bytes: body.Append(nil),
		Headers: []capture.Header{{Name: "Content-Type", Value: "application/json"}}}
}

func (run *randomRun) call(in intent) {
	c := run.spellCall(in)
	status, body := run.do(in)
	run.records = append(run.records, capture.Record{
		Ordinal: len(run.records), Method: c.method, Origin: "https://app.example", Path: c.path, Query: c.query,
		Status:  status,
		Started: run.now.Add(-5 * time.Millisecond), Elapsed: 10 * time.Millisecond, Request: jsonMessage(c.body),
		Response: jsonMessage(body),
	})
}

// listAll shows every row of a type.
func (run *randomRun) listAll(t *randomType) {
	if !t.Nested {
		run.call(intent{action: "list", of: t})
		return
	}
	for _, parent := range run.all(t.parent) {
		run.call(intent{action: "list", of: t, parent: parent.id})
	}
}

// write makes a change to a row, or a new one, and reads what it may have touched.
func (run *randomRun) write(in intent) *randomRow {
	t, row := in.of, run.find(in.of, in.id)
	if run.call(in); row == nil {
		row = run.rows[len(run.rows)-1]
	}
	run.call(intent{action: "get", of: t, id: row.id})
	list := intent{action: "list", of: t}
	if t.Nested {
		list.parent = row.parent.id
	}
	if run.call(list); t.parent != nil {
		run.call(intent{action: "get", of: t.parent, id: row.parent.id})
	}
	return row
}

func (app *randomApp) anyParent(r *rand.Rand, t *randomType) string {
	if t.parent == nil || len(app.all(t.parent)) == 0 {
		return ""
	}
	return oneOf(r, app.all(t.parent)...).id
}

func (t *randomType) missingID(r *rand.Rand) string {
	return t.newID(r, 900+r.IntN(99), "Never "+oneOf(r, titleEnds...))
}

func recordRandomRun(api *randomAPI, seed uint64) []capture.Record {
	run := &randomRun{randomApp: newRandomApp(api, seed), r: rand.New(rand.NewPCG(seed, 2))}
	for _, step := range []func(*randomType){run.listAll, run.browse, run.edit, run.err} {
		for _, t := range api.Types {
			step(t)
		}
	}
	for _, t := range slices.Backward(api.Types) {
		run.remove(t)
	}
	return run.records
}

func (run *randomRun) browse(t *randomType) {
	rows := run.all(t)
	run.call(intent{action: "get", of: t, id: rows[1].id})
	run.call(intent{action: "get", of: t, id: rows[4].id})
	var parent string
	if t.Nested { // the parent with the most rows shows the most
		rows = slices.Clone(rows)
		count := func(row *randomRow) int {
			return len(run.where(func(other *randomRow) bool { return other.of == t && other.parent == row.parent }))
		}
		slices.SortStableFunc(rows, func(a, b *randomRow) int { return count(b) - count(a) })
		parent = rows[0].parent.id
	}
	list := func(in intent) {
		if in.action, in.of = "list", t; t.Nested {
			in.parent = parent
		}
		run.call(in)
	}
	for i, row := range rows[:2] {
		if list(intent{state: row.state}); t.parent != nil && !t.Nested {
			list(intent{parent: row.parent.id})
		}
		if run.Search != "" {
			list(intent{search: strings.ToLower(strings.Fields(row.title)[i])[i:]})
		}
		if run.Search != "" && i == 0 {
			list(intent{search: "times"}) // only notes hold it
		}
		if run.Sorting != "none" {
			list(intent{sort: t.Title, desc: i == 0})
			list(intent{sort: t.Amount, desc: i == 1})
		}
		if run.Paging != "none" {
			list(intent{size: 2, page: i})
			list(intent{size: 1 + 2*i, page: 1})
		}
	}
}

func (run *randomRun) edit(t *randomType) {
	r := run.r
	full := run.write(intent{action: "create", of: t, parent: run.anyParent(r, t), title: run.freshTitle(r),
		state: t.States[1], amount: 35, note: "Made by hand"})
	run.write(intent{action: "create", of: t, parent: run.anyParent(r, t), title: run.freshTitle(r)})
	run.write(intent{action: "update", of: t, id: full.id, title: run.freshTitle(r), state: t.States[2]})
	run.write(intent{action: "update", of: t, id: run.all(t)[2].id, amount: 75, note: "Checked again"})
	run.write(intent{action: "update", of: t, id: run.all(t)[0].id, title: run.freshTitle(r)})
}

func (run *randomRun) err(t *randomType) {
	r := run.r
	run.call(intent{action: "get", of: t, id: t.missingID(r)})
	run.call(intent{action: "update", of: t, id: t.missingID(r), amount: 15})
	run.call(intent{action: "create", of: t, parent: run.anyParent(r, t), amount: 25})
	if t.Unique {
		run.call(intent{action: "create", of: t, parent: run.anyParent(r, t), title: run.all(t)[3].title})
	}
	if t.parent != nil {
		run.call(intent{action: "create", of: t, parent: t.parent.missingID(r), title: run.freshTitle(r)})
	}
}

// remove deletes a row with nothing below it, if there is one, and tries a row with children of each type.
func (run *randomRun) remove(t *randomType) {
	if leaves := run.where(func(row *randomRow) bool {
		return row.of == t && len(run.children(row)) == 0
	}); len(leaves) > 0 {
		run.write(intent{action: "delete", of: t, id: leaves[len(leaves)-1].id})
	}
	for _, child := range run.Types {
		if rows := run.all(child); child.parent == t && len(rows) > 0 {
			run.write(intent{action: "delete", of: t, id: rows[0].parent.id})
			run.call(intent{action: "get", of: child, id: rows[0].id})
			for _, other := range run.Types {
				run.listAll(other)
			}
		}
	}
}

// randomIntent draws a call that uses the recorded routes and names with other values.
func (app *randomApp) randomIntent(r *rand.Rand) intent {
	t := oneOf(r, app.Types...)
	in := intent{action: oneOf(r, "list", "list", "list", "get", "get", "create", "create", "update", "update",
		"delete"), of: t}
	sometimes := func() bool { return r.IntN(3) == 0 }
	rows := app.all(t)
	if in.action != "list" && in.action != "create" {
		if in.id = t.missingID(r); len(rows) > 0 && r.IntN(10) > 0 {
			in.id = rows[max(r.IntN(len(rows)), r.IntN(len(rows)))].id
		}
	} else if t.parent != nil && (t.Nested || in.action == "create" || sometimes()) {
		if in.parent = app.anyParent(r, t); in.parent == "" {
			in.parent = t.parent.missingID(r)
		}
	}
	if in.action == "get" || in.action == "delete" {
		return in
	}
	if sometimes() {
		in.state = oneOf(r, t.States...)
	}
	if in.action == "list" {
		if app.Search != "" && sometimes() {
			in.search = oneOf(r, titleEnds...)[:3]
		}
		if app.Sorting != "none" && sometimes() {
			in.sort, in.desc = oneOf(r, t.Title, t.Amount), r.IntN(2) == 0
		}
		if app.Paging != "none" && sometimes() {
			in.size, in.page = 1+r.IntN(5), r.IntN(3)
		}
		return in
	}
	if in.action == "create" && r.IntN(10) > 0 || in.action == "update" && sometimes() {
		in.title = app.freshTitle(r)
		if len(rows) > 0 && in.action == "create" && r.IntN(8) == 0 {
			in.title = oneOf(r, rows...).title
		}
	}
	if sometimes() {
		in.note = "Noted " + oneOf(r, titleEnds...)
	}
	if sometimes() || in.title+in.state+in.note == "" {
		in.amount = 10 + r.IntN(50)
	}
	return in
}

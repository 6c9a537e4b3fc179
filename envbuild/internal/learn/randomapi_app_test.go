package learn_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rea-env/rea/internal/jsontree"
)

// randomApp is the reference implementation of a randomAPI.
type randomApp struct {
	*randomAPI
	rows   []*randomRow // in order of creation
	serial map[*randomType]int
	now    time.Time
	ids    *rand.Rand
}

type randomRow struct {
	of               *randomType
	id               string
	parent           *randomRow
	title, state     string
	amount           int
	note             string
	created, updated time.Time
}

// intent is a call, apart from how the API spells it. Zero values are left out.
type intent struct {
	action string // list, get, create, update or delete
	of     *randomType
	id     string
	parent string

	title, state, note string
	amount             int

	search, sort string
	desc         bool
	size, page   int // page counts from 0
}

var recordingStart = time.Date(2026, 3, 9, 10, 0, 0, 0, time.UTC)

// newRandomApp returns an application with its starting data, which is the same for the same seed.
func newRandomApp(api *randomAPI, seed uint64) *randomApp {
	r := rand.New(rand.NewPCG(seed, 1))
	app := &randomApp{randomAPI: api, serial: map[*randomType]int{}, now: recordingStart.AddDate(0, -3, 0), ids: r}
	for _, t := range api.Types {
		for i := range 6 + r.IntN(4) {
			in := intent{action: "create", of: t, title: app.freshTitle(r), state: t.States[(i+i/3)%3],
				amount: 10 * (1 + r.IntN(6))}
			if t.parent != nil {
				in.parent = oneOf(r, app.all(t.parent)[:5]...).id
			}
			if r.IntN(2) == 0 {
				in.note = fmt.Sprintf("Seen %d times", 2+r.IntN(90))
			}
			app.now = app.now.Add(time.Duration(1+r.IntN(200_000)) * time.Second)
			app.do(in)
			app.rows[len(app.rows)-1].updated = app.now.Add(time.Duration(r.IntN(2)*r.IntN(900_000)) * time.Second)
		}
	}
	app.now = recordingStart
	return app
}

func (app *randomApp) freshTitle(r *rand.Rand) string {
	for {
		title := randomTitle(r)
		if !slices.ContainsFunc(app.rows, func(row *randomRow) bool {
			return row.title == title || row.id == slugOf(title)
		}) {
			return title
		}
	}
}

func slugOf(title string) string { return strings.ToLower(strings.ReplaceAll(title, " ", "-")) }

func (app *randomApp) where(keep func(*randomRow) bool) []*randomRow {
	return slices.DeleteFunc(slices.Clone(app.rows), func(row *randomRow) bool { return !keep(row) })
}

func (app *randomApp) all(t *randomType) []*randomRow {
	return app.where(func(row *randomRow) bool { return row.of == t })
}

func (app *randomApp) children(parent *randomRow) []*randomRow {
	return app.where(func(row *randomRow) bool { return row.parent == parent })
}

func (app *randomApp) find(t *randomType, id string) *randomRow {
	if i := slices.IndexFunc(app.rows, func(row *randomRow) bool { return row.of == t && row.id == id }); i >= 0 {
		return app.rows[i]
	}
	return nil
}

func (t *randomType) newID(r *rand.Rand, serial int, title string) string {
	switch t.IDs {
	case "uuid":
		return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), 1<<15+r.IntN(1<<14),
			r.Uint64()>>16)
	case "token":
		return fmt.Sprintf("%s_%016x", t.Name[:3], r.Uint64())
	case "slug":
		return slugOf(title)
	}
	return strconv.Itoa(serial)
}

func (t *randomType) idValue(id string) *jsontree.Value {
	if t.IDs == "integer" {
		return jsontree.NewNumber(id)
	}
	return jsontree.NewString(id)
}

// do carries out a call.
func (app *randomApp) do(in intent) (status int, body *jsontree.Value) {
	app.now = app.now.Add(1300 * time.Millisecond)
	t, row := in.of, app.find(in.of, in.id)
	parent := app.find(t.parent, in.parent)
	switch {
	case in.id != "" && row == nil:
		return app.problem(http.StatusNotFound, "not_found", t.Name+" "+in.id+" does not exist")
	case in.parent != "" && parent == nil && (t.Nested || in.action != "list"):
		return app.problem(http.StatusNotFound, "not_found", t.parent.Name+" "+in.parent+" does not exist")
	case in.action == "list":
		return http.StatusOK, app.list(in)
	case in.action == "get":
		return http.StatusOK, app.item(row)
	case in.action == "delete":
		return app.delete(row)
	case in.action == "create" && in.title == "":
		return app.problem(http.StatusUnprocessableEntity, "invalid", app.spell(t.Title)+" is required")
	case t.Unique &&
		len(app.where(func(other *randomRow) bool {
			return other.of == t && other != row && other.title == in.title
		})) > 0:
		return app.problem(http.StatusConflict, "conflict", "that "+app.spell(t.Title)+" is taken")
	}
	status = http.StatusOK
	if in.action == "create" {
		app.serial[t]++
		row = &randomRow{of: t, id: t.newID(app.ids, app.serial[t], in.title), state: t.States[0], created: app.now}
		if app.rows = append(app.rows, row); !app.Verbs {
			status = http.StatusCreated
		}
	}
	row.title, row.state, row.note = cmp.Or(in.title, row.title), cmp.Or(in.state, row.state), cmp.Or(in.note, row.note)
	row.amount, row.parent, row.updated = cmp.Or(in.amount, row.amount), cmp.Or(parent, row.parent), app.now
	return status, app.item(row)
}

// doomed returns a row and all that lies below it.
func (app *randomApp) doomed(row *randomRow) []*randomRow {
	rows := []*randomRow{row}
	for _, child := range app.children(row) {
		rows = append(rows, app.doomed(child)...)
	}
	return rows
}

func (app *randomApp) delete(row *randomRow) (int, *jsontree.Value) {
	doomed, shown := app.doomed(row), app.item(row)
	if slices.ContainsFunc(doomed[1:], func(below *randomRow) bool { return !below.of.Cascades }) {
		return app.problem(http.StatusConflict, "in_use", "the "+row.of.Name+" is still in use")
	}
	app.rows = app.where(func(other *randomRow) bool { return !slices.Contains(doomed, other) })
	switch app.Deleted {
	case "ok":
		return http.StatusOK, jsontree.MustParse(`{"ok":true}`)
	case "item":
		return http.StatusOK, shown
	}
	return http.StatusNoContent, nil
}

func (app *randomApp) problem(status int, code, message string) (int, *jsontree.Value) {
	text := jsontree.NewString(message)
	if app.ErrorShape == "nested" {
		return status, wrapIn("error",
			jsontree.NewObject(jsontree.M("code", jsontree.NewString(code)), jsontree.M("message", text)))
	}
	return status, wrapIn(app.ErrorShape, text)
}

func wrapIn(name string, v *jsontree.Value) *jsontree.Value {
	return jsontree.NewObject(jsontree.M(name, v))
}

func (app *randomApp) stamp(at time.Time) *jsontree.Value {
	if app.Clock == "" {
		return jsontree.NewInt(at.Unix())
	}
	return jsontree.NewString(at.Format(app.Clock))
}

func (app *randomApp) show(row *randomRow) *jsontree.Value {
	t, v := row.of, jsontree.NewObject()
	add := func(name string, value *jsontree.Value) { v = v.With(app.spell(name), value) }
	add(t.key(), t.idValue(row.id))
	add(t.Title, jsontree.NewString(row.title))
	add(t.State, jsontree.NewString(row.state))
	add(t.Amount, jsontree.NewInt(row.amount))
	if add(t.Note, jsontree.NewNull()); row.note != "" {
		add(t.Note, jsontree.NewString(row.note))
	}
	if p := t.parent; p != nil && t.Embeds {
		add(p.Name, app.show(row.parent).Only(p.key(), app.spell(p.Title)))
	} else if p != nil {
		add(t.reference(), p.idValue(row.parent.id))
	}
	for _, child := range app.Types {
		if child.parent == t && child.Counted {
			add(child.Name+"_count",
				jsontree.NewInt(len(app.where(func(other *randomRow) bool {
					return other.of == child && other.parent == row
				}))))
		}
	}
	if t.Stamps > 0 {
		add("created_at", app.stamp(row.created))
	}
	if t.Stamps > 1 {
		add("updated_at", app.stamp(row.updated))
	}
	return v
}

func (app *randomApp) itemWrapper(t *randomType) []string {
	return map[string][]string{"data": {"data"}, "named": {t.Name}}[app.ItemShape]
}

func (app *randomApp) item(row *randomRow) *jsontree.Value {
	v := app.show(row)
	for _, name := range app.itemWrapper(row.of) {
		v = wrapIn(name, v)
	}
	return v
}

func (app *randomApp) list(in intent) *jsontree.Value {
	rows := app.where(func(row *randomRow) bool {
		return row.of == in.of && (in.parent == "" || row.parent.id == in.parent) &&
			(in.state == "" || row.state == in.state) &&
			(strings.Contains(strings.ToLower(row.title), in.search) ||
				app.WideSearch && strings.Contains(strings.ToLower(row.note), in.search))
	})
	if app.NewestFirst {
		slices.Reverse(rows)
	}
	if in.sort != "" {
		slices.SortStableFunc(rows, func(a, b *randomRow) int {
			if in.desc {
				a, b = b, a
			}
			if in.sort == in.of.Amount {
				return a.amount - b.amount
			}
			return strings.Compare(a.title, b.title)
		})
	}
	total := jsontree.NewInt(len(rows))
	if in.size > 0 {
		rows = rows[min(in.page*in.size, len(rows)):min((in.page+1)*in.size, len(rows))]
	}
	items := make([]*jsontree.Value, len(rows))
	for i, row := range rows {
		items[i] = app.show(row)
	}
	array := jsontree.NewArray(items...)
	switch app.ListShape {
	case "data":
		return wrapIn("data", array).With("meta", wrapIn("total", total))
	case "named":
		return wrapIn(in.of.Name+"s", array).With(app.spell("total_count"), total)
	case "results":
		return wrapIn("count", total).With("results", array)
	}
	return array
}

package judge

import (
	"strconv"
	"strings"

	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// Line is one line of two answers side by side.
type Line struct {
	Want, Got string
	Mark      string // "" where they agree, "differs", "mapped", or "gap" for lines left out
	depth     int
}

// Indent is the white space before both sides.
func (r Line) Indent() string { return strings.Repeat("  ", min(r.depth, 20)) }

// layout collects the rows of one miss.
type layout struct {
	*matcher
	rows []Line
}

func (j *matcher) sideBySide(wantStatus, gotStatus int, want, got *jsontree.Value) []Line {
	l := &layout{matcher: j,
		rows: []Line{{Want: "status " + strconv.Itoa(wantStatus), Got: "status " + strconv.Itoa(gotStatus)}}}
	if plainStatus(wantStatus) != plainStatus(gotStatus) {
		l.rows[0].Mark = "differs"
	}
	if want != nil || got != nil {
		l.add(member{want: want, got: got}, "", 0)
	}
	return withoutAgreement(l.rows)
}

func label(name string) string {
	if name == "" {
		return ""
	}
	return string(jsontree.AppendString(nil, display.Cut(name, shownValue))) + ": "
}

func (l *layout) add(m member, field string, depth int) {
	side := func(v *jsontree.Value, name, text string) string {
		if v == nil {
			return ""
		}
		return label(name) + display.Cut(text, 400)
	}
	emit := func(want, got, mark string) {
		l.rows = append(l.rows, Line{side(m.want, m.name, want), side(m.got, m.gotName, got), mark, depth})
	}
	kind := max(m.want.Kind(), m.got.Kind())
	oneSided, same := m.want == nil || m.got == nil, l.differ(m.want, m.got, "", field) == nil
	switch {
	case same && !m.want.IsScalar():
		emit(display.Cut(m.want.String(), 60), display.Cut(m.got.String(), 60), "")
		return
	case same && m.want.Text() == m.got.Text():
		emit(m.want.String(), m.got.String(), "")
		return
	case same:
		emit(m.want.String(), m.got.String(), "mapped")
		return
	case kind < jsontree.Array || !oneSided && m.want.Kind() != m.got.Kind() || oneSided && depth > 1:
		want, got := spellApart(m.want, m.got)
		emit(want, got, "differs")
		return
	}
	brackets, mark := "{}", ""
	if kind == jsontree.Array {
		brackets = "[]"
	}
	if oneSided {
		mark = "differs"
	}
	emit(brackets[:1], brackets[:1], mark)
	if kind == jsontree.Array {
		for _, item := range l.align(m.want.Items(), m.got.Items(), field) {
			l.add(item, field, depth+1)
		}
	} else {
		for _, inner := range l.members(m.want, m.got, field) {
			l.add(inner, inner.name, depth+1)
		}
	}
	m.name, m.gotName = "", ""
	emit(brackets[1:], brackets[1:], mark)
}

// align pairs the items of two lists, so that one item too many shows as just that.
func (l *layout) align(want, got []*jsontree.Value, field string) []member {
	var items []member
	for len(want) > 0 || len(got) > 0 {
		var item member
		differs := len(want) == 0 || len(got) == 0 || l.differ(want[0], got[0], "", field) != nil
		if len(want) > 0 && (!differs || len(want) >= len(got)) {
			item.want = want[0]
		}
		if len(got) > 0 && (!differs || len(got) >= len(want)) {
			item.got, got = got[0], got[1:]
		}
		if item.want != nil {
			want = want[1:]
		}
		items = append(items, item)
	}
	return items
}

// withoutAgreement keeps the rows that differ, their neighbours and the rows that open their objects, up to a limit.
func withoutAgreement(rows []Line) []Line {
	const neighbours = 2
	keep := make([]bool, len(rows))
	var opened []int // for each depth, the latest row
	for i, r := range rows {
		opened = append(opened[:min(r.depth, len(opened))], i)
		if r.Mark == "differs" || i == 0 {
			for near := max(0, i-neighbours); near <= min(len(rows)-1, i+neighbours); near++ {
				keep[near] = true
			}
			for _, parent := range opened {
				keep[parent] = true
			}
		}
	}
	var kept []Line
	gap := 0
	for i, r := range rows {
		if !keep[i] || len(kept) >= limits.ComparedRows {
			gap++
			continue
		}
		if gap > 0 {
			kept = append(kept, Line{Want: display.Count(gap, "equal line"), Mark: "gap"})
		}
		kept, gap = append(kept, r), 0
	}
	if gap > 0 {
		kept = append(kept, Line{Want: display.Count(gap, "more line"), Mark: "gap"})
	}
	return kept
}

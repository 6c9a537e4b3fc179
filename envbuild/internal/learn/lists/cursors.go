package lists

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// issuer returns the latest earlier call whose response held the cursor that a call sends, or nil.
func (li *List) issuer(c *schema.Call, pointer string) *schema.Call {
	token, escaped := c.Args.At(pointer).Text(), interp.Call("query-escape", c.Args.At(pointer)).Text()
	holds := func(a data.Leaf) bool {
		text := a.Value.Text()
		return text == token || strings.Contains(text, "="+escaped) || strings.Contains(text, "="+token)
	}
	for _, earlier := range slices.Backward(li.Endpoint.OK[:slices.Index(li.Endpoint.OK, c)]) {
		if li.shownIn(earlier) > 0 && (seq.Some(li.envelope(earlier), holds) ||
			len(token) > 6 && data.Holds(seq.Last(li.Place.ItemsOf(li.In(earlier))), token)) {
			return earlier
		}
	}
	return nil
}

const offset = model.Arg("/offset") // see model.Paging.Token

// learnCursor finds how a cursor is made from the offset or the last row, or else makes up a form of its own.
func (l *learner) learnCursor(li *List, trials []*trial) {
	p := &li.Query.Paging
	if p.Cursor == "" {
		return
	}
	sources := rules.Columns(li.Table.Data(), nil, weight.Faint)
	for _, src := range sources {
		src.Trusted = src.Column == li.Table.Key || src.Column.IsTime() ||
			seq.Some(li.Query.Order, func(key model.SortKey) bool { return li.Table.ColumnOf(key.By) == src.Column })
	}
	p.Tokens = map[string]int{}
	var examples []rules.Example
	for _, t := range seq.Keep(trials, func(t *trial) bool { return t.resumed }) {
		token, issuer := t.call.Args.At(p.Cursor), li.issuer(t.call, p.Cursor)
		if issuer == nil {
			continue
		}
		p.Tokens[token.Text()] = li.endOf(issuer)
		env := t.env.WithRow(l.Row(seq.Last(issuer.Listed[li.List]), issuer.Epoch))
		env.Args = env.Args.With("offset", jsontree.NewInt(li.endOf(issuer)))
		examples = append(examples, rules.Example{Situation: &rules.Situation{Call: t.call, Env: env}, Want: token})
	}
	if p.Token = li.opaqueToken(); len(examples) == 0 {
		return
	}
	sources = slices.Insert(sources, 0, &rules.Source{Expr: offset, Name: "offset", Trusted: true})
	if c := (rules.Problem{Run: l.run, Name: data.LastName(p.Cursor), Sources: sources}).Fit(examples); c.Misses == 0 &&
		len(c.Rule.Uses) > 0 {
		p.Token = c.Rule.Expr
	}
}

// endOf returns how many rows lay on or before a call's page.
func (li *List) endOf(c *schema.Call) int {
	return li.Query.Paging.Tokens[c.Args.At(li.Query.Paging.Cursor).Text()] + li.shownIn(c)
}

// opaqueToken gives the recorded cursors at the offsets where they were issued, and ones of our own elsewhere.
func (li *List) opaqueToken() model.Expr {
	p := &li.Query.Paging
	token := model.Switch{
		On:      offset,
		Cases:   map[string]model.Expr{},
		Default: model.Apply{Func: "base64url", Of: model.Concat{model.Text("offset:"), offset}},
	}
	for _, sent := range schema.Sent(li.Endpoint.OK, p.Cursor) {
		if at, followed := p.Tokens[sent.Text()]; followed {
			token.Cases[strconv.Itoa(at)] = model.Const{Value: sent}
		}
	}
	for _, c := range li.Endpoint.OK {
		issued := seq.First(li.envelope(c), func(a data.Leaf) bool {
			return lexicon.Cursor.In(data.LastName(a.Pointer)) && data.Distinctive(a.Value) &&
				!strings.Contains(a.Value.Text(), "?")
		})
		if end := strconv.Itoa(li.endOf(c)); token.Cases[end] == nil && issued.Value != nil {
			token.Cases[end] = model.Const{Value: issued.Value}
		}
	}
	return token
}

package learn

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// sequence is rows in the order that a response had them, and rows known to come after them all.
type sequence struct {
	env         *model.Env
	rows, later []*model.Row
}

// pair is a row that came before another.
type pair struct {
	env  *model.Env
	a, b *model.Row
}

func pairsOf(sequences []sequence) []pair {
	var pairs []pair
	for _, s := range sequences {
		for i := 1; i < len(s.rows); i++ {
			pairs = append(pairs, pair{s.env, s.rows[i-1], s.rows[i]})
		}
		for _, later := range s.later {
			pairs = append(pairs, pair{s.env, last(s.rows), later})
		}
	}
	return thin(slices.Concat(each(groupBy(pairs, func(p pair) [2]*model.Row { return [2]*model.Row{p.a, p.b} }), func(same []pair) []pair { return same[:1] })...), 600)
}

// judge returns the pairs that the keys leave tied, and how many they put the wrong way round, stopping past most.
func judge(pairs []pair, keys []model.SortKey, most int) (tied []pair, wrong int) {
	for _, p := range pairs {
		c := 0
		for _, key := range keys {
			if c = key.Compare(key.Rank(p.env, p.a), key.Rank(p.env, p.b)); c != 0 {
				break
			}
		}
		if c == 0 {
			tied = append(tied, p)
		} else if c > 0 {
			if wrong++; wrong > most {
				break
			}
		}
	}
	return tied, wrong
}

// rankedKey is a candidate for one level of an order.
type rankedKey struct {
	model.SortKey
	cost float64
}

func (k *kind) sortKeys() []rankedKey {
	keys := []rankedKey{{model.SortKey{}, 2}, {model.SortKey{Desc: true}, 2.1}}
	add := func(by expr, col *column, cost float64) {
		collations, nulls := []model.Collation{model.ByLocale}, []model.Nulls{model.NullsLow}
		if col.is(jsontree.String) && !col.isTime() {
			collations = append(collations, model.ByLetters, model.ByBytes, model.ByWords)
		}
		if some(col.values(), (*value).IsNil) {
			nulls = append(nulls, model.NullsHigh, model.NullsLast)
		}
		for i, collation := range collations {
			for j, null := range nulls {
				for _, desc := range []bool{false, true} {
					keys = append(keys, rankedKey{model.SortKey{By: by, Desc: desc, Collation: collation, Nulls: null}, cost + 0.001*float64(i+j) + weight(desc, 0.01)})
				}
			}
		}
	}
	for _, col := range k.data() {
		if !col.isScalar() || col.variant || col.member == nil || len(distinct(col.values())) < 2 {
			continue
		}
		name, cost := col.label(), 2.6
		switch {
		case counterWords.In(name) && col.isInteger() && !col.isUnique():
			cost = 1.15
		case col == k.key && (col.isInteger() || !idLike(name)):
			cost = 1.1
		case col.isTime():
			cost = 1.7 - weight(createdWords.In(name), 0.5) - weight(updatedWords.In(name), 0.2)
		case titleWords.Has(name), counterWords.In(name):
			cost = 1.3
		case naturalKeys.Has(name) && !opaqueWords.Has(name):
			cost = 1.6
		case proseWords.Has(name):
			cost = 1.9
		}
		add(model.Col(col.Name), col, cost)
		if col.target != nil {
			if title := first(col.target.kind.data(), func(c *column) bool { return titleWords.Has(c.label()) }); title != nil {
				add(model.Through(col.Column, model.Col(title.Name)), title, 2.7)
			}
		}
	}
	slices.SortStableFunc(keys, func(a, b rankedKey) int { return int(1e4 * (a.cost - b.cost)) })
	return keys
}

// searchOrder returns the most conventional order that the sequences follow. If none fits, it returns the nearest and false.
func (k *kind) searchOrder(sequences []sequence) ([]model.SortKey, bool) {
	return k.orderOf(pairsOf(sequences))
}

func (k *kind) orderOf(pairs []pair) ([]model.SortKey, bool) {
	if k.order != nil {
		if tied, wrong := judge(pairs, k.order, 0); wrong == 0 && len(tied) == 0 {
			return k.order, true
		}
	}
	if len(pairs) == 0 {
		return nil, true
	}
	candidates := k.sortKeys()
	var found []model.SortKey
	cheapest := 7.0
	var search func(pairs []pair, keys []model.SortKey, cost float64)
	search = func(pairs []pair, keys []model.SortKey, cost float64) {
		for _, key := range candidates {
			if cost+key.cost >= cheapest {
				return
			}
			tied, wrong := judge(pairs, []model.SortKey{key.SortKey}, 0)
			longer := append(slices.Clip(keys), key.SortKey)
			switch {
			case wrong > 0 || len(tied) == len(pairs):
			case len(tied) == 0:
				found, cheapest = longer, cost+key.cost
			case len(keys) < 2:
				// What breaks a few ties is a detail, and should not cost the first key its place.
				search(tied, longer, cost+key.cost-weight(3*len(tied) < len(pairs), 0.9))
			}
		}
	}
	search(pairs, nil, 0)
	if found != nil {
		return k.withTieBreak(found), true
	}
	nearest := best(candidates, -1e9, func(key rankedKey) float64 {
		tied, wrong := judge(pairs, []model.SortKey{key.SortKey}, len(pairs))
		return -float64(wrong) - float64(len(tied))/2 - key.cost/10
	})
	return []model.SortKey{nearest.SortKey}, false
}

// withTieBreak orders the rows that no recorded list had tied by age, in the direction of the last key.
func (k *kind) withTieBreak(keys []model.SortKey) []model.SortKey {
	if last(keys).By == nil || !k.key.isInteger() {
		return keys
	}
	return append(keys, model.SortKey{By: model.Col(k.key.Name), Desc: last(keys).Desc && k.columnOf(last(keys).By) != nil && k.columnOf(last(keys).By).isTime()})
}

// findSortArguments recognises by their names and values the arguments that choose an order.
func (li *list) findSortArguments() {
	ep := li.endpoint
	var s model.Sorting
	for _, pointer := range li.free() {
		tokens := strings.Split(pointer, "/")
		at := slices.IndexFunc(tokens, func(token string) bool { return sortWords.In(token) || strings.HasPrefix(token, "sort") })
		if at < 0 || inPath(pointer) {
			continue
		}
		pointer = strings.Join(tokens[:at+1], "/")
		sent := keep(valuesAt(ep.ok, pointer), func(v *value) bool { return !model.IsEmpty(v) })
		switch {
		case len(sent) == 0:
		case every(sent, func(v *value) bool {
			return model.Sign(lastName(pointer), last(model.List(v))) != 0 && v.Kind() != jsontree.Number || v.Kind() != jsontree.Number && model.Sign(lastName(pointer), v) != 0
		}):
			s.Direction = pointer
		case s.Arg == "" && !idLike(pointer) && !some(sent, func(v *value) bool { _, isNumber := model.Integer(v); return isNumber }):
			s.Arg = pointer
		}
	}
	if s.Arg == "" && s.Direction != "" {
		s.Arg = first(li.free(), func(pointer string) bool {
			return pointer != s.Direction && every(valuesAt(ep.ok, pointer), func(v *value) bool { return li.kind.table.Field(v.Text()) != nil })
		})
	}
	if s.Arg != "" || s.Direction != "" {
		s.Named = map[string][]model.SortKey{}
		li.query.Sorting = &s
	}
}

func (li *list) from() model.RowSet {
	if len(li.filters) == 0 {
		return li.scope
	}
	return model.Where{Of: li.scope, Cond: model.And(each(li.filters, (*filter).applied))}
}

func (li *list) sequenceOf(t *trial) sequence {
	s := sequence{env: t.env, rows: t.shown}
	if kept := li.query.From.Rows(t.env); t.offset == 0 && !t.resumed && len(t.shown) > 0 && len(t.shown) == t.limit && t.miss(len(kept)) == 0 {
		s.later = keep(kept, func(row *model.Row) bool { return !slices.Contains(t.shown, row) })
	}
	return s
}

// learnOrders finds each list's usual order and what its sort arguments do. Lists with more to go on come first, and lend theirs.
func (l *learner) learnOrders() {
	lists := keep(l.lists(), func(li *list) bool { return li.query != nil })
	size := func(li *list) int {
		return sum(each(li.endpoint.ok, func(c *call) int { return max(len(c.listed[li])-1, 0) }))
	}
	slices.SortStableFunc(lists, func(a, b *list) int { return size(b) - size(a) })
	for _, li := range lists {
		l.attempt(li.endpoint, "", func() {
			li.query.From = li.from()
			trials, s := l.trials(li), li.query.Sorting
			asks := func(t *trial) bool {
				return s != nil && some(t.call.leaves, func(a leaf) bool {
					return !model.IsEmpty(a.value) && (s.Arg != "" && within(a.pointer, s.Arg) || a.pointer == s.Direction)
				})
			}
			usual := keep(trials, func(t *trial) bool { return !asks(t) })
			var fits bool
			if li.query.Order, fits = li.kind.searchOrder(each(usual, li.sequenceOf)); !fits && s == nil {
				li.orderByOption(usual)
			} else if s != nil {
				li.learnSorting(keep(trials, asks))
			}
			if fits && li.kind.order == nil {
				li.kind.order = li.query.Order
			}
			l.learnCursor(li, trials)
		})
	}
	for _, li := range lists {
		l.attempt(li.endpoint, "", func() {
			l.borrowPaging(li, lists)
		})
	}
}

// orderByOption looks for an argument that changes the order without being named for that.
func (li *list) orderByOption(trials []*trial) {
	for _, pointer := range li.free() {
		s := &model.Sorting{Arg: pointer, Named: map[string][]model.SortKey{}}
		groups := groupBy(trials, func(t *trial) string { return t.call.args.At(pointer).Text() })
		if every(groups, func(g []*trial) bool {
			keys, fits := li.kind.searchOrder(each(g, li.sequenceOf))
			s.Named[g[0].call.args.At(pointer).Text()] = keys
			return fits
		}) {
			li.query.Order, li.query.Sorting = s.Named[""], s
			if opposite := oppositeOf(valuesAt(li.endpoint.ok, pointer)[0]); opposite != nil && s.Named[opposite.Text()] == nil {
				s.Named[opposite.Text()] = s.Named[""]
			}
			return
		}
	}
}

// learnSorting chooses the collation, the place of nulls and the default direction, names the terms that are not fields, and orders ties.
func (li *list) learnSorting(trials []*trial) {
	s, k := li.query.Sorting, li.kind
	pairs := each(trials, func(t *trial) []pair { return pairsOf([]sequence{li.sequenceOf(t)}) })
	check := func(i int) (tied []pair, wrong int) {
		env := withRow(trials[i].env, nil)
		keys := s.Keys(env, k.table, li.query.Order)
		if tied, wrong = judge(pairs[i], keys, len(pairs[i])); env.Doubt != nil {
			return nil, len(pairs[i]) + 1
		}
		return tied, wrong
	}
	total := func() (wrong int) {
		for i := range trials {
			_, n := check(i)
			wrong += n
		}
		return wrong
	}
	chosen, fewest := *s, 1<<30
	for _, s.Desc = range []bool{false, true} {
		for _, s.Collation = range []model.Collation{model.ByLocale, model.ByLetters, model.ByBytes, model.ByWords} {
			for _, s.Nulls = range []model.Nulls{model.NullsLow, model.NullsHigh, model.NullsLast} {
				if fewest > 0 {
					if wrong := total(); wrong < fewest {
						chosen, fewest = *s, wrong
					}
				}
			}
		}
	}
	*s = chosen
	for i, t := range trials {
		terms := model.SortTerms(t.call.args.At(s.Arg))
		if _, wrong := check(i); wrong > 0 && s.Arg != "" && len(terms) > 0 {
			term := best(terms, -1, func(term model.SortTerm) float64 { return weight(k.table.Field(term.Name) == nil, 1) })
			if keys := li.keysFor(term, pairs[i], len(terms) == 1); keys != nil && s.Named[term.Name] == nil {
				s.Named[term.Name] = keys
			}
		}
	}
	var ties []pair
	var turned []pair
	for i, t := range trials {
		tied, _ := check(i)
		ties = append(ties, tied...)
		if keys := s.Keys(withRow(t.env, nil), k.table, li.query.Order); len(keys) > 0 && keys[0].Desc {
			tied = each(tied, func(p pair) pair { return pair{p.env, p.b, p.a} })
		}
		turned = append(turned, tied...)
	}
	for _, keys := range [][]model.SortKey{{{By: model.Col(k.key.Name)}}, li.query.Order, {{By: model.Col(k.key.Name), Desc: true}}, {{}}} {
		_, wrong := judge(ties, keys, 0)
		_, wrongTurned := judge(turned, keys, 0)
		if (wrong == 0 || wrongTurned == 0) && (len(ties) > 0 || k.key.isInteger() || len(keys) > 0 && k.columnOf(keys[0].By) != k.key) {
			s.Ties, s.TiesTurn = keys, wrong > 0
			return
		}
	}
	s.Ties, _ = k.orderOf(ties)
}

// keysFor finds what a sort term stands for: a column of a kindred name if one fits, else any order that does.
func (li *list) keysFor(term model.SortTerm, pairs []pair, alone bool) []model.SortKey {
	key := best(li.kind.sortKeys(), 0, func(key rankedKey) float64 {
		col := li.kind.columnOf(key.By)
		if col == nil {
			return 0
		}
		_, wrong := judge(pairs, []model.SortKey{key.SortKey}, 0)
		return weight(wrong == 0 || !alone, max(col.affinity(term.Name), words.Affinity(col.Name, term.Name))-key.cost/100)
	})
	if key.By != nil {
		return []model.SortKey{key.SortKey}
	}
	if keys, fits := li.kind.orderOf(pairs); fits && alone && len(pairs) > 1 {
		return keys[:max(len(keys)-1, 1)]
	}
	return nil
}

// learnCursor finds how a cursor is made from the offset or the last row, or else makes up a form of its own.
func (l *learner) learnCursor(li *list, trials []*trial) {
	p := &li.query.Paging
	if p.Cursor == "" {
		return
	}
	s := &synth{name: lastName(p.Cursor), sources: []source{{expr: model.Arg("/offset"), name: "offset", trusted: true}}}
	for _, src := range columnSources(li.kind.data(), nil, 0.1) {
		src.trusted = src.column == li.kind.key || some(li.query.Order, func(key model.SortKey) bool { return li.kind.columnOf(key.By) == src.column })
		src.trusted = src.trusted || src.column.isTime()
		s.sources = append(s.sources, src)
	}
	var examples []example
	p.Tokens = map[string]int{}
	for _, t := range keep(trials, func(t *trial) bool { return t.resumed }) {
		token, issuer := t.call.args.At(p.Cursor), li.issuer(t.call, p.Cursor)
		offset := p.Tokens[issuer.args.At(p.Cursor).Text()] + len(issuer.listed[li])
		p.Tokens[token.Text()] = offset
		env := withRow(t.env, l.row(last(issuer.listed[li]), issuer.epoch))
		env.Args = env.Args.With("offset", jsontree.NewInt(offset))
		examples = append(examples, example{situate(t.call, env, s.sources), token})
	}
	if p.Token = s.fit(examples); p.Token == nil || len(s.used) == 0 {
		p.Token = li.opaqueToken()
	}
}

// opaqueToken gives the recorded cursors at the offsets where they were issued, and ones of our own elsewhere.
func (li *list) opaqueToken() expr {
	p := &li.query.Paging
	token := model.Switch{On: model.Arg("/offset"), Cases: map[string]expr{}, Default: model.Apply{Func: "base64url", Of: model.Concat{model.Text("offset:"), model.Arg("/offset")}}}
	for _, c := range li.endpoint.ok {
		if offset, followed := p.Tokens[c.args.At(p.Cursor).Text()]; followed {
			token.Cases[strconv.Itoa(offset)] = model.Const{Value: c.args.At(p.Cursor)}
		}
	}
	for _, c := range li.endpoint.ok {
		end := strconv.Itoa(p.Tokens[c.args.At(p.Cursor).Text()] + len(c.listed[li]))
		issued := first(li.envelope(c), func(a leaf) bool {
			return cursorWords.In(lastName(a.pointer)) && distinctive(a.value) && !strings.Contains(a.value.Text(), "?")
		})
		if token.Cases[end] == nil && issued.value != nil {
			token.Cases[end] = model.Const{Value: issued.value}
		}
	}
	return token
}

// borrowPaging gives a list the paging and sorting of another of its kind, or those that several kinds have in common.
func (l *learner) borrowPaging(li *list, lists []*list) {
	ep, q := li.endpoint, li.query
	own := pointersOf(ep.ok)
	peers := keep(lists, func(other *list) bool {
		return other != li && !ep.write && li.place != nil && other.endpoint.tool.Method == ep.tool.Method && other.endpoint.ok[0].request.Document == ""
	})
	donor := func(of func(*model.Query) string) *model.Query {
		having := keep(peers, func(other *list) bool { return of(other.query) != "" && !slices.Contains(own, of(other.query)) })
		chosen := best(having, 1, func(other *list) float64 {
			return weight(other.kind == li.kind, 2) + weight(l.sharesFilterSyntax(li, other), 1) + weight(li.wrappedLike(other), 1) + float64(len(unique(each(keep(having, func(o *list) bool { return of(o.query) == of(other.query) }), func(o *list) *kind { return o.kind }))))
		})
		if chosen == nil || of(q) != "" {
			return &model.Query{}
		}
		return chosen.query
	}
	for _, part := range []func(*model.Query) *string{
		func(q *model.Query) *string { return &q.Paging.Limit }, func(q *model.Query) *string { return &q.Paging.Page }, func(q *model.Query) *string { return &q.Paging.Offset },
	} {
		if from := donor(func(q *model.Query) string { return *part(q) }); from.Table != nil {
			*part(q) = *part(from)
			if part(q) == &q.Paging.Page {
				q.Paging.FirstPage = from.Paging.FirstPage
			}
		}
	}
	from := donor(func(q *model.Query) string {
		if q.Sorting == nil {
			return ""
		}
		return q.Sorting.Arg
	})
	if from.Table != nil && q.Sorting == nil {
		s := *from.Sorting
		if from.Table != q.Table {
			s.Named, s.Ties = nil, q.Order
		}
		q.Sorting = &s
	}
}

// wrappedLike reports whether two lists come with the same envelope or data headers, as lists from one pager do.
func (li *list) wrappedLike(other *list) bool {
	if other.place == nil {
		return false
	}
	names := func(of *list) []string {
		return each(of.envelope(of.endpoint.ok[0]), func(a leaf) string { return a.pointer })
	}
	return overlap(names(li), names(other)) >= 0.6 || len(names(li)) == 0 && len(names(other)) == 0 && li.endpoint.verb == other.endpoint.verb
}

// sharesFilterSyntax reports whether two lists both spell operators in their arguments, as lists from one framework do.
func (l *learner) sharesFilterSyntax(li, other *list) bool {
	spelled := func(f *filter) bool { _, isLanguage := f.cond.(model.Matches); return isLanguage || f.says == asNamed }
	return some(li.filters, spelled) && some(other.filters, spelled)
}

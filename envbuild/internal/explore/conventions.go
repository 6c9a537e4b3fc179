package explore

// A spelling is one way in which APIs take a condition, an order or a choice of members, as a query.
// In it {f} is a field, {v} one of its values, {w} another, {q} the value in quotes if it is text,
// and {p} a word of it.
type spelling struct {
	query string
	suits func(field) bool
}

// family is spellings that go together. The rest are tried only where the first works.
type family []spelling

func spell(suits func(field) bool, queries ...string) (f family) {
	for _, query := range queries {
		f = append(f, spelling{query, suits})
	}
	return f
}

func (f family) and(suits func(field) bool, queries ...string) family {
	return append(f, spell(suits, queries...)...)
}

var filterFamilies = []family{
	spell(field.any, "{f}={v}").and(field.repeats, "{f}={v},{w}", "{f}={v}&{f}={w}"),
	spell(field.refers, "{f}_id={v}").and(field.refers, "{f}_id={v}|{w}", "{f}_id={v},{w}", "{f}_id=!{v}"),
	spell(field.ordered, "{f}_gte={v}", "{f}_lte={v}", "{f}_gt={v}", "{f}_lt={v}").and(field.repeats, "{f}_ne={v}",
		"{f}_in={v},{w}").
		and(field.prose, "{f}_like={p}", "{f}_contains={p}"),
	spell(field.ordered, "{f}__gte={v}", "{f}__lte={v}", "{f}__gt={v}", "{f}__lt={v}").and(field.repeats,
		"{f}__in={v},{w}", "{f}__n={v}").
		and(field.prose, "{f}__icontains={p}", "{f}__contains={p}"),
	spell(field.ordered, "min_{f}={v}", "max_{f}={v}", "gt_{f}={v}", "lt_{f}={v}").
		and(field.repeats, "not_{f}={v}", "in_{f}={v},{w}", "exclude_{f}={v},{w}").and(field.prose, "like_{f}={p}",
		"like_{f}=*{p}*").
		and(field.list, "contains_{f}={v}", "contains_{f}=[{q}]", "contains_any_{f}=[{q}]"),
	spell(field.ordered, "{f}=>={v}", "{f}=<={v}").and(field.prose, "{f}=~{p}").and(field.repeats, "{f}=!{v}"),
	spell(field.any, "{f}=eq.{v}").and(field.ordered, "{f}=gte.{v}", "{f}=lte.{v}", "{f}=gt.{v}", "{f}=lt.{v}").
		and(field.repeats, "{f}=neq.{v}", "{f}=in.({v},{w})").and(field.prose, "{f}=ilike.*{p}*"),
	spell(field.ordered, "{f}[gte]={v}", "{f}[lte]={v}", "{f}[gt]={v}", "{f}[lt]={v}"),
	spell(field.any, "filter[{f}][_eq]={v}").
		and(field.ordered, "filter[{f}][_gt]={v}", "filter[{f}][_gte]={v}", "filter[{f}][_lt]={v}",
			"filter[{f}][_lte]={v}").
		and(field.repeats, "filter[{f}][_neq]={v}", "filter[{f}][_in]={v},{w}", `filter={"{f}":{"_eq":{q}}}`).
		and(field.prose, "filter[{f}][_contains]={p}").and(field.any, "filter[{f}][_null]=true"),
	spell(field.any, "filters[{f}][$eq]={v}").
		and(field.ordered, "filters[{f}][$gt]={v}", "filters[{f}][$gte]={v}", "filters[{f}][$lt]={v}",
			"filters[{f}][$lte]={v}").
		and(field.repeats, "filters[{f}][$ne]={v}").and(field.prose, "filters[{f}][$contains]={p}"),
	spell(field.any, "filter[{f}]={v}"),
	spell(field.any, "filter={f}={q}").and(field.ordered, "filter={f}>{q}", "filter={f}<={q}").and(field.repeats,
		"filter={f}!={q}").
		and(field.prose, `filter={f}~"{p}"`),
	spell(field.any, "$filter={f} eq {q}").and(field.ordered, "$filter={f} gt {q}", "$filter={f} le {q}"),
	spell(field.any, `where={"{f}":{q}}`).and(field.ordered, `where={"{f}":{"$gt":{q}}}`, `where={"{f}":{"$lte":{q}}}`),
	spell(field.prose, "q={p}"), spell(field.prose, "search={p}"), spell(field.prose, "query={p}"),
	spell(field.prose, "search_term={p}"), spell(field.prose, "{f}={p}"),
	spell(field.key, "ids={v},{w}"), spell(field.key, "include={v},{w}", "exclude={v},{w}"),
	spell(field.time, "after={v}", "before={v}"), spell(field.time, "since={v}", "until={v}"),
	spell(field.time, "from={v}", "to={v}"),
}

// sortNames are tried with each of descents, in which {s} is the name.
var (
	sortNames = "sort _sort ordering order_by orderby sort_by order $orderby"
	descents  = []string{"{s}=-{f}", "{s}={f}:desc", "{s}={f}&order=desc", "{s}={f}&_order=desc",
		"{s}={f}&direction=desc",
		"{s}={f}&sort_order=desc", "{s}={f} desc", "{s}={f}.desc"}
)

// The names by which a call chooses members, and adds related rows.
var (
	projectionNames = "fields _fields include select $select"
	expansionNames  = "expand _expand _embed embed include $expand"
)

// tally is how a convention has fared in this application.
type tally struct{ worked, failed int }

func (x *explorer) dialect(name string) *tally {
	if x.dialects[name] == nil {
		x.dialects[name] = &tally{}
	}
	return x.dialects[name]
}

// hopeless reports whether a convention has failed often enough, and never worked, to try it no more.
func (t *tally) hopeless() bool { return t.worked == 0 && t.failed >= 3 }

// note counts an attempt, if it was sent, and returns whether it worked.
func (t *tally) note(a reply, worked bool) bool {
	if worked {
		t.worked++
	} else if a.exchange != nil {
		t.failed++
	}
	return worked
}

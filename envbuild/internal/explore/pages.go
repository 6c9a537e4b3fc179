package explore

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// paging holds the pointers to the arguments that page a list, as far as they are known.
type paging struct {
	limit, page, offset, cursor string
	pagingTried                 bool
}

// place returns the pointer to a list's argument with a name.
func (r *route) place(name string) string {
	if r.Method == http.MethodGet {
		return "/query/" + jsontree.Token(name)
	}
	return "/body/" + jsontree.Token(name)
}

// places returns where a list might take some argument: those of its own arguments that have a fitting name and, unless
// it is described, the usual names that this application has not been seen to lack.
func (x *explorer) places(r *route, fitting func(string) bool, usual string) []string {
	own := seq.Map(seq.Keep(r.arguments(), func(a argument) bool { return fitting(a.name()) }),
		func(a argument) string { return a.pointer })
	if len(own) > 0 || r.Operation != nil {
		return own
	}
	names := strings.Fields(usual)
	if known := seq.Keep(names, func(name string) bool { return x.dialect(name).worked > 0 }); known != nil {
		names = known
	}
	return seq.Map(seq.Drop(names, func(name string) bool { return x.dialect(name).hopeless() }), r.place)
}

func keysIn(k *kind, a reply) []string { return seq.Map(a.objects, k.key) }

// findPaging tries the usual arguments on a list that has at least three rows.
func (x *explorer) findPaging(r *route, args *value, whole reply) {
	if r.pagingTried || len(whole.objects) < 3 {
		return
	}
	r.pagingTried = true
	keys, two := keysIn(r.kind, whole), jsontree.NewInt(2)
	works := func(on *value, holds func(reply) bool) func(string) bool {
		return func(pointer string) bool {
			a := x.peek(r, on.WithAt(pointer, two))
			if !x.dialect(argument{pointer: pointer}.name()).note(a, a.ok && holds(a)) {
				x.forget(a)
				return false
			}
			return true
		}
	}
	r.limit = seq.First(x.places(r, lexicon.LimitNames.Has,
		"limit per_page page_size perPage pageSize _limit size max_results $top page[size]"),
		works(args, func(a reply) bool { return len(a.objects) == 2 }))
	pages := x.places(r, lexicon.PageNames.Has, "page _page pageNumber page[number]")
	if r.limit == "" && len(pages) > 0 { // some lists take a size only along with a page
		r.limit = seq.First(x.places(r, lexicon.LimitNames.Has, ""),
			works(args.WithAt(pages[0], jsontree.NewInt(1)), func(a reply) bool { return len(a.objects) == 2 }))
	}
	if r.limit != "" {
		args = args.WithAt(r.limit, two)
	}
	moved := func(a reply) bool { return len(a.objects) > 0 && r.kind.key(a.objects[0]) != keys[0] }
	r.page = seq.First(pages, works(args, moved))
	r.offset = seq.First(x.places(r, lexicon.OffsetNames.Has, "offset skip start _start $skip page[offset]"),
		works(args, moved))
}

var nextRelation = regexp.MustCompile(`<([^>]*)>[^,<]*rel="?next`)

// following returns the arguments for the page after one that an answer itself points to, or nil.
func (x *explorer) following(r *route, args *value, a reply) *value {
	link, token := cmp.Or(at(nextRelation.FindStringSubmatch(a.header("Link")), 1), a.header("Next-Page")), ""
	r.payload(a.body).Walk(func(pointer string, v *value) {
		said := words.Split(pointer)
		if v.Kind() != jsontree.String || strings.ContainsAny(pointer, "0123456789") ||
			!slices.Contains(said, "next") && (!slices.Contains(said, "end") || !slices.Contains(said, "cursor")) {
			return
		} else if strings.Contains(v.Text(), "?") {
			link = v.Text()
		} else if lexicon.Cursor.In(strings.ReplaceAll(pointer, "next", "")) {
			token = v.Text()
		}
	})
	// Only a link's query is used, on the same route, so it cannot lead elsewhere.
	if parsed, err := url.Parse(link); err == nil && parsed.RawQuery != "" {
		for name, values := range parsed.Query() {
			args = args.WithAt("/query/"+jsontree.Token(name), jsontree.NewString(values[0]))
		}
		return args
	}
	if r.cursor = cmp.Or(r.cursor, at(x.places(r, lexicon.Cursor.In, "cursor"), 0)); token != "" && r.cursor != "" {
		return args.WithAt(r.cursor, jsontree.NewString(token))
	}
	return nil
}

// readPages reads the pages after a list's first, until one shows nothing new.
func (x *explorer) readPages(r *route, args *value, named []*row, a reply) {
	const smallestDefault = 10
	size, seen := len(a.objects), keysIn(r.kind, a)
	if asked, given := args.At(r.limit).Int(); r.limit != "" && given && int(asked) == size {
		size = -size
	} else if size >= smallestDefault {
		x.findPaging(r, args, a)
	}
	for n := 2; len(a.objects) > 0; n++ {
		next := x.following(r, args, a)
		switch full := size < 0 && len(a.objects) == -size || size >= smallestDefault && len(a.objects) == size; {
		case next != nil:
		case full && r.page != "":
			next = args.WithAt(r.page, jsontree.NewInt(n))
		case full && r.offset != "":
			next = args.WithAt(r.offset, jsontree.NewInt(len(seen)))
		default:
			return
		}
		if n > limits.ExploredPages {
			x.Sampled = append(x.Sampled, r.String())
			return
		}
		a = x.read(r, next, named)
		if more := seq.Unique(slices.Concat(seen, keysIn(r.kind, a))); len(more) > len(seen) {
			seen = more
		} else {
			return
		}
	}
}

// tryPaging walks a list in small pages, and past its end.
func (x *explorer) tryPaging(r *route) {
	x.findPaging(r, r.richest, r.richestAnswer)
	if r.limit == "" {
		return
	}
	n := len(r.richestAnswer.objects)
	size := jsontree.NewInt(max(n/3, 2) + seq.OneIf(n > 4))
	small := r.richest.WithAt(r.limit, size)
	x.readPages(r, small, r.richestNamed, x.read(r, small, r.richestNamed))
	all := []option{{jsontree.M(r.limit, jsontree.NewInt(1))}, {jsontree.M(r.limit, size)},
		{jsontree.M(r.limit, jsontree.NewInt(n+7))}}
	for _, pointer := range seq.Drop([]string{r.page, r.offset}, func(pointer string) bool { return pointer == "" }) {
		for _, from := range []int{1, 2, 3, n + 9} {
			all = append(all,
				option{jsontree.M(r.limit, jsontree.NewInt(2+from%2)), jsontree.M(pointer, jsontree.NewInt(from))})
		}
	}
	for _, o := range all {
		if x.peek(r, o.on(r.richest)).ok {
			r.options = append(r.options, o)
		}
	}
	if end := strings.Replace(r.offset, "start", "end", 1); end != r.offset {
		between := func(from, to int) option {
			return option{jsontree.M(r.offset, jsontree.NewInt(from)), jsontree.M(end, jsontree.NewInt(to))}
		}
		x.try(r, func(_ *route, a reply) bool { return len(a.objects) == 2 }, 1,
			[]option{between(1, 3), between(2, 4), between(0, 2)})
	}
	for _, bad := range []*value{jsontree.NewString("many"), jsontree.NewInt(100000)} {
		x.ifRefused(r, option{jsontree.M(r.limit, bad)})
	}
}

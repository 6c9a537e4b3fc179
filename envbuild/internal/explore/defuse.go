package explore

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var (
	// soleFlags hold for one row, so setting one takes it from another.
	soleFlags = words.NewSet("default is_default primary is_primary is_current is_main")
	// deliveryWords name an address that the application may write to.
	deliveryWords = words.NewSet("hook webhook callback notify notification to cc bcc recipient")
	address       = regexp.MustCompile(`^(https?://\S+|[^\s@]+@[^\s@]+\.\w+)$`)
)

// defused returns a write's arguments without the values by which it could reach past its own row. It is idempotent.
func (x *explorer) defused(r *route, args *value) *value {
	if args == nil || r.wrapper == "" {
		return args
	}
	if body := args.Get("body"); body != nil {
		args = args.With("body", harmless("", body))
	}
	// A create may be an upsert, and an update may take its target from the body.
	for _, name := range r.kind.keyNames(args.At(r.wrapper)) {
		pointer := r.wrapper + "/" + jsontree.Token(name)
		if seq.Some(r.address(), func(s *slot) bool { return s.pointer == pointer }) || x.anyRow {
			continue
		}
		holder := x.mayHold(r.kind, name, args.At(pointer))
		if holder == nil {
			continue
		}
		// A name is free under another parent.
		above, _ := x.fill(args, seq.Drop(r.address(), func(s *slot) bool { return s.kind == r.kind }),
			[]*row{holder}, nil)
		if name == r.kind.idName(holder.value) || above == nil || jsontree.Equal(above, args) {
			args = args.WithAt(pointer, shaped(x.absentLike(holder).value.Get(name), args.At(pointer)))
		}
	}
	return args
}

func harmless(name string, v *value) *value {
	switch {
	case v.IsTrue() && soleFlags.Has(name):
		return jsontree.NewBool(false)
	case v.Kind() == jsontree.String && deliveryWords.In(name) && address.MatchString(v.Text()) &&
		!strings.Contains(v.Text(), "://example.invalid/"):
		if strings.Contains(v.Text(), "://") {
			return jsontree.NewString("https://example.invalid/" + squashed(v.Text()))
		}
		local, _, _ := strings.Cut(v.Text(), "@")
		return jsontree.NewString(local + "@example.com")
	}
	return jsontree.MapItems(v, func(i int, item *value) *value {
		if v.Kind() == jsontree.Object {
			return harmless(v.Names()[i], item)
		}
		return harmless(name, item)
	})
}

// mayHold returns an existing row to model a free key on, if a value may be the key of one. Rows that were never read
// have ids too, so every number up to the highest counts.
func (x *explorer) mayHold(k *kind, name string, v *value) *row {
	rows := seq.Keep(k.rows, func(r *row) bool { return r.value.Get(name).IsScalar() })
	if n, isInteger := interp.Integer(v); isInteger && name == k.idName(at(k.objects(), 0)) {
		number := func(r *row) int64 { n, _ := interp.Integer(r.value.Get(name)); return n }
		if highest := seq.Most(rows, number); highest != nil && n > 0 && n <= number(highest) {
			return highest
		}
	}
	// What two rows share is no key, and a number may count within a parent.
	holders := seq.Keep(rows, func(r *row) bool { return r.value.Get(name).Text() == v.Text() })
	if len(holders) == 1 && v.Kind() == jsontree.String &&
		(name == k.idName(holders[0].value) || slices.Contains(naturalKeys, name)) {
		return holders[0]
	}
	return nil
}

var madeUp = regexp.MustCompile(`(?i)(` + strings.Join(adjectives, "|") + `) ?(` + strings.Join(nouns, "|") + `) ?\d`)

// echoes reports whether an object holds a text that the explorer made up for a create.
func echoes(object, sent *value) bool {
	return seq.Some(sent.Names(), func(name string) bool {
		return madeUp.MatchString(sent.Get(name).Text()) && jsontree.Equal(object.Get(name), sent.Get(name))
	})
}

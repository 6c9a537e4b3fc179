package writes

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// acceptArguments accepts any value for what a rule reads. An argument that no rule reads is accepted with any value if
// it is free text, such as a password, and otherwise only as recorded, since another value might have an effect.
func (l *learner) acceptArguments(b *branch) {
	used := seq.Unique(seq.Drop(b.used, func(pointer string) bool {
		return pointer == "" || data.Within(pointer, data.Item)
	}))
	for _, pointer := range seq.SortedBy(seq.Unique(slices.Concat(used, schema.Pointers(b.Calls))),
		func(pointer string) int { return len(pointer) }) {
		sent := schema.Sent(b.Calls, pointer)
		distinct := data.Distinct(sent)
		byMembers := seq.Some(used, func(below string) bool {
			return below != pointer && data.Within(below, pointer)
		}) &&
			seq.Every(sent, func(v *data.Value) bool { return v.IsNil() || v.Kind() == jsontree.Object }) &&
			!b.Stores(pointer)
		freeText := !data.InPath(pointer) && !lexicon.Status.In(data.LastName(pointer)) &&
			(len(distinct) > 2 || seq.Every(sent, data.Distinctive) && len(distinct) == len(sent))
		switch {
		case b.Takes(pointer) || byMembers:
		case seq.Some(used, func(read string) bool {
			return read == pointer || read != "/body" && data.Within(pointer, read)
		}) || seq.Some(sent, data.IsSecret) || freeText || b.restates(pointer):
			b.Accepts[pointer] = &model.Accept{Kinds: kindsOf(slices.Concat(sent, b.mixedValues(pointer)))}
		case len(distinct) > 1 && l.shownAsSent(b, pointer):
			id := search.Assume(l.run,
				model.Decision{Kind: "meaning", Tool: b.Endpoint.Tool.Name, Subject: interp.ArgumentName(pointer)},
				"option", model.Option{Says: "no more than the recorded calls show"})
			unseen := model.Not{Cond: model.Compare{Op: model.In, Left: model.Arg(pointer),
				Right: model.Const{Value: jsontree.NewArray(distinct...)}}}
			b.Accepts[pointer] = &model.Accept{Kinds: kindsOf(sent)}
			b.Caveats = append(b.Caveats,
				&model.Caveat{Decision: id, When: model.And{model.Present{Of: model.Arg(pointer)}, unseen}})
		default:
			b.Accepts[pointer] = &model.Accept{Only: distinct}
		}
	}
}

// mixedValues returns what rows hold where an argument is stored, if that is of several JSON types.
// A form sends any of them back.
func (b *branch) mixedValues(pointer string) []*data.Value {
	for _, s := range b.Setters {
		if s.Pointer == pointer && s.Column != nil && s.Column.Target == nil {
			held := seq.Drop(s.Column.Distinct(), data.Empty)
			if len(seq.Unique(seq.Map(held, (*data.Value).Kind))) > 1 {
				return held
			}
		}
	}
	return nil
}

// shownAsSent reports whether the subject always came to hold an argument's value, though by another rule.
func (l *learner) shownAsSent(b *branch, pointer string) bool {
	return b.Subject != nil && !data.InPath(pointer) && seq.Some(b.Subject.Data(), func(col *schema.Column) bool {
		return col.Affinity(data.LastName(pointer)) >= lexicon.Related && l.cameBack(b, col, pointer)
	})
}

// kindsOf returns the JSON types of some values, taking numbers and their texts for one.
func kindsOf(sent []*data.Value) []string {
	sent = seq.Drop(sent, (*data.Value).IsNil)
	kinds := seq.Map(sent, (*data.Value).Kind)
	if slices.Contains(kinds, jsontree.Number) || len(sent) > 0 && seq.Every(sent, data.IsInteger) {
		kinds = append(kinds, jsontree.Number, jsontree.String)
	}
	return seq.Unique(seq.Map(kinds, jsontree.Kind.String))
}

// restates reports whether an argument only repeats what is known: a member of an entity that was read and is sent back
// whole, or a mask that lists the members of the body.
func (b *branch) restates(pointer string) bool {
	if b.View != "update" || b.Subject == nil || data.InPath(pointer) {
		return false
	}
	subject := b.Endpoint.Subject()
	named := seq.Keep(b.Subject.Columns, func(col *schema.Column) bool {
		return col.Affinity(data.LastName(pointer)) == 1
	})
	return seq.Every(b.Calls, func(c *schema.Call) bool {
		sent := c.Args.At(pointer)
		isMember := func(name *data.Value) bool {
			return seq.Some(c.Leaves, func(a data.Leaf) bool {
				return a.Pointer != pointer && words.Fold(data.LastName(a.Pointer)) == words.Fold(name.Text())
			})
		}
		return sent == nil || sent.Kind() == jsontree.String && seq.Every(interp.List(sent), isMember) ||
			seq.Some(named, func(col *schema.Column) bool {
				return jsontree.Equal(col.At(c.Found(subject), c.Before()), sent)
			})
	})
}

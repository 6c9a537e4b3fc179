package schema

import (
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// mergeAliases makes one column of those that always agree.
func (t *Table) mergeAliases() {
	for i := 0; i < len(t.Columns); i++ {
		for j := i + 1; j < len(t.Columns); j++ {
			a, b := t.Columns[i], t.Columns[j]
			if !a.sameAs(b) {
				continue
			}
			if b == t.Key || a != t.Key &&
				(a.Ref != nil && b.Ref == nil || a.Variant && !b.Variant || a.ReplyOnly && !b.ReplyOnly) {
				a, b = b, a
				t.Columns[i], t.Columns[j] = a, b
			}
			a.absorb(b)
			j--
		}
	}
}

// sameAs reports whether two columns always agree, on values that could not all agree by chance.
func (col *Column) sameAs(other *Column) bool {
	linked := col.Ref != nil || other.Ref != nil
	if col.Member == other.Member || col.Member == nil || other.Member == nil || col.Fixed || other.Fixed ||
		col.Ref != nil && other.Ref != nil && col.Target != other.Target ||
		linked && (col == col.Table.Key || other == col.Table.Key) {
		return false
	}
	var agreed []*data.Value
	for _, e := range col.Table.Entities {
		others := other.Series[e]
		for _, o := range col.Series[e] {
			switch i := From(others, o.Epoch); {
			case i == len(others) || others[i].Epoch != o.Epoch, linked && data.Blank(o.Value) &&
				data.Blank(others[i].Value):
			case !jsontree.Equal(o.Value, others[i].Value) && (!linked || !data.SameItems(o.Value, others[i].Value)),
				o.Value.Kind() == jsontree.Bool:
				return false
			case !data.Blank(o.Value):
				agreed = append(agreed, o.Value)
			}
		}
	}
	agreed = data.Distinct(agreed)
	if words.Fold(col.Label()) != words.Fold(other.Label()) && seq.Some(agreed, data.IsTime) {
		return false
	}
	striking, akin := seq.Count(agreed, data.Distinctive), words.Affinity(col.Label(), other.Label()) > lexicon.Alike
	return striking >= 3 || striking >= 2 && (linked || akin) ||
		linked &&
			(akin && len(agreed) > 0 || len(agreed) > 2 && (lexicon.IDLike(col.Name) || lexicon.IDLike(other.Name)))
}

func (col *Column) absorb(other *Column) {
	none, _ := data.Commonest(seq.Keep(col.Values(), data.Blank))
	for _, e := range col.Table.Entities {
		for _, o := range other.Series[e] {
			if other.Ref != nil && data.Blank(o.Value) && none != nil {
				o.Value = none
			}
			col.note(e, o)
		}
	}
	if other.Ref != nil {
		col.refer(other.Target, other.Ref.Many)
	}
	col.Aliases = append(append(col.Aliases, other.Member.Name), other.Aliases...)
	col.ReplyOnly = col.ReplyOnly && other.ReplyOnly
	for _, root := range col.Table.Levels {
		root.Walk(func(m *Member) {
			for g, shown := range m.Columns {
				if shown == other {
					m.Columns[g] = col
				}
			}
		})
	}
	col.Table.removeColumn(other)
}

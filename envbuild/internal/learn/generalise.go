package learn

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// general reports whether the branch is its kind's all-purpose create or update, rather than one action on it.
func (b *branch) general() bool {
	ep := b.endpoint
	path := strings.TrimSuffix(ep.tool.PathTemplate, "/")
	addressed := ep.tool.Operation == nil && (strings.HasSuffix(path, "}") || strings.Contains(lastToken(path), "}."))
	return b.op.View == "create" || b.op.View != "delete" && (addressed || generalVerbs.In(ep.verb) || ep.tool.Method == http.MethodPatch)
}

// generalise lets a create or update take the members that others of its kind are seen to store.
func (b *branch) generalise(all []*branch) {
	own := best(b.setters, 0, func(s *setter) float64 {
		return weight(!inPath(s.pointer) && !s.edits, s.column.affinity(lastName(s.pointer))-weight(strings.Contains(s.column.Name, "."), 0.1))
	})
	if b.main == nil || own == nil || !b.general() {
		return
	}
	prefix := b.prefixOf(own)
	b.storeByName(prefix)
	for _, other := range keep(all, func(other *branch) bool { return other != b && other.kind == b.kind && other.general() }) {
		for _, s := range other.setters {
			pointer := prefix + strings.TrimPrefix(s.pointer, other.prefixOf(s))
			if s.edits || inPath(s.pointer) || s.column == b.kind.key || b.op.Accepts[pointer] != nil || valuesAt(b.calls, pointer) != nil ||
				s.column.affinity(lastName(s.pointer)) < 0.4 {
				continue
			}
			b.store(&setter{column: s.column, pointer: pointer, convert: s.convert}, valuesAt(other.calls, s.pointer))
		}
	}
	if b.main.Action == model.Update {
		b.followInvariants(all)
	}
}

// store makes the branch's main effect store an argument, of the types of the samples, when it is sent.
func (b *branch) store(s *setter, samples []*value) {
	var otherwise expr = model.Old(s.column.Name)
	if b.replaces && s.column.reset() != nil {
		otherwise = s.column.reset()
	}
	i := slices.IndexFunc(b.main.Set, func(f model.Field) bool { return f.Name == s.column.Name })
	if i < 0 {
		i, b.main.Set = 0, slices.Insert(b.main.Set, 0, model.Field{Name: s.column.Name})
	} else {
		otherwise = b.main.Set[i].Value
	}
	b.main.Set[i].Value = model.If{Cond: model.Present{Of: model.Arg(s.pointer)}, Then: s.column.finish(s.convert(model.Arg(s.pointer))),
		Else: otherwise}
	b.setters, b.op.Accepts[s.pointer] = append(b.setters, s), &model.Accept{Kinds: kindsOf(samples)}
}

// storeByName stores a member under the column of its name where no read could have shown otherwise: one that was sent
// and never read back, or any member of a settings document.
func (b *branch) storeByName(prefix string) {
	for _, col := range keep(b.kind.stored(), func(col *column) bool {
		return col.member != nil && !col.variant && col != b.kind.key && !col.noisy && col.target == nil
	}) {
		pointer := prefix + "/" + jsontree.Token(col.member.token)
		sent := valuesAt(b.calls, pointer)
		unchecked := len(sent) > 0 && every(b.calls, func(c *call) bool {
			return c.args.At(pointer) == nil || !some(c.touches(), func(e *entity) bool { return e.kind == b.kind && col.confirmed(e, c) })
		})
		setting := len(sent) == 0 && b.kind.table.Tool != "" && col.member.parent.up().up() == nil && !col.isTime()
		if (unchecked || setting) && !col.member.grouped && b.op.Accepts[pointer] == nil &&
			!some(b.setters, func(s *setter) bool { return s.column == col || s.pointer == pointer }) {
			b.store(&setter{column: col, pointer: pointer, convert: asIs}, append(sent, col.values()...))
		}
	}
}

// prefixOf returns the part of an argument's pointer that is the body's wrapping rather than the member's name.
func (b *branch) prefixOf(s *setter) string {
	prefix := s.pointer[:lastSlash(s.pointer)]
	if m := s.column.member; m != nil && m.parent.token != "" && lastName(prefix) == m.parent.token {
		return prefix[:lastSlash(prefix)]
	}
	return prefix
}

func kindsOf(sent []*value) []string {
	kinds := unique(each(keep(sent, func(v *value) bool { return !v.IsNil() }), (*value).Kind))
	if slices.Contains(kinds, jsontree.Number) ||
		len(kinds) == 1 && kinds[0] == jsontree.String && every(sent, func(v *value) bool { _, ok := interp.Integer(v); return ok }) {
		kinds = unique(append(kinds, jsontree.Number, jsontree.String))
	}
	if kinds == nil {
		return nil
	}
	return each(kinds, jsontree.Kind.String)
}

// restates reports whether an argument only repeats what is known: a member of an entity that was read and is sent back
// whole, or a mask that lists the members of the body.
func (b *branch) restates(pointer string) bool {
	return b.op.View == "update" && b.kind != nil && !inPath(pointer) && every(b.calls, func(c *call) bool {
		sent, e := c.args.At(pointer), c.found(b.endpoint.subject())
		isMember := func(name *value) bool {
			return some(c.leaves, func(a leaf) bool {
				return a.pointer != pointer && words.Fold(lastName(a.pointer)) == words.Fold(name.Text())
			})
		}
		return sent == nil || sent.Kind() == jsontree.String && every(interp.List(sent), isMember) || some(b.kind.columns, func(col *column) bool {
			return col.affinity(lastName(pointer)) == 1 && jsontree.Equal(col.at(e, c.before()), sent)
		})
	})
}

// acceptArguments accepts any value for what a rule reads. An argument that no rule reads is accepted with any value if it
// is free text, such as a password, and otherwise only as recorded, since another value might have an effect.
func (b *branch) acceptArguments() {
	pointers := unique(append(keep(b.used, func(p string) bool { return p != "" && !within(p, "/item") }), pointersOf(b.calls)...))
	slices.SortStableFunc(pointers, func(a, b string) int { return len(a) - len(b) })
	for _, pointer := range pointers {
		sent := valuesAt(b.calls, pointer)
		byMembers := some(b.used, func(below string) bool { return below != pointer && within(below, pointer) }) &&
			every(sent, func(v *value) bool { return v.IsNil() || v.Kind() == jsontree.Object }) && !b.stores(pointer)
		switch read := slices.Contains(b.used, pointer); {
		case accepts(b.op, pointer) || byMembers:
		case read || some(sent, isSecret) || b.restates(pointer) ||
			!inPath(pointer) && !statusWords.In(lastName(pointer)) &&
				(len(distinct(sent)) > 2 || every(sent, distinctive) && len(distinct(sent)) == len(sent)):

			b.op.Accepts[pointer] = &model.Accept{Kinds: kindsOf(sent)}
		default:
			b.op.Accepts[pointer] = &model.Accept{Only: distinct(sent)}
		}
	}
}

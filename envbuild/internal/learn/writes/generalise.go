package writes

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var (
	lendSetter = search.NewAbility("lend/member",
		"a create or update takes the members that others of its table are seen to store")
	storeByName = search.NewAbility("write/by-name",
		"a member that no read shows again is stored in the column of its name")
	stampStatus = search.NewAbility("write/status-time", "a time stays set exactly while a status has certain values")
)

// general reports whether the branch is its table's all-purpose create or update, rather than one action on it.
func (b *branch) general() bool {
	ep := b.Endpoint
	path := strings.TrimSuffix(ep.Tool.PathTemplate, "/")
	addressed := ep.Tool.Operation == nil &&
		(strings.HasSuffix(path, "}") || strings.Contains(data.LastToken(path), "}."))
	return b.View == "create" ||
		b.View != "delete" && (addressed || lexicon.GeneralVerbs.In(ep.Verb) || ep.Tool.Method == http.MethodPatch)
}

// generalise lets a create or update take members that its own calls never showed it to store.
func (l *learner) generalise(b *branch) {
	named := func(s *rules.Setter) float64 { return s.Column.Affinity(data.LastName(s.Pointer)) }
	replacing := func(s *rules.Setter) bool { return !data.InPath(s.Pointer) && !s.Edits }
	own := search.RankBy(seq.Keep(b.Setters, replacing), func(s *rules.Setter) weight.Bits {
		return weight.Step.If(strings.Contains(s.Column.Name, ".")) - weight.Row.Times(named(s))
	}).Best().Rule
	if own == nil || !b.general() {
		return
	}
	l.storeByName(b, prefixOf(own))
	for _, other := range seq.Keep(l.branches,
		func(other *branch) bool { return other != b && other.Subject == b.Subject && other.general() }) {
		for _, s := range seq.Keep(other.Setters, replacing) {
			pointer := prefixOf(own) + strings.TrimPrefix(s.Pointer, prefixOf(s))
			if s.Column != b.Subject.Key && b.Accepts[pointer] == nil && schema.Sent(b.Calls, pointer) == nil &&
				named(s) >= lexicon.Similar {
				l.store(b, lendSetter, &rules.Setter{Column: s.Column, Pointer: pointer, Convert: s.Convert},
					schema.Sent(other.Calls, s.Pointer))
			}
		}
	}
	if b.Main.Action == model.Update && stampStatus.On() {
		l.followStatus(b)
	}
}

// prefixOf returns the part of an argument's pointer that is the body's wrapping rather than the member's name.
func prefixOf(s *rules.Setter) string {
	prefix := data.Above(s.Pointer)
	if m := s.Column.Member; m != nil && m.Nested() && data.LastName(prefix) == m.Parent.Token {
		return data.Above(prefix)
	}
	return prefix
}

// store makes the branch's main effect store an argument, of the types of the samples, when it is sent.
func (l *learner) store(b *branch, by search.Ability, s *rules.Setter, samples []*data.Value) {
	if !by.On() {
		return
	}
	col, arg := s.Column, model.Arg(s.Pointer)
	i := slices.IndexFunc(b.Main.Set, func(f model.Field) bool { return f.Name == col.Name })
	if i < 0 {
		i, b.Main.Set = 0, slices.Insert(b.Main.Set, 0, model.Field{Name: col.Name, Value: model.Old(col.Name)})
	}
	without := b.Main.Set[i].Value
	id := search.Assume(l.run, b.decision(col), by, model.Option{Rule: s.Convert(arg)},
		model.Option{Proposer: "nothing", Ignores: s.Pointer})
	b.Main.Set[i].Value = model.If{Cond: model.Present{Of: arg}, Then: tidied(col, s.Convert(arg)), Else: without}
	b.Caveats = append(b.Caveats, &model.Caveat{Decision: id, When: model.Present{Of: arg}})
	b.Setters, b.Accepts[s.Pointer] = append(b.Setters, s), &model.Accept{Kinds: kindsOf(samples)}
}

// storeByName stores a member under the column of its name where no read could have shown otherwise: one that was sent
// and never read back, or any member of a settings document.
func (l *learner) storeByName(b *branch, prefix string) {
	t := b.Subject
	for _, col := range l.Stored(t) {
		m := col.Member
		if m == nil || m.Grouped || col.Variant || col == t.Key || col.Noisy || col.Target != nil {
			continue
		}
		pointer := prefix + "/" + jsontree.Token(m.Token)
		sent := schema.Sent(b.Calls, pointer)
		unchecked := len(sent) > 0 && !seq.Some(b.Calls, func(c *schema.Call) bool {
			return c.Args.At(pointer) != nil &&
				seq.Some(c.Touches(), func(e *schema.Entity) bool { return l.Confirmed(col, e, c) })
		})
		setting := len(sent) == 0 && t.Tool != "" && (!m.Nested() || !m.Parent.Nested()) && !col.IsTime()
		if (unchecked || setting) && b.Accepts[pointer] == nil &&
			!seq.Some(b.Setters, func(s *rules.Setter) bool { return s.Column == col || s.Pointer == pointer }) {
			l.store(b, storeByName, &rules.Setter{Column: col, Pointer: pointer, Convert: rules.AsIs},
				append(sent, col.Distinct()...))
		}
	}
}

// followStatus keeps a time set exactly while a status has certain values, where all entities show it so and the
// branch can change that status.
func (l *learner) followStatus(b *branch) {
	for _, stamp := range seq.Keep(l.Stored(b.Subject),
		func(col *schema.Column) bool { return col.IsTime() && reset(col) != nil }) {
		// An action of its own for setting the time suggests that a plain update does not.
		elsewhere := !b.Assigns(stamp) &&
			seq.Some(l.branches, func(other *branch) bool { return !other.general() && other.Assigns(stamp) })
		if elsewhere || seq.Some(b.Setters, func(s *rules.Setter) bool { return s.Column == stamp }) {
			continue
		}
		for _, s := range seq.Keep(b.Setters, func(s *rules.Setter) bool { return len(s.Column.Options()) > 1 }) {
			if choice, holds := l.byStatus(stamp, s.Column); holds {
				same := model.Same{Left: model.Old(s.Column.Name), Right: s.Column.Expr()}
				rule := model.If{Cond: same, Then: model.Old(stamp.Name), Else: choice}
				id := search.Assume(l.run, b.decision(stamp), stampStatus, model.Option{Rule: rule},
					model.Option{Proposer: "kept", Rule: model.Old(stamp.Name)})
				b.Main.Set = append(seq.Drop(b.Main.Set, func(f model.Field) bool { return f.Name == stamp.Name }),
					model.Field{Name: stamp.Name, Value: search.Resting(id, rule)})
			}
		}
	}
}

func (l *learner) byStatus(stamp, status *schema.Column) (choice model.Switch, holds bool) {
	const convincing = 6
	_, format, _ := interp.ReadTime(seq.First(stamp.Distinct(), data.IsTime))
	choice = model.Switch{On: status.Expr(), Cases: map[string]model.Expr{}, Default: model.Old(stamp.Name)}
	stamped, seen := map[string]bool{}, 0
	for _, e := range stamp.Table.Entities {
		for _, o := range stamp.Series[e] {
			v, _ := l.ValueIn(status, e, o.Epoch)
			state := model.CaseOf(v)
			if was, known := stamped[state]; known && was != data.IsTime(o.Value) {
				return choice, false
			}
			if stamped[state], choice.Cases[state], seen = data.IsTime(o.Value), (model.Const{Value: o.Value}),
				seen+1; stamped[state] {
				choice.Cases[state] = model.Now{Format: format}
			}
		}
	}
	named := stamp.Affinity(status.Label()) > lexicon.Related ||
		seq.Some(status.Options(), func(v *data.Value) bool {
			return v.Kind() == jsontree.String && stamp.Affinity(v.Text()) > lexicon.Related
		})
	return choice, len(stamped) > 1 && (named || lexicon.Status.In(status.Label()) && seen >= convincing)
}

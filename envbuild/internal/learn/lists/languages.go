package lists

import (
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	contest.Add(proposer{Name: "language",
		Doc:     "an expression or an object of conditions, on the row or on a related one",
		Propose: languages})
}

func languages(q question) (all []candidate) {
	const says = "a filter on the fields, such as the recorded ones"
	t, name, dialects := q.Table, data.LastName(q.pointer), dialectsOf(q.sent)
	if !seq.Some(q.sent, func(v *data.Value) bool { return isObjects(v) || strings.ContainsAny(v.Text(), "=<>~: {") }) {
		return nil
	}
	on := func(t *schema.Table, tested model.Expr) (model.Matches, bool) {
		m := model.Matches{Table: t.Name, Arg: q.pointer, Dialects: dialects, Field: tested}
		// A front end may send one filter again and again that names a member which no row has.
		read := seq.Keep(q.sent, func(v *data.Value) bool {
			_, err := q.Catalog.Condition(m, v)
			return err == nil
		})
		return m, 2*len(read) > len(q.sent) || len(data.Distinct(read)) > 1
	}
	if m, parses := on(t, nil); parses {
		all = append(all, q.offer(m, nil, says, weight.Slight-weight.Faint.Times(t.Affinity(name))))
	}
	if m, parses := on(t, q.Catalog.Table(t.Name).Field(name)); parses && m.Field != nil &&
		!seq.Every(q.sent, (*data.Value).IsScalar) {
		all = append(all, q.offer(m, nil, says, weight.Slight-2*weight.Nuance))
	}
	for _, r := range seq.Keep(q.Routes(t), func(r schema.Route) bool {
		return r.To().Affinity(name) > lexicon.Alike
	}) {
		if m, parses := on(r.To(), nil); parses {
			cond := model.Or{model.Empty{Of: model.Arg(q.pointer)}, model.Exists(model.Where{Of: r.Rows(), Cond: m})}
			all = append(all,
				q.offer(cond, nil, "a filter on the related "+r.To().Name, weight.Faint+weight.Nuance.Each(len(r))))
		}
	}
	return all
}

func isObjects(v *data.Value) bool {
	return v.Kind() == jsontree.Object || v.Index(0).Kind() == jsontree.Object
}

func dialectsOf(sent []*data.Value) []model.Dialect {
	return seq.Unique(seq.Map(seq.FlatMap(sent, interp.Items), func(v *data.Value) model.Dialect {
		if isObjects(v) || strings.HasPrefix(v.Text(), "{") {
			return model.FilterObject
		}
		return model.FilterText
	}))
}

// Language returns the filter's condition if its argument names fields itself.
func (f *Filter) Language() (model.Matches, bool) {
	m, is := f.Cond.(model.Matches)
	return m, is && m.Field == nil
}

package judge

import (
	"slices"
	"strconv"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Step is one call of a replay, as a watcher sees it.
type Step struct {
	Record *capture.Record
	Call   *manifest.Call // as the environment got it; nil if no tool takes it
	Before *interp.World
	After  *interp.World
	Reply  replica.Reply
	Miss   *Miss // nil if the answer is faithful

	matcher   *matcher
	want, got *jsontree.Value
}

// Edits returns what would make the reply's body and headers the application's, with the environment's own ids and
// times. It must be called before the replay goes on.
func (s Step) Edits() (body, headers []model.Edit) {
	j := s.matcher
	for _, h := range replica.DataHeaders(&s.Record.Response) {
		if !j.sameText(h.Value, headerOf(&s.Reply, h.Name), "") {
			headers = append(headers, model.Edit{At: h.Name, Is: jsontree.NewString(j.replace(h.Value))})
		}
	}
	return edits("", s.got, j.mend(s.want, s.got, "")), headers
}

// mend returns want, taking from got each part that stands for the same.
func (j *matcher) mend(want, got *jsontree.Value, field string) *jsontree.Value {
	switch {
	case j.differ(want, got, "", field) == nil:
		return got
	case want.Kind() != got.Kind() || want.IsScalar():
		return j.translateValue(want, field, "")
	case want.Kind() == jsontree.Object:
		mended := jsontree.NewObject()
		for _, m := range j.members(want, got, field) {
			mended = mended.With(m.gotName, j.mend(m.want, m.got, m.name))
		}
		return mended
	}
	byID := map[string]*jsontree.Value{}
	for _, item := range got.Items() {
		byID[idOf(item).Text()] = item
	}
	return jsontree.MapItems(want, func(i int, item *jsontree.Value) *jsontree.Value {
		if id := idOf(item); id != nil {
			return j.mend(item, byID[j.translateText(id.Text(), "id", field, true)], field)
		}
		return j.mend(item, got.Index(i), field)
	})
}

func idOf(object *jsontree.Value) *jsontree.Value {
	for name, v := range object.Members() {
		if isIDField(name) && v.IsScalar() {
			return v
		}
	}
	return nil
}

func edits(pointer string, from, to *jsontree.Value) (all []model.Edit) {
	switch {
	case jsontree.Identical(from, to):
	case from.Kind() == jsontree.Object && to.Kind() == jsontree.Object:
		for _, name := range seq.Unique(slices.Concat(from.Names(), to.Names())) {
			all = append(all, edits(pointer+"/"+jsontree.Token(name), from.Get(name), to.Get(name))...)
		}
	case from.Kind() == jsontree.Array && to.Kind() == jsontree.Array && from.Len() == to.Len():
		for i, item := range from.Items() {
			all = append(all, edits(pointer+"/"+strconv.Itoa(i), item, to.Index(i))...)
		}
	default:
		return []model.Edit{{At: pointer, Is: to}}
	}
	return all
}

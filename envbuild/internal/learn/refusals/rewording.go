package refusals

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// reword returns another guard's refusal with this guard's names in place of its own.
func (g *guard) reword(donor *guard, body *data.Value) *data.Value {
	if donor == g {
		return body
	}
	var swaps []string
	swap := func(theirs, mine string) {
		if theirs != mine && len(theirs) > 2 && mine != "" {
			for i, spelled := range spellings(theirs) {
				swaps = append(swaps, spelled, spellings(mine)[i])
			}
		}
	}
	mine, theirs := g.op.Endpoint.Tool.Operation, donor.op.Endpoint.Tool.Operation
	swap(rootField(theirs), rootField(mine))
	if g.cause != missingTarget {
		swap(data.LastName(donor.pointer), data.LastName(g.pointer))
	}
	swap(model.Spoken(donor.table.Name), model.Spoken(g.table.Name))
	return relocate(replaceText(body, strings.NewReplacer(swaps...)), theirs, mine)
}

func spellings(name string) []string {
	capital := func(text string) string {
		first, size := utf8.DecodeRuneInString(text)
		return string(unicode.ToUpper(first)) + text[size:]
	}
	spaced := cmp.Or(strings.Join(words.Split(name), " "), name)
	return []string{name, strings.ToLower(name), strings.ToUpper(name), capital(name), spaced, capital(spaced)}
}

func replaceText(v *data.Value, r *strings.Replacer) *data.Value {
	switch v.Kind() {
	case jsontree.String:
		return jsontree.NewString(r.Replace(v.Text()))
	case jsontree.Array:
		return jsontree.NewArray(seq.Map(v.Items(), func(item *data.Value) *data.Value {
			return replaceText(item, r)
		})...)
	case jsontree.Object:
		object := jsontree.NewObject()
		for name, member := range v.Members() {
			if namedByData(name, member) {
				name = r.Replace(name)
			}
			object = object.With(name, replaceText(member, r))
		}
		return object
	}
	return v
}

// rootField returns the first field that a GraphQL operation selects, or "".
func rootField(op *manifest.Operation) string {
	if op == nil || len(op.Roots) == 0 {
		return ""
	}
	return op.Roots[0]
}

// relocate moves a GraphQL error that points at one document's root field to another's.
func relocate(body *data.Value, from, to *manifest.Operation) *data.Value {
	location := func(op *manifest.Operation) *data.Value {
		if rootField(op) == "" || !strings.Contains(op.Document, "{") {
			return nil
		}
		open := strings.IndexByte(op.Document, '{')
		before := op.Document[:open+max(strings.Index(op.Document[open:], rootField(op)), 0)]
		return jsontree.NewArray(jsontree.NewObject(jsontree.M("line", jsontree.NewInt(strings.Count(before, "\n")+1)),
			jsontree.M("column", jsontree.NewInt(len(before)-strings.LastIndexByte(before, '\n')))))
	}
	problem := body.Get("errors").Index(0)
	if location(to) == nil || problem.Get("locations") == nil ||
		!jsontree.Equal(problem.Get("locations"), location(from)) {
		return body
	}
	return body.With("errors", jsontree.NewArray(problem.With("locations", location(to))))
}

package interp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// projection is the reason for refusing a GraphQL document that selects something unknown.
const projection = "projection"

// selectionRun answers a GraphQL document that was never recorded. Each root field is handed to a recorded operation
// that uses it, with the caller's arguments as that operation's variables and its response cut to
// the caller's selection.
type selectionRun struct {
	program *Program
	index   *selectionIndex
	call    *manifest.Call
	kind    ast.Operation
	roots   selection
	ledger  *ledger
	scales  *scales

	world  *World
	answer Answer // of the first root field, with the others' data and errors added
	data   *jsontree.Value
	errors []*jsontree.Value
	ended  bool // an error took all the data with it
}

// declined is an operation's own reason for not answering.
type declined model.Unknown

func (d declined) Error() string { return d.Message }

func (p *Program) runSelection(w *World, call *manifest.Call, s *scales) (Answer, *World) {
	r := &selectionRun{program: p, scales: s, index: p.index(), call: call, world: w, data: jsontree.NewObject(),
		ledger: &ledger{objections: map[string]error{}, reached: map[string]bool{}}}
	if err := r.run(); err != nil {
		own, _ := errors.AsType[declined](err)
		return Answer{Source: Refused, Reason: cmp.Or(own.Reason, projection), Message: err.Error()}, w
	}
	if !r.ended {
		r.answer.Body = r.answer.Body.With("data", r.data)
	}
	if len(r.errors) > 0 {
		r.answer.Body = r.answer.Body.With("errors", jsontree.NewArray(r.errors...))
	}
	r.answer.Body = p.relocate(r.answer.Body, call)
	return r.answer, r.world
}

// relocate makes the locations of GraphQL errors point into the text that the caller wrote, where Resolve restated it.
func (p *Program) relocate(body *jsontree.Value, call *manifest.Call) *jsontree.Value {
	if call.Written == "" || body.Get("errors").Len() == 0 {
		return body
	}
	problems := slices.Clone(body.Get("errors").Items())
	from, to := p.landmarks(call.Document), p.landmarks(call.Written)
	for i, problem := range problems {
		for name, position := range from {
			if at := problem.Get("locations").Index(0); to[name] != nil && at != nil &&
				jsontree.Equal(at, locate(at, position)) {
				problems[i] = problem.With("locations", jsontree.NewArray(locate(at, to[name])))
			}
		}
	}
	return body.With("errors", jsontree.NewArray(problems...))
}

// landmarks returns where a document declares each variable and selects each root field.
func (p *Program) landmarks(text string) map[string]*ast.Position {
	document, err := p.documents.parse(text)
	if err != nil {
		return nil
	}
	positions := map[string]*ast.Position{}
	for _, v := range document.Operations[0].VariableDefinitions {
		positions["$"+v.Variable] = v.Position
	}
	roots, _ := readRecorded(document)
	for _, f := range slices.Backward(roots) {
		positions[f.key] = f.position
	}
	return positions
}

func locate(location *jsontree.Value, at *ast.Position) *jsontree.Value {
	return location.With("line", jsontree.NewInt(at.Line)).With("column", jsontree.NewInt(at.Column))
}

func (r *selectionRun) run() error {
	document, err := r.program.documents.parse(r.call.Document)
	if err != nil {
		return err
	}
	r.kind = document.Operations[0].Operation
	requested, err := readRequested(document, r.call.Body)
	if err != nil {
		return err
	}
	if r.roots, err = r.withoutTypes(requested); err != nil {
		return err
	}
	for rest := r.roots; len(rest) > 0 && !r.ended; {
		taken := 1
		if r.kind == ast.Mutation {
			taken, err = r.mutate(rest)
		} else {
			err = r.read(rest[0])
		}
		if err != nil {
			return err
		}
		rest = rest[taken:]
	}
	return nil
}

// withoutTypes returns the root fields, those with one key as one. A fragment among them must be on the root type.
func (r *selectionRun) withoutTypes(requested selection) (roots selection, _ error) {
	for _, f := range requested {
		for _, name := range f.types {
			if !slices.Contains(words.Split(name), string(r.kind)) {
				return nil, fmt.Errorf("the recording does not show that %s is the type of a %s", name, r.kind)
			}
		}
		switch i := slices.IndexFunc(roots, func(other *selectedField) bool { return other.key == f.key }); {
		case i < 0:
			f.types, roots = nil, append(roots, f)
		case roots[i].same(f) && jsontree.Equal(roots[i].values, f.values):
			roots[i].below = append(roots[i].below, f.below...)
		default:
			return nil, fmt.Errorf("two different fields are both called %q; give one an alias", f.key)
		}
	}
	if len(roots) == 0 {
		return nil, errors.New("the document selects no field")
	}
	return roots, nil
}

// candidates returns the recorded documents that use a root field, the called tool's first.
func (r *selectionRun) candidates(f *selectedField) (documents []*recordedDocument) {
	for _, d := range r.index.documents {
		switch {
		case d.definition.Operation != r.kind || !slices.ContainsFunc(d.roots, f.same):
		case d.tool == r.call.Tool.Name:
			documents = slices.Insert(documents, 0, d)
		default:
			documents = append(documents, d)
		}
	}
	return documents
}

// read answers a root field of a query, from as many operations as it takes to give all that it selects.
func (r *selectionRun) read(root *selectedField) error {
	var failure, mismatch error
	wanted := selection{root}
	for _, document := range r.candidates(root) {
		own, err := r.assign(document, wanted)
		if err != nil {
			mismatch = cmp.Or(mismatch, err)
			continue
		}
		result, err := r.attempt(own, wanted)
		if failure = cmp.Or(failure, err); err != nil || result.world == nil {
			continue
		}
		if err := r.keep(result); err != nil || len(result.missing) == 0 {
			return err
		}
		wanted = result.missing
	}
	if failure == nil && mismatch != nil && r.ledger.reached[root.path] {
		return fmt.Errorf("%w with these arguments; in another operation, %w", r.ledger.unknown(wanted), mismatch)
	}
	return cmp.Or(failure, mismatch, r.ledger.unknown(wanted))
}

// mutate runs the recorded mutation whose root fields come next, and returns how many those are.
func (r *selectionRun) mutate(rest selection) (int, error) {
	var failure, mismatch error
	for _, document := range r.candidates(rest[0]) {
		roots := document.fields()
		if len(roots) == 0 || len(roots) > len(rest) ||
			!slices.EqualFunc(roots, rest[:len(roots)], (*selectedField).same) {
			mismatch = cmp.Or(mismatch,
				fmt.Errorf("the recording shows %q only together with other root fields", rest[0].path))
			continue
		}
		own, err := r.assign(document, rest[:len(roots)])
		if err != nil {
			mismatch = cmp.Or(mismatch, err)
			continue
		}
		result, err := r.attempt(own, rest[:len(roots)])
		if err == nil && len(result.missing) == 0 {
			return len(roots), r.keep(result)
		}
		if err == nil {
			err = r.ledger.unknown(result.missing)
		}
		failure = cmp.Or(failure, err)
	}
	return 0, cmp.Or(failure, mismatch, r.ledger.unknown(rest))
}

// fields returns the root fields that do something.
func (d *recordedDocument) fields() selection {
	return slices.DeleteFunc(slices.Clone(d.roots), func(f *selectedField) bool { return f.name == typenameField })
}

// attempted is what one recorded operation makes of some root fields.
type attempted struct {
	answer  Answer // its body has the caller's keys
	world   *World // nil if the operation was not worth running
	missing selection
}

// attempt runs a recorded document's operation in place of the wanted root fields. It keeps nothing.
func (r *selectionRun) attempt(own assignment, wanted selection) (result attempted, err error) {
	document, call := own.document, *r.call
	call.Body = own.variables()
	e := &Env{Schema: r.program.schema, World: r.world, Call: &call, Args: Arguments(&call), work: new(r.program.work)}
	i := slices.IndexFunc(document.operations, func(op *model.Operation) bool {
		return op.When == nil || e.Eval(op.When).IsTrue()
	})
	op := *document.operations[max(i, 0)]
	t, response := &tailor{r.index, own, &op, r.ledger}, *op.Response
	if response.Body == nil {
		return result, r.ledger.unknown(wanted)
	}
	if response.Body, result.missing, err = t.fit(response.Body, underData(document.roots), underData(wanted),
		nil); err != nil {
		return result, err
	}
	result.missing = result.missing.below("data")
	if result.missing.size() == wanted.size() || len(result.missing) > 0 && r.kind == ast.Mutation {
		return result, nil
	}
	op.Response, call.Body = &response, t.own.variables()
	result.answer, result.world = r.program.run(r.world, &call, []*model.Operation{&op}, r.scales)
	switch answer := &result.answer; {
	case answer.Source != FromState:
		return result, declined{answer.Reason, fmt.Sprintf("for %q, %s", wanted[0].path, answer.Message)}
	case answer.View == op.View && answer.Body.Get("data").Kind() == jsontree.Object:
	case answer.View == op.View || len(document.fields()) != 1:
		return result, fmt.Errorf("the recording does not show the answer to %q with these arguments", wanted[0].path)
	default:
		answer.Body, err = restate(answer.Body, document, wanted[0])
	}
	return result, err
}

// assign binds a document's variables to the arguments of the wanted root fields and, where they fit,
// of the caller's others.
func (r *selectionRun) assign(document *recordedDocument, wanted selection) (assignment, error) {
	own := assignment{document: document}
	open := slices.Clone(document.roots)
	for i, f := range slices.Concat(wanted, r.roots) {
		if i >= len(wanted) &&
			slices.ContainsFunc(wanted, func(other *selectedField) bool { return other.key == f.key }) {
			continue
		}
		err := r.ledger.unknown(selection{f})
		for j, recorded := range open {
			if !recorded.same(f) {
				continue
			}
			if own, err = own.with(recorded, f); err == nil {
				open = slices.Delete(open, j, j+1)
				break
			}
		}
		if err != nil && i < len(wanted) {
			return own, err
		}
	}
	return own, nil
}

// restate returns the application's refusal of a recorded document as its refusal of the caller's root field.
func restate(body *jsontree.Value, document *recordedDocument, f *selectedField) (*jsontree.Value, error) {
	key := document.fields()[0].key
	if data := body.Get("data"); data.Kind() == jsontree.Object && !IsEmpty(data.Get(key)) ||
		body.Kind() != jsontree.Object {
		return nil,
			fmt.Errorf(
				"the application refuses %q with these arguments, "+
					"and the recording does not show how for this selection", f.path)
	} else if data.Kind() == jsontree.Object {
		body = body.With("data", jsontree.NewObject(jsontree.M(f.key, data.Get(key))))
	}
	problems := slices.Clone(body.Get("errors").Items())
	for i, problem := range problems {
		message := problem.Get("message").Text()
		if message == "" ||
			slices.ContainsFunc(document.definition.VariableDefinitions, func(v *ast.VariableDefinition) bool {
				return strings.Contains(message, "$"+v.Variable)
			}) {
			return nil,
				fmt.Errorf(
					"the arguments of %q are invalid, and the application's words for that depend on the document; "+
						"for the recorded one: %s", f.path, message)
		}
		if path := problem.Get("path"); path.Index(0).Text() == key {
			problem = problem.With("path",
				jsontree.NewArray(append([]*jsontree.Value{jsontree.NewString(f.key)}, path.Items()[1:]...)...))
		}
		if location := problem.Get("locations").Index(0); location != nil {
			problem = problem.With("locations", jsontree.NewArray(locate(location, f.position)))
		}
		problems[i] = problem
	}
	if len(problems) > 0 {
		body = body.With("errors", jsontree.NewArray(problems...))
	}
	return body, nil
}

// keep adds an attempt's data, errors and changes to the answer.
func (r *selectionRun) keep(result attempted) error {
	body := result.answer.Body
	r.world = result.world
	for _, problem := range body.Get("errors").Items() {
		if !slices.ContainsFunc(r.errors, func(other *jsontree.Value) bool { return jsontree.Equal(other, problem) }) {
			r.errors = append(r.errors, problem)
		}
	}
	first, hasData := r.answer.Source == "", body.Get("data").Kind() == jsontree.Object
	if !first && (result.answer.Status != r.answer.Status || body.Get("data") == nil) {
		return errors.New(
			"the application refuses one of the root fields, and the recording does not show what that does to " +
				"the others")
	}
	if first || !hasData {
		r.answer = result.answer
	} else if body.Get("errors") != nil {
		r.answer.Body = body // for the order of its members
	}
	if r.ended = !hasData; hasData {
		if r.data = mergeSelected(r.data, body.Get("data"), r.roots); r.data == nil {
			return errors.New("the recorded operations that show these fields disagree")
		}
	}
	return nil
}

package interp

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"go.starlark.net/starlark"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/sandbox"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// EditFailed is the reason for refusing a call in which the code of an edit went wrong.
const EditFailed = "edit-failed"

// NoRecord is the ordinal of an answer that is modelled on no record.
const NoRecord = -1

func loadScript(m *model.Model) (*sandbox.Script, error) {
	if m.Edits == nil {
		return nil, nil
	}
	return sandbox.Load(m.Edits.File, m.Edits.Source)
}

// coding is the code that one run of a call may use.
type coding struct {
	program *Program
	thread  *sandbox.Thread // started on first use
}

// callCode runs an edit's function. If that fails it returns nil, and the call is declined.
func (e *Env) callCode(id model.EditID, args ...starlark.Value) starlark.Value {
	if e.code == nil || e.Unknown != nil {
		e.unknown(EditFailed, "code cannot run here")
		return nil
	}
	if e.code.thread == nil {
		e.code.thread = e.code.program.script.NewThread()
	}
	v, err := e.code.thread.Call(int(id), args...)
	if e.fail(id, err); e.Unknown != nil {
		return nil
	}
	return v
}

func (e *Env) fail(id model.EditID, err error) {
	if why, is := errors.AsType[sandbox.Declined](err); is {
		e.unknown("unrecorded-request", string(why))
	} else if _, located := errors.AsType[*sandbox.Error](err); located {
		e.unknown(EditFailed, err.Error())
	} else if err != nil {
		e.fail(id, e.code.thread.Fault(int(id), err))
	}
}

func (e *Env) evalCode(x model.Code) *jsontree.Value {
	e.trace.lose()
	args := []starlark.Value{e.rowValue(e.Row)}
	if x.With != nil {
		// Code sees the arguments that the rules ignore.
		heeded := e.Args
		if e.code != nil && len(e.code.program.Edits.Ignored[e.Call.Tool.Name]) > 0 {
			e.Args = Arguments(e.Call)
		}
		args, e.Args = append(args, sandbox.FromJSON(e.Eval(x.With))), heeded
	}
	v := e.callCode(x.Edit, append(args, &database{e, false})...)
	if v == nil {
		return nil
	}
	result, err := sandbox.ToJSON(v)
	e.fail(x.Edit, err)
	return result
}

// checkByCode returns the refusal of the first check that has one.
func (e *Env) checkByCode(op *model.Operation) (answer Answer, stopped bool) {
	for _, id := range op.Hooks.Checks {
		v := e.callCode(id, &request{e: e}, &database{e, false})
		if v == starlark.None {
			continue
		}
		if _, is := v.(*sandbox.Reply); !is && v != nil {
			e.fail(id, fmt.Errorf("a check returns None or a reply, not a %s", v.Type()))
		}
		answer = e.answerOf(id, v, op, Answer{})
		answer.View = "rejected"
		return answer, true
	}
	return answer, false
}

func (e *Env) runAfter(op *model.Operation) {
	for _, id := range op.Hooks.After {
		var written starlark.Value = starlark.None
		if rows := e.Written["written"]; len(rows) > 0 {
			written = e.rowValue(cmp.Or(e.World.Row(rows[0].Table, rows[0].N), rows[0]))
		}
		e.callCode(id, &request{e: e}, &database{e, true}, written)
	}
}

// answerByCode runs a call of a tool that an edit answers.
func (p *Program) answerByCode(w *World, call *manifest.Call, op *model.Operation, s *scales) (Answer, *World) {
	e := p.env(w, call, s)
	answer, refused := e.checkByCode(op)
	if !refused {
		r := &request{e: e, mayAsk: true}
		answer = e.answerOf(op.Hooks.Instead, e.callCode(op.Hooks.Instead, r, &database{e, op.Writes}), op, r.learned)
	}
	switch {
	case e.Unknown != nil:
		return decline(true, e.Unknown), w
	case refused || answer.Status >= http.StatusBadRequest || !op.Writes:
		return answer, w
	}
	next := *e.World
	next.writes = w.writes + 1
	return answer, &next
}

// answerOf makes an answer of what a function returned: a reply, or a body to send with status 200.
// It is modelled on the answer of the rules, if the function asked for that.
func (e *Env) answerOf(id model.EditID, v starlark.Value, op *model.Operation, learned Answer) Answer {
	if e.Unknown != nil {
		return Answer{}
	}
	reply, is := v.(*sandbox.Reply)
	if !is {
		reply = &sandbox.Reply{Status: http.StatusOK, Body: v, Headers: starlark.NewDict(0)}
	}
	body, err := sandbox.ToJSON(reply.Body)
	e.fail(id, err)
	answer := Answer{Source: FromState, View: op.View, Type: learned.Type, Ordinal: NoRecord,
		Status: reply.Status, Body: body,
		Plain: reply.Plain, Edit: id}
	switch {
	case learned.Status == reply.Status && learned.Plain == reply.Plain:
		answer.View, answer.Ordinal, answer.ContentType = learned.View, learned.Ordinal, learned.ContentType
	case reply.Status >= http.StatusBadRequest:
		answer.View = "rejected"
	}
	if answer.ContentType == "" && body != nil {
		answer.ContentType = seq.Either(reply.Plain, "text/plain; charset=utf-8", "application/json")
	}
	headers, err := sandbox.ToJSON(reply.Headers)
	e.fail(id, err)
	for name, value := range headers.Members() {
		switch name = http.CanonicalHeaderKey(name); {
		case !headerLine.MatchString(name+": "+value.Text()) || reservedHeader.MatchString(name):
			e.fail(id, fmt.Errorf("a reply cannot have the header %.60q with the value %.60q", name, value.Text()))
		case name == "Content-Type":
			answer.ContentType = value.Text()
		default:
			answer.Headers = append(answer.Headers, Header{name, value.Text()})
		}
	}
	return answer
}

var headerLine = regexp.MustCompile(`^[\w-]+: \PC*$`)

// reservedHeader matches what the server itself says about an answer and its transfer.
var reservedHeader = regexp.MustCompile(
	`^(Rea-|Access-Control-|Content-(Length|Encoding)$|Transfer-Encoding$|Connection$)`)

// Prepare runs an edit's function on the starting state, and returns the tables with the rows that it leaves.
func (p *Program) Prepare(id model.EditID) ([]*model.Table, error) {
	e := p.env(p.start, &manifest.Call{Tool: &manifest.Tool{}}, &scales{work: p.work})
	if e.callCode(id, &database{e, true}); e.Unknown != nil {
		return nil, errors.New(e.Unknown.Message)
	}
	return seq.Map(p.Tables, func(table *model.Table) *model.Table {
		next := *table
		next.Rows = seq.Map(e.World.Rows(table.Name), func(row *Row) model.Row {
			stored := model.Row{Values: p.schema.Table(table.Name).Fields(row), Ordinals: row.Ordinals}
			for i, column := range table.Columns {
				if row.unseen[column.Name] {
					stored.Unseen = append(stored.Unseen, i)
				}
			}
			return stored
		})
		return &next
	}), nil
}

// EditLine returns the line of the edits file on which an edit stands.
func (p *Program) EditLine(id model.EditID) int { return p.script.Edits[id-1].Line }

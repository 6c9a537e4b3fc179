package envbuild

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/explain"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/judge"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

type (
	// ExplainedCall is an answer with the rules and decisions behind it.
	ExplainedCall = explain.Call
	// ExplainedDecision is one choice of the learner, with its evidence.
	ExplainedDecision = explain.Decision
)

// Explaining says what to explain: one of Call, Record and Decision or, with none, the doubts.
type Explaining struct {
	// "METHOD /path?query" or a tool's name, then perhaps a space and the JSON of the body or the arguments
	Call   string
	Before []string // calls in the same form, which are made first

	Recording Capture // with Record: its earlier calls are made first. The environment's own by default
	Record    *int    // an ordinal
	capture.HAROptions

	Decision  string // such as d12
	Strict    bool
	EditsFile string
}

// Explanation is one of a call, a decision and the list of doubts.
type Explanation struct {
	Environment string             `json:"environment"`
	Call        *ExplainedCall     `json:"call,omitempty"`
	Decision    *ExplainedDecision `json:"decision,omitempty"`
	Doubts      []Doubt            `json:"doubts,omitempty" jsonschema_description:"The most consequential first."`
}

// Explain shows why a bundle, or the environment that a recording would give, answers as it does. It changes nothing.
func Explain(ctx context.Context, environment string, what Explaining) (*Explanation, error) {
	if err := what.check(); err != nil {
		return nil, err
	}
	e, err := Open(ctx, environment, Options{Settings: Settings{Strict: what.Strict}, EditsFile: what.EditsFile})
	if err != nil {
		return nil, err
	}
	r, result := e.replica, &Explanation{Environment: e.description.Name}
	if r.Model == nil {
		return nil, fault.New(fault.UnsupportedTarget,
			"this environment replays its recording, so it has no rules to explain",
			"Build it from a recording with response bodies, and without --replay-only.")
	}
	switch {
	case what.Call != "":
		result.Call, err = e.explainCall(what.Before, what.Call)
	case what.Record != nil:
		result.Call, err = e.explainRecord(ctx, what)
	case what.Decision != "":
		n, _ := strconv.Atoi(strings.TrimPrefix(what.Decision, "d"))
		if n < 1 || n > len(r.Model.Decisions) {
			return nil, badExplain("decision", "Name one as Rea-Doubt does, such as d1.",
				"the model has no decision %.40q; it has %d", what.Decision, len(r.Model.Decisions))
		}
		result.Decision = new(explain.Describe(r, model.DecisionID(n)))
	default:
		result.Doubts = explain.Doubts(ctx, r)
	}
	return result, cmp.Or(err, ctx.Err())
}

func badExplain(member, action, format string, args ...any) error {
	return invalidArgument(operationExplain, member, fmt.Sprintf(format, args...), action)
}

func (x Explaining) check() error {
	switch {
	case seq.OneIf(x.Call != "")+seq.OneIf(x.Record != nil)+seq.OneIf(x.Decision != "") > 1:
		return badExplain("call", "Give one of them.", "a call, a record and a decision are explained one at a time")
	case x.Before != nil && x.Call == "":
		return badExplain("before", "Give the call to explain.", "calls to make first need a call to come after them")
	case x.Recording != Capture{} && x.Record == nil:
		return badExplain("record", "Give a record's ordinal, as environment-compare lists it.",
			"a recording is explained one record at a time")
	}
	return nil
}

func (e *Environment) explainCall(before []string, spelled string) (*ExplainedCall, error) {
	w := e.replica.Start()
	for _, earlier := range before {
		call, err := e.readCall("before", earlier)
		if err != nil {
			return nil, err
		}
		var reply replica.Reply
		if reply, w = e.replica.Answer(w, call); reply.Source == interp.Refused {
			return nil, badExplain("before", "Explain that call on its own.", "%.120q is refused: %s", earlier,
				reply.Message)
		}
	}
	call, err := e.readCall("call", spelled)
	if err != nil {
		return nil, err
	}
	return explain.Answer(e.replica, w, call), nil
}

func (e *Environment) readCall(member, spelled string) (*manifest.Call, error) {
	const forms = `Write it as 'GET /path?query', 'POST /path {"a": 1}' or 'tool_name {"argument": 1}'.`
	first, rest, _ := strings.Cut(strings.TrimSpace(spelled), " ")
	target, text, _ := strings.Cut(strings.TrimSpace(rest), " ")
	if !strings.HasPrefix(target, "/") {
		target, text = "", rest
	}
	body, err := jsontree.Parse([]byte(text))
	if strings.TrimSpace(text) == "" {
		body = nil
	} else if err != nil {
		return nil, badExplain(member, forms, "%.80q is not JSON: %v", text, err)
	}
	if target == "" {
		return e.served.Decode(first, body)
	}
	path, query, _ := strings.Cut(target, "?")
	call, found := e.replica.Manifest.Resolve(strings.ToUpper(first), path, query, body)
	if !found {
		routes := seq.Unique(seq.Map(e.replica.Manifest.Tools, func(t *manifest.Tool) string {
			return t.Method + " " + t.PathTemplate
		}))
		return nil, badExplain(member, forms, "no tool answers %.120q; %s", first+" "+path,
			display.Nearest(first+" "+path, routes))
	}
	return call, nil
}

func (e *Environment) explainRecord(ctx context.Context, what Explaining) (*ExplainedCall, error) {
	records, options := e.records, judge.Options{Restarts: e.replica.Model.Restarts}
	if what.Recording != (Capture{}) {
		evidence, err := what.Recording.read(ctx, what.HAROptions)
		if err != nil {
			return nil, err
		}
		if records, err = evidence.Records(); err != nil {
			return nil, err
		}
		records, options.Restarts = e.replica.Manifest.Wire.Unfold(records), nil
	}
	options.Origin = seq.First(records, func(r capture.Record) bool { return r.Ordinal == *what.Record }).Origin
	var explained *ExplainedCall
	options.Watch = func(step judge.Step) {
		if step.Record.Ordinal == *what.Record && step.Call != nil {
			explained = explain.Step(e.replica, step)
		}
	}
	if _, err := judge.Replay(ctx, e.replica, records, options); err != nil {
		return nil, err
	}
	if explained == nil {
		return nil, badExplain("record", "Give an ordinal that environment-compare lists with a tool.",
			"the recording has no record %d that a tool answers", *what.Record)
	}
	return explained, nil
}

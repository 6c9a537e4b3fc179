package envbuild

import (
	"context"

	"github.com/rea-env/rea/envbuild/internal/edit"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/serve"
	"github.com/rea-env/rea/envbuild/internal/subject"
	"github.com/rea-env/rea/internal/fault"
)

// load serves from the state where one can be derived and fits, and otherwise by replay.
// A build and its bundle's server both come through here, which is how the one predicts the other.
func load(ctx context.Context, s *subject.Subject, operation string, options Options) (*Environment, error) {
	if options.SettingsFile != "" {
		stored, err := readSettings(options.SettingsFile)
		if err != nil {
			return nil, err
		}
		options.Settings = options.over(stored)
	}
	serving, err := options.options(operation)
	if err != nil {
		return nil, err
	}
	if s.Edits, err = readEdits(operation, options.EditsFile, options.Settings); err != nil {
		return nil, err
	}
	serving.Name, serving.EvidenceID, serving.Log, serving.Former = options.Name, s.Capture.ID, options.Log, s.Former
	if serving.Answers, err = options.answers(); err != nil {
		return nil, err
	}
	serving.EpisodesOnly = options.EpisodesOnly
	admit := func(program *interp.Program, state State) (*Environment, error) {
		tools := s.Manifest
		if program != nil {
			tools = edit.Manifest(tools, program.Edits)
		}
		r, err := replica.New(tools, s.Records, program)
		if err != nil {
			return nil, err
		}
		r.Strict, serving.StateEvidenceID, serving.Site = options.Strict, state.EvidenceID, s.Site(program)
		served, err := serve.New(r, serving)
		if err != nil {
			return nil, err
		}
		description := Description{served.Name(), len(served.Tools()), s.Capture.ID, s.ManifestEvidence.ID, state, ""}
		return &Environment{description, options.Settings, r, served, s.Records, serving.Site}, ctx.Err()
	}
	if options.ReplayOnly {
		if options.StateFile != "" {
			return nil, fault.New(fault.InvalidRequest, "replay serves no state, so a state file has no use with it",
				"Leave out --state or --replay-only.")
		}
		return admit(nil, State{Reason: "replay-only"})
	}

	unavailable := s.Learn(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if unavailable != nil && s.Edits != nil {
		return nil, editsFault(operation, unavailable)
	}
	if options.StateFile != "" {
		if err := s.CheckState(ctx, operationServe, options.StateFile); err != nil {
			return nil, err
		}
	}
	if unavailable == nil {
		e, err := admit(s.Learned.Program, State{Served: true, EvidenceID: s.Learned.StateID})
		if err == nil || fault.From(err).Code != fault.ResourceConstraint {
			return e, err
		}
		unavailable = err
	}
	if options.StateFile != "" || s.Edits != nil {
		return nil, unavailable
	}
	cause := fault.From(unavailable)
	options.Log.Warn().Str("code", string(cause.Code)).
		Msg("the state is unavailable, so this environment serves replay: " + cause.Message)
	return admit(nil, State{Reason: "unavailable", Code: string(cause.Code), Message: cause.Message})
}

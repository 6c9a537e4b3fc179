package envbuild

import (
	"context"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/task"
)

// Check plays the reference calls of a bundle's tasks on the live application, which it resets before each and at the
// end. It writes the bundle again as [Upgrade] does, without the tasks whose outcome differs from the copy's; the
// report lists those. An error writes nothing.
func Check(ctx context.Context, bundle string, app Application, out Output) (*Report, error) {
	client, _, err := app.connect(operationCheck)
	if err != nil {
		return nil, err
	} else if app.Reset == nil {
		return nil, invalidArgument(operationCheck, "reset_command",
			"tasks change existing rows, so the application must be reset between them",
			"Give --reset-command a command that restores the data that the recording started from.")
	}
	out.checker = &task.Checker{Client: client, Reset: app.Reset, Progress: out.tell,
		Records: func(exchanges []*capture.Exchange) ([]capture.Record, error) {
			sealed, err := app.seal(exchanges, nil)
			if err != nil {
				return nil, err
			}
			return sealed.Records()
		}}
	return rewrite(ctx, operationCheck, bundle, out)
}

package envbuild

import (
	"fmt"
	"os"

	"github.com/rs/zerolog"

	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/envbuild/internal/task"
)

// Options adjust how an environment is loaded.
type Options struct {
	Settings
	Name         string // in place of the bundle's or the manifest's
	SettingsFile string // stored settings, which Settings override; a bundle's own by default
	EditsFile    string // edits to learn under, in place of a bundle's own; its model is then learned again
	AnswersFile  string // of the tasks that episodes can be given; a bundle's own by default
	StateFile    string // a state view, which must be the one that the capture gives
	EpisodesOnly bool   // serve no shared state. No bundle stores this, since AgentEnv uses nothing else
	Log          zerolog.Logger

	// Reading applies when the environment is made straight from a capture.
	Reading Reading
}

// answers returns what reads the tasks' answers when they are first needed, or nil if there are none.
func (o Options) answers() (func() (*grade.Key, error), error) {
	if o.AnswersFile == "" {
		return nil, nil
	} else if _, err := os.Stat(o.AnswersFile); err != nil {
		return nil, invalidArgument(operationServe, "answers", fmt.Sprintf("%q cannot be read", o.AnswersFile),
			"Give the answers.json of the bundle.")
	}
	return func() (*grade.Key, error) { return task.ReadKey(o.AnswersFile) }, nil
}

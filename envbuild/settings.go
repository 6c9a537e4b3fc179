package envbuild

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/rea-env/rea/envbuild/internal/serve"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

// Settings shape what an environment offers. A bundle stores them for its server. The zero value is the defaults.
type Settings struct {
	ReplayOnly      bool     `json:"replay_only,omitempty" jsonschema_description:"Replay the recorded responses and learn no state."`
	Strict          bool     `json:"strict,omitempty" jsonschema_description:"Refuse each answer that is a guess, and replay only an equal request on unchanged data."`
	IncludeTools    []string `json:"include_tools,omitempty" jsonschema_description:"Offer only the tools that match one of these patterns, such as get_*."`
	ExcludeTools    []string `json:"exclude_tools,omitempty" jsonschema_description:"Leave out the tools that match one of these patterns."`
	ShortNames      bool     `json:"short_names,omitempty" jsonschema_description:"List tools under shorter names, such as list_issues. Their long names still work."`
	MaxResultBytes  int      `json:"max_result_bytes,omitempty" jsonschema_description:"The largest response body in one tool result."`
	MaxEpisodes     int      `json:"max_episodes,omitempty" jsonschema_description:"How many episodes may live at once."`
	MaxEpisodeBytes int      `json:"max_episode_bytes,omitempty" jsonschema_description:"The largest state of one episode."`
	EpisodeIdle     string   `json:"episode_idle,omitempty" jsonschema_description:"How long an unused episode lives, such as 30m."`
	PublicURL       string   `json:"public_url,omitempty" jsonschema_description:"The address at which clients reach this one server, for the URLs of its episodes."`
	PublicAppURL    string   `json:"public_app_url,omitempty" jsonschema_description:"The same for the application port."`
	AllowOrigins    []string `json:"allow_origins,omitempty" jsonschema_description:"Origins whose pages may call the application port."`
}

// over returns the stored settings, with each one that s sets in its place.
func (s Settings) over(stored Settings) Settings {
	given, merged := reflect.ValueOf(s), reflect.ValueOf(&stored).Elem()
	for i := range given.NumField() {
		if !given.Field(i).IsZero() {
			merged.Field(i).Set(given.Field(i))
		}
	}
	return stored
}

func (s Settings) options(operation string) (serve.Options, error) {
	idle, err := time.ParseDuration(cmp.Or(s.EpisodeIdle, "0"))
	if err != nil {
		return serve.Options{}, fault.Invalid(operation, "Give a duration such as 30m.",
			fault.Issue{Path: []any{"episode_idle"}, Reason: "invalid_format",
				Message: fmt.Sprintf("%q is not a duration", s.EpisodeIdle)})
	}
	return serve.Options{
		Include: s.IncludeTools, Exclude: s.ExcludeTools, MaxResultBytes: s.MaxResultBytes,
		AllowOrigins: s.AllowOrigins,
		MaxEpisodes:  s.MaxEpisodes, MaxEpisodeBytes: s.MaxEpisodeBytes, EpisodeIdle: idle, ShortNames: s.ShortNames,
	}, serve.CheckPublicURLs(s.PublicURL, s.PublicAppURL)
}

// file returns the settings as a bundle stores them, or nil when all are defaults.
func (s Settings) file() ([]byte, error) {
	data, err := jsontree.MarshalFile(s)
	if string(data) == "{}\n" {
		return nil, nil
	}
	return data, err
}

func readSettings(path string) (s Settings, err error) {
	data, err := textfile.Read(path, limits.SettingsFile)
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(data, &s, json.RejectUnknownMembers(true)); err != nil {
		return s, fault.Invalid(operationServe, "Correct the file, or build the bundle again.",
			fault.Issue{Path: []any{"settings"}, Reason: "invalid_format",
				Message: fmt.Sprintf("%q is not a settings file: %v", path, err)})
	}
	return s, nil
}

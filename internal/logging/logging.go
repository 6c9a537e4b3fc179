// Package logging writes rea's logs: one JSON object a line, never on stdout.
package logging

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/rs/zerolog"

	"github.com/rea-env/rea/internal/fault"
)

const levelVariable = "REA_LOG_LEVEL"

// levels maps "silent" to NoLevel and not Disabled, so that lines without a level, such as a listener's address,
// still appear.
var levels = map[string]zerolog.Level{
	"trace": zerolog.TraceLevel, "debug": zerolog.DebugLevel, "info": zerolog.InfoLevel, "warn": zerolog.WarnLevel,
	"error": zerolog.ErrorLevel, "fatal": zerolog.FatalLevel, "silent": zerolog.NoLevel,
}

func init() { zerolog.MessageFieldName = "msg" }

// New returns a logger at the level that REA_LOG_LEVEL names, or at info. Any number of goroutines may use it.
func New(w io.Writer) (zerolog.Logger, error) {
	level := zerolog.InfoLevel
	if name, set := os.LookupEnv(levelVariable); set {
		var known bool
		if level, known = levels[strings.ToLower(strings.TrimSpace(name))]; !known {
			return zerolog.Nop(), fault.New(fault.ConfigurationInvalid,
				fmt.Sprintf("%s is %q, which is not a log level", levelVariable, name),
				"Set it to trace, debug, info, warn, error, fatal or silent, or unset it.").
				With("settings", []string{levelVariable})
		}
	}
	return zerolog.New(zerolog.SyncWriter(w)).Level(level).With().Timestamp().Logger(), nil
}

// ForLibrary adapts log for a library that takes a slog logger.
// Its routine notices appear only at debug level and below.
func ForLibrary(log zerolog.Logger) *slog.Logger {
	if log.GetLevel() == zerolog.InfoLevel {
		log = log.Level(zerolog.WarnLevel)
	}
	return slog.New(zerolog.NewSlogHandler(log))
}

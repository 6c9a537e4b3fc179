package words

import (
	"maps"
	"regexp"
)

// IDs are the names that mean an id and nothing else. The names of tools depend on them, and must not change between
// releases, so a package that wants more takes them With its own.
var IDs = NewSet("id uuid uid guid pk")

// With returns a set that also has the space-separated names.
func (s Set) With(names string) Set {
	wider := NewSet(names)
	maps.Copy(wider, s)
	return wider
}

// UUIDPattern matches a UUID within a longer expression.
const UUIDPattern = `[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`

var uuid = regexp.MustCompile(`^` + UUIDPattern + `$`)

// IsUUID reports whether a text is a UUID, with its dashes.
func IsUUID(text string) bool { return len(text) == 36 && uuid.MatchString(text) }

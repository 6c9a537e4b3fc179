package bundle

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rea-env/rea/internal/fault"
)

var (
	kebabCase     = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	windowsDevice = regexp.MustCompile(`^(con|prn|aux|nul|com[0-9]|lpt[0-9])$`)
	numericHost   = regexp.MustCompile(`^([0-9]+|0x[0-9a-f]*)$`)
	takenHost     = regexp.MustCompile(`^(localhost|gateway|servicedb|pgweb|db-mcp)$`)
	notInName     = regexp.MustCompile(`[^a-z0-9]+`)
)

// CheckName refuses a name that cannot be both a folder on every system and a host name in AgentEnv's network.
func CheckName(operation, name string) error {
	problem := nameProblem(name)
	if problem == "" {
		return nil
	}
	return fault.Invalid(operation, "Choose a name such as my-app, with --name (or the tool's name argument).",
		fault.Issue{
			Path: []any{"name"}, Reason: "invalid_value", Expected: "kebab-case, at most 63 characters",
			Message: fmt.Sprintf("the name %.80q %s", name, problem),
		})
}

func nameProblem(name string) string {
	switch {
	case !kebabCase.MatchString(name):
		return "is not kebab-case: lower-case letters and digits, joined by single hyphens"
	case len(name) > 63:
		return "is longer than 63 characters"
	case windowsDevice.MatchString(name):
		return "is a device name on Windows"
	case numericHost.MatchString(name):
		return "would be read as an IP address"
	case takenHost.MatchString(name):
		return "is a host name that AgentEnv already uses"
	}
	return ""
}

// NameOfFile turns a capture's file name into a bundle name: "My Shop.capture.json" gives "my-shop".
func NameOfFile(file string) string {
	name := strings.ToLower(filepath.Base(file))
	for _, extension := range []string{".gz", ".zst", ".br", ".zip", ".json", ".har", ".capture", ".evidence"} {
		name = strings.TrimSuffix(name, extension)
	}
	return strings.Trim(notInName.ReplaceAllString(name, "-"), "-")
}

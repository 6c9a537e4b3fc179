package tools

import (
	"context"
	"fmt"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

// source says where a tool finds a piece of Evidence.
type source struct {
	Kind       string          `json:"kind" jsonschema:"enum=retained-evidence,enum=evidence-file,enum=inline" jsonschema_description:"retained-evidence takes evidence_id, evidence-file takes path, and inline takes evidence."`
	EvidenceID string          `json:"evidence_id,omitempty" jsonschema_description:"The id of Evidence that this server returned."`
	Path       string          `json:"path,omitempty" jsonschema_description:"The absolute path of a file that rea wrote with --format json."`
	Evidence   *jsontree.Value `json:"evidence,omitempty" jsonschema:"type=object" jsonschema_description:"The whole Evidence record, unchanged."`
}

// open authenticates the Evidence that a source names. The path locates the source in the operation's input.
func (s *Server) open(ctx context.Context, from source, operation string, path ...any) (*capture.Evidence, error) {
	found, err := s.find(from, operation, path...)
	if err != nil || found.Evidence != nil {
		return found.Evidence, err
	}
	return capture.ReadEvidence(ctx, found.Path)
}

// find is open, except that it leaves a file unread.
func (s *Server) find(from source, operation string, path ...any) (found envbuild.Capture, err error) {
	wanted := map[string]string{"retained-evidence": "evidence_id", "evidence-file": "path",
		"inline": "evidence"}[from.Kind]
	for _, member := range []struct {
		name  string
		given bool
	}{{"evidence_id", from.EvidenceID != ""}, {"path", from.Path != ""}, {"evidence", from.Evidence != nil}} {
		if member.given != (member.name == wanted) {
			return found, fault.Invalid(operation, fmt.Sprintf("Give kind and %s, and nothing else.",
				wanted), fault.Issue{
				Path: append(path, member.name), Reason: "invalid_value",
				Message: fmt.Sprintf("a source of kind %s takes %s alone", from.Kind, wanted),
			})
		}
	}
	switch from.Kind {
	case "inline":
		found.Evidence, err = capture.Authenticate(from.Evidence)
	case "retained-evidence":
		found.Evidence, err = s.retained.get(from.EvidenceID)
	default:
		if found.Path = from.Path; !s.relativePaths {
			err = requireAbsolute(from.Path, operation, append(path, "path")...)
		}
	}
	return found, err
}

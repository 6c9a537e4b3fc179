package subject

import (
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/pages"
	"github.com/rea-env/rea/internal/seq"
)

// Site returns the capture's front end, or nil. The program, which may be nil, tells data from other text.
func (s *Subject) Site(program *interp.Program) *pages.Site {
	stored := s.Pages()
	if stored == nil {
		return nil
	}
	var data []string
	if program != nil {
		entities, _ := program.Contents(program.Start())
		for _, entity := range entities {
			for _, field := range entity.Fields.Items() {
				if text := field.Text(); len(text) >= 10 && strings.Contains(text, " ") {
					data = append(data, text)
				}
			}
		}
	}
	const mostValues = 500
	return pages.New(stored, s.Manifest.Origins(), seq.Thin(seq.Unique(data), mostValues))
}

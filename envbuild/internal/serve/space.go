package serve

import (
	"slices"
	"sync"

	"github.com/rea-env/rea/internal/limits"
)

// space is the memory in which one request spells its answer. It is used again by a later request, since collecting
// such texts would cost more than making them.
type space struct {
	bytes    []byte
	response response
}

var spaces = sync.Pool{New: func() any { return new(space) }}

func newSpace() *space { return spaces.Get().(*space) }

// spell returns what fill appends, which is valid until the space is freed.
func (s *space) spell(fill func([]byte) []byte) []byte {
	start := len(s.bytes)
	s.bytes = fill(s.bytes)
	return slices.Clip(s.bytes[start:])
}

func (s *space) free() {
	if cap(s.bytes) <= 2*limits.ResultBody {
		s.bytes, s.response = s.bytes[:0], response{}
		spaces.Put(s)
	}
}

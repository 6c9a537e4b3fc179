// Package interp is the one interpreter of models: a world and a call go in, and an answer and the next world come out.
//
// Serving, the judge, task proofs and the learner's own trials all evaluate through it.
package interp

import (
	"maps"
	"sync"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/sandbox"
	"github.com/rea-env/rea/internal/limits"
)

// Program is a model made ready to run. Any number of goroutines may run it.
type Program struct {
	*model.Model
	schema    *Schema
	start     *World
	memo      *memo
	confirmed map[string]bool
	work      int64 // what one call may spend
	documents documentCache
	index     func() *selectionIndex
	followed  func() []reference
	script    *sandbox.Script
	lent      sync.Map // see lent
}

// New prepares a model, which must not change afterwards. Its edits, if any, must be known to load.
func New(m *model.Model) *Program {
	p := &Program{Model: m, schema: NewSchema(m.Tables), memo: &memo{}, work: limits.CallWork,
		confirmed: map[string]bool{}}
	for _, fingerprint := range m.Confirmed {
		p.confirmed[fingerprint] = true
	}
	var rows []*Row
	for _, table := range m.Tables {
		for n, row := range table.Rows {
			rows = append(rows,
				&Row{Table: table.Name, N: n, values: maps.Collect(row.Values.Members()), Ordinals: row.Ordinals,
					unseen: unseenIn(table, row)})
		}
	}
	p.start, p.index = NewWorld(rows), sync.OnceValue(p.indexSelections)
	p.followed = sync.OnceValue(p.onlyFollowed)
	p.script, _ = loadScript(m)
	return p
}

// Start returns the state that the recording began in.
func (p *Program) Start() *World { return p.start }

func unseenIn(table *model.Table, row model.Row) map[string]bool {
	if row.Unseen == nil {
		return nil
	}
	unseen := make(map[string]bool, len(row.Unseen))
	for _, i := range row.Unseen {
		unseen[table.Columns[i].Name] = true
	}
	return unseen
}

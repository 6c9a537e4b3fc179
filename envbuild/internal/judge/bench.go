package judge

import (
	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/replica"
)

// Bench judges calls of a replica's own recording one at a time, each in a world that is given for it. That tells a
// call which is answered wrongly from one that merely meets the wrong data.
type Bench struct{ run *run }

// NewBench prepares to judge some of the records.
func NewBench(r *replica.Replica, records []capture.Record) *Bench {
	c, _, _ := prepare(r, records, Options{})
	c.begin(records)
	return &Bench{c}
}

// Try judges one record.
func (b *Bench) Try(w *interp.World, record *capture.Record) Step {
	c := *b.run
	c.world, c.ledger, c.report = w, c.ledger.unpaired(), &Report{}
	call, _ := c.replica.Manifest.Classify(record)
	return c.step(record, call)
}

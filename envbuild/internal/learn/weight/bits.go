package weight

import (
	"math"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Bits is a cost: the size of a description.
type Bits float64

const (
	// Impossible is the cost of a candidate that the evidence rules out.
	Impossible Bits = math.MaxFloat32
	// Any is the least cost of a proposer that must always be asked.
	Any = -Impossible
)

// If returns the weight if a condition holds, and otherwise nothing.
func (b Bits) If(holds bool) Bits {
	if holds {
		return b
	}
	return 0
}

// Times scales a weight.
func (b Bits) Times(factor float64) Bits { return b * Bits(factor) }

// Each returns the weight of n things.
func (b Bits) Each(n int) Bits { return b * Bits(n) }

// Choice returns what it takes to pick one of n things.
func Choice(n int) Bits { return Bits(math.Log2(float64(max(n, 1)))) }

// Of returns what it takes to spell a value out.
func Of(v *jsontree.Value) Bits {
	switch {
	case v.Len() > 0:
		return Container + seq.Sum(v.Items(), Of)
	case data.Blank(v):
		return BlankValue
	case v.Kind() == jsontree.Bool:
		return SmallestValue
	case data.IsTime(v):
		return TimeValue
	}
	if n, whole := interp.Integer(v); whole {
		return SmallestValue + Bits(math.Log2(math.Abs(float64(n))))
	}
	return Character.Each(len(v.Text()))
}

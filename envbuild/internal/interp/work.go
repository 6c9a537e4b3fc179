package interp

// A few lines of a model can ask for more work than any machine can do, so each call has an allowance. It is counted
// in bytes: each value costs its size, and these are what other work is taken to be worth.
const (
	stepCost  = 16
	rowCost   = 64 // of a row that is copied into a set
	pairCost  = 64 // of comparing two values
	writeCost = 2048

	glanceBits = 22 // each time that it has spent about 1<<glanceBits, a call looks whether its caller is still there
)

// Cancelled is the reason for refusing a call that was stopped because its caller had left.
const Cancelled = "cancelled"

// spend reports whether the call can afford some work. Once it cannot, all is absent and the call is declined.
func (e *Env) spend(cost int64) bool { return e.work == nil || e.charge(cost) }

func (e *Env) charge(cost int64) bool {
	before := *e.work
	*e.work -= cost
	if (before-1)>>glanceBits != (*e.work-1)>>glanceBits && e.Call.Abandoned() {
		*e.work = -1
	}
	if *e.work < 0 {
		e.unknown("unrecorded-request", "this takes more work than one call may do; ask for less")
	}
	return *e.work >= 0
}

func cancelled() Answer {
	return Answer{Source: Refused, Reason: Cancelled, Message: "the caller left before the call was done"}
}

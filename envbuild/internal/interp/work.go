package interp

// A few lines of a model can ask for more work than any machine can do, so each call has an allowance. It is counted
// in bytes: each value costs its size, and these are what other work is taken to be worth.
const (
	stepCost  = 16
	rowCost   = 64 // of a row that is copied into a set
	writeCost = 2048
)

// spend reports whether the call can afford some work. Once it cannot, all is absent and the call is declined.
func (e *Env) spend(cost int64) bool {
	if e.work == nil {
		return true
	}
	*e.work -= cost
	return *e.work >= 0 || e.exhausted()
}

func (e *Env) exhausted() bool {
	e.unknown("unrecorded-request", "this takes more work than one call may do; ask for less")
	return false
}

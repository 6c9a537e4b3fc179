package interp

// Settled returns the same data taken as true, as a task's starting state is: what doubted writes stored in it is no
// longer in doubt. Unlike a loaded world, it is not taken as whole.
func (w *World) Settled() *World {
	next := *w
	next.rivals = nil
	return &next
}

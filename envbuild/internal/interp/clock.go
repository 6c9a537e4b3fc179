package interp

import "time"

// Now returns the time in a world, which moves one second with each write.
func (p *Program) Now(w *World) time.Time { return p.Clock.Add(time.Duration(w.writes) * time.Second) }

// Package model holds a learned application as plain data, and the one interpreter that runs it.
package model

import "github.com/rea-env/rea/envbuild/internal/manifest"

// Model is a learned application. It never changes, so any number of goroutines may run it.
type Model struct{ Summary Summary }

// World is one state of a model. It never changes: a write returns another that shares most of it.
type World struct{}

// Start returns the state that the recording began in.
func (m *Model) Start() *World { return &World{} }

// Run answers one call and returns the next world, which is w itself unless the call changed something.
func (m *Model) Run(w *World, _ *manifest.Call) (Answer, *World) {
	return Answer{Source: FromRecording, Reason: "no-view"}, w
}

// Contents lists a world in state order.
func (m *Model) Contents(*World) ([]Entity, []Document) { return nil, nil }

// Load builds a world from entities of known types with distinct ids, and restarts the clock and sequences.
func (m *Model) Load([]Entity, []Document) *World { return &World{} }

// Diff lists what differs between two worlds.
func (m *Model) Diff(_, _ *World) []Change { return nil }

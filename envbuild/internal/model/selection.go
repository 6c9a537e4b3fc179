package model

import "github.com/rea-env/rea/envbuild/internal/manifest"

type selectionCache struct{}

func (m *Model) runSelection(w *World, call *manifest.Call) (Answer, *World) {
	return Answer{Source: Refused, Reason: "projection", Message: "the document is not the recorded one"}, w
}

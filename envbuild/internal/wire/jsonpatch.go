package wire

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// jsonPatch is RFC 6902. The plain form of a patch is the members that it touches, as they are after it, with null for
// one that it removes.
type jsonPatch struct {
	Within     string  `json:"within,omitempty"` // where a read's answer has the document that is patched
	TestFailed *canned `json:"test_failed,omitempty"`
	Invalid    *canned `json:"invalid,omitempty"`
}

var patchOperations = []string{"add", "remove", "replace", "move", "copy", "test"}

func isPatch(r record) bool {
	body := r.Request.JSON
	return r.Method == http.MethodPatch && body.Index(0) != nil && seq.Every(body.Items(), func(op *value) bool {
		return slices.Contains(patchOperations, op.Get("op").Text()) && strings.HasPrefix(op.Get("path").Text(), "/")
	})
}

// touched returns the pointers to the members that a patch may change.
func touched(patch *value) (pointers []string) {
	for _, op := range patch.Items() {
		if op.Get("op").Text() == "move" {
			pointers = append(pointers, op.Get("from").Text())
		}
		if op.Get("op").Text() != "test" {
			pointers = append(pointers, op.Get("path").Text())
		}
	}
	return seq.Unique(seq.Map(pointers, func(pointer string) string {
		first, _, _ := strings.Cut(strings.TrimPrefix(pointer, "/"), "/")
		return "/" + first
	}))
}

func changes(patch, after *value) *value {
	body := jsontree.NewObject()
	for _, pointer := range touched(patch) {
		body = body.WithAt(pointer, cmp.Or(after.At(pointer), jsontree.NewNull()))
	}
	return body
}

func patched(document, patch *value) (*value, error) {
	ops, err := jsonpatch.DecodePatch(patch.Append(nil))
	if err != nil {
		return nil, err
	}
	text, err := ops.ApplyWithOptions(document.Append(nil),
		&jsonpatch.ApplyOptions{AccumulatedCopySizeLimit: limits.Request})
	if err != nil {
		return nil, err
	}
	return jsontree.Parse(text)
}

// failsAsPatch reports whether a patch was refused for what it is, and not for its row or the values that it gives.
func failsAsPatch(r record, before *value) (testFailed, invalid bool) {
	if !isPatch(r) || r.Status < http.StatusBadRequest || r.Status == http.StatusNotFound {
		return false, false
	}
	tests := seq.Some(r.Request.JSON.Items(), func(op *value) bool { return op.Get("op").Text() == "test" })
	if before == nil {
		return tests, false
	}
	_, err := patched(before, r.Request.JSON)
	return errors.Is(err, jsonpatch.ErrTestFailed), err != nil && !errors.Is(err, jsonpatch.ErrTestFailed)
}

// follow shows visit each record with what is known of the document at its path, and returns the records that it keeps.
func (p *jsonPatch) follow(records []record, visit func(r *record, before *value) bool) (kept []record) {
	known := map[string]*value{}
	for _, r := range records {
		before, patch := known[r.Path], r.Request.JSON
		if shown := r.Response.JSON.At(p.Within); succeeded(r) && shown.Kind() == jsontree.Object && r.Query == "" &&
			r.Method != http.MethodPost {
			known[r.Path] = shown
		} else if succeeded(r) && isPatch(r) && before != nil {
			known[r.Path], _ = patched(before, patch)
		}
		if visit(&r, before) {
			kept = append(kept, r)
		}
	}
	return kept
}

func (p *jsonPatch) find(from recording) bool {
	patches := seq.Keep(from.records, isPatch)
	for _, r := range seq.Keep(patches, succeeded) {
		if body, first := r.Response.JSON, cmp.Or(seq.Last(touched(r.Request.JSON)), "/"); body.At(first) == nil {
			if name := seq.First(body.Names(), func(name string) bool {
				return body.Get(name).At(first) != nil
			}); name != "" {
				p.Within = "/" + jsontree.Token(name)
			}
		}
	}
	p.follow(from.records, func(r *record, before *value) bool {
		if testFailed, invalid := failsAsPatch(*r, before); testFailed {
			p.TestFailed = can(*r)
		} else if invalid {
			p.Invalid = can(*r)
		}
		return false
	})
	return patches != nil
}

func (p *jsonPatch) unfold(records []record) []record {
	return p.follow(records, func(r *record, before *value) bool {
		if testFailed, invalid := failsAsPatch(*r, before); !isPatch(*r) || testFailed || invalid {
			return !isPatch(*r)
		}
		patch := r.Request.JSON
		after := r.Response.JSON.At(p.Within)
		// What the patch itself says counts first, since the application may have changed a value on storing it.
		if known, err := patched(before, patch); err == nil && before != nil && (after == nil || !succeeded(*r)) {
			after = known
		} else if !succeeded(*r) {
			after = nil
		}
		setPlainBody(r, changes(patch, withGiven(after, patch)))
		return true
	})
}

// withGiven returns a document with the whole members that a patch gives.
func withGiven(document, patch *value) *value {
	for _, op := range patch.Items() {
		if pointer := op.Get("path").Text(); strings.Count(pointer, "/") == 1 && op.Get("op").Text() != "test" &&
			op.Get("value") != nil {
			document = document.WithAt(pointer, op.Get("value"))
		}
	}
	return document
}

func (p *jsonPatch) serve(s Session, r record, next handler) Answer {
	if !isPatch(r) {
		return next(s, r)
	}
	if r.Request.JSON.Len() > limits.CallFields {
		return refuse(fmt.Sprintf("The copy takes a patch of at most %d steps.", limits.CallFields))
	}
	patch, current := r.Request.JSON, next(s.At(s.Data()), readOf(r, r.Path))
	after := withGiven(nil, patch)
	if document := current.JSON.At(p.Within); current.ok() && !current.Replayed && document != nil {
		var err error
		if after, err = patched(document, patch); errors.Is(err, jsonpatch.ErrTestFailed) {
			return p.TestFailed.or("A test in the patch fails")
		} else if err != nil {
			return p.Invalid.or("The patch does not fit the document")
		}
	} else if current.Status != http.StatusNotFound && after.Len() < patch.Len() {
		return refuse(
			"The copy cannot read the document at that address, so it takes only a patch that gives whole members.")
	}
	setPlainBody(&r, changes(patch, after))
	return next(s, r)
}

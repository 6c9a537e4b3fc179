package task

import (
	"math"
	"strconv"
	"time"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// Two agents that do the same job in different ways leave different clock stamps, revisions and row numbers.
// The functions here find those fields. One that a call can set is never among them.

var (
	touched   = words.NewSet("update updated modified modification modify changed edited touched mtime lastmod")
	revisions = words.NewSet("etag revision rev lock_version")
)

func (a *app) noteStamps(changes []interp.Change) {
	for _, change := range changes {
		k := a.kindOf(change.Type)
		for field, v := range change.After.Members() {
			if change.Before != nil && !jsontree.Equal(v, change.Before.Get(field)) {
				k.acted[field] = true
			}
			if k.settable[field] || field == k.IDField || k.links[field] != nil || jsontree.Equal(v, change.Before.Get(field)) {
				continue
			}
			if now := a.isNow(v); now && !touched.In(field) {
				k.stamps[field] = true
			} else if now || change.Before != nil && v.Kind() != jsontree.Bool && (touched.In(field) || revisions.Has(field)) {
				k.ignored[field] = true
			}
		}
	}
}

// noteRevisions takes the changes of an update that was sent a second time, and so had nothing left to do.
func (a *app) noteRevisions(again []interp.Change) {
	for _, change := range again {
		k := a.kindOf(change.Type)
		for field, v := range change.After.Members() {
			if was := change.Before.Get(field); was != nil && !jsontree.Equal(v, was) && !k.settable[field] && k.links[field] == nil &&
				field != k.IDField && (v.Kind() == jsontree.Number || v.Kind() == jsontree.String) && !a.isNow(v) {
				k.ignored[field] = true
			}
		}
	}
}

func (a *app) noteRowNumbers() {
	for _, k := range a.kinds {
		if k.IDField == "_row" {
			k.ignored[k.IDField] = true
		}
	}
}

// isNow reports whether a value is a date or time at about the model's clock.
func (a *app) isNow(v *jsontree.Value) bool {
	at, ok := instant(v)
	return ok && at.Sub(a.model.Clock).Abs() < 36*time.Hour
}

// instant reads the day of a date, or a count of seconds or their thousandths since 1970.
func instant(v *jsontree.Value) (time.Time, bool) {
	text := v.Text()
	if day, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))]); err == nil {
		return day, true
	}
	for _, layout := range []string{time.RFC1123, time.RFC1123Z} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		for scale := 1.0; scale <= 1e9; scale *= 1e3 {
			if seconds := n / scale; seconds > 9e8 && seconds < 4e9 {
				return time.Unix(int64(math.Round(seconds)), 0), true
			}
		}
	}
	return time.Time{}, false
}

// moved returns the fields that differ in a way that counts.
func (k *kind) moved(before, after *jsontree.Value) (fields []string) {
	for field := range after.Members() {
		if k.plain(field, before.Get(field)) != k.plain(field, after.Get(field)) {
			fields = append(fields, field)
		}
	}
	for field, v := range before.Members() {
		if after.Get(field) == nil && k.plain(field, v) != "" {
			fields = append(fields, field)
		}
	}
	return fields
}

package serve

import (
	"time"

	"github.com/rea-env/rea/internal/jsontree"
)

// diff is the result of data/diff: what changed since the start or the last load, and the calls that changed it.
func (e *Environment) diff(past history, now *snapshot) *jsontree.Value {
	var created, updated, deleted []*jsontree.Value
	for _, change := range e.replica.Model.Diff(past.base.world, now.world) {
		entry := object(member("type", text(change.Type)), member("id", text(change.ID)))
		switch {
		case change.Before == nil:
			created = append(created, entry.With("fields", change.After))
		case change.After == nil:
			deleted = append(deleted, entry.With("fields", change.Before))
		case change.Before.Kind() != jsontree.Object || change.After.Kind() != jsontree.Object:
			updated = append(updated, entry.With("value", beforeAndAfter(change.Before, change.After)))
		default:
			updated = append(updated, entry.With("fields", changedFields(change.Before, change.After)))
		}
	}
	calls := make([]*jsontree.Value, len(past.calls))
	for i, entry := range past.calls {
		calls[i] = object(member("tool", text(entry.call.Tool.Name)), member("arguments", e.Arguments(entry.call)),
			member("status", number(entry.status)), member("via", text(string(entry.via))))
	}
	since, lastLoad := "start", jsontree.NewNull()
	if event := past.lastLoad; event != nil {
		since, lastLoad = "load", object(member("count", number(event.count)),
			member("after_calls", number(event.afterCalls)),
			member("at", text(event.at.UTC().Format(time.RFC3339Nano))), member("sha256", text(event.digest)))
	}
	return object(member("since", text(since)), member("load", lastLoad),
		member("created", array(created...)), member("updated", array(updated...)),
		member("deleted", array(deleted...)),
		member("calls", array(calls...)), member("calls_omitted", number(past.omitted)))
}

func changedFields(before, after *jsontree.Value) *jsontree.Value {
	names, _ := membersOf([]*jsontree.Value{before, after})
	var changed []jsontree.Member
	for _, name := range names {
		if was, is := before.Get(name), after.Get(name); !jsontree.Equal(was, is) {
			changed = append(changed, member(name, beforeAndAfter(was, is)))
		}
	}
	return object(changed...)
}

func beforeAndAfter(before, after *jsontree.Value) *jsontree.Value {
	return object(member("before", before), member("after", after))
}

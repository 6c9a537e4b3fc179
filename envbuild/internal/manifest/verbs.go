package manifest

import (
	"strings"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/seq"
)

var (
	readVerbs = seq.Words(`search query filter count list get paginate find fetch read lookup show view describe browse
		aggregate suggest autocomplete exists preview validate ping info stat stats retrieve scroll select tell`)
	writeVerbs = seq.Words(
		`create add insert new update edit modify set put patch save upsert replace delete del remove destroy drop
		clear purge reset rename move copy clone duplicate import upload mark unmark toggle archive unarchive restore
		open close reopen start stop pause resume cancel enable disable assign unassign attach detach append increment
		send submit publish approve reject merge complete subscribe unsubscribe follow unfollow star unstar pin unpin
		lock unlock invite register login logout revoke refresh sync transition transfer reorder write change`)
)

// verbOf says what a name's verb does: the first verb counts, as in getOpenTasks or tasks.list.
func verbOf(name string) (reads, writes bool) {
	// In list.create and lists:delete the verb is the last part.
	if at := strings.LastIndexAny(name, ".:/"); at >= 0 {
		if reads, writes = verbOf(name[at+1:]); reads || writes {
			return reads, writes
		}
		return verbOf(name[:at])
	}
	all := words.Split(name)
	for i, word := range all {
		if writeVerbs[word] {
			return false, true
		}
		if readVerbs[word] {
			// getOrCreate writes, and so does list_delete.
			last := all[len(all)-1]
			writes = i < len(all)-1 && writeVerbs[last] && last != "open" && last != "new"
			return !writes, writes
		}
	}
	return false, false
}

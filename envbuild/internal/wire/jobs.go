package wire

import (
	"bytes"
	"cmp"
	"net/http"
	"path"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// jobs is a write that answers 202, and is polled until it is done. In the plain form it is done at once.
type jobs struct {
	Status string `json:"status"` // the member that says how far a job is
	// ID and Collection give a job's address where the 202 has no Location.
	ID         string `json:"id,omitempty"`
	Collection string `json:"collection,omitempty"`
	// Accepted and Polls say how the 202 and each unfinished poll differ from the finished job.
	Accepted stage   `json:"accepted"`
	Polls    []stage `json:"polls,omitempty"`
	// Unfinished lists every status that a job was seen to leave.
	Unfinished []string `json:"unfinished"`
	// other reads show the effect only once a poll has shown the job done
	Deferred bool `json:"deferred,omitempty"`
}

type stage struct {
	Has   *value   `json:"has,omitempty"`
	Lacks []string `json:"lacks,omitempty"`
}

func stageOf(earlier, done *value) (s stage) {
	for name, v := range earlier.Members() {
		if done.Get(name) != nil && !jsontree.Equal(v, done.Get(name)) {
			s.Has = s.Has.With(name, v)
		}
	}
	s.Lacks = seq.Keep(done.Names(), func(name string) bool { return earlier.Get(name) == nil })
	return s
}

func (s stage) of(done *value) *value {
	for name, v := range s.Has.Members() {
		done = done.With(name, v)
	}
	for _, name := range s.Lacks {
		done = done.With(name, nil)
	}
	return done
}

var statusWords = words.NewSet("status state phase done")

func (j *jobs) addressOf(status int, answer *value, location string) string {
	if id := answer.Get(j.ID); status == http.StatusAccepted && location == "" && j.Collection != "" && id.IsScalar() {
		return j.Collection + id.Text()
	} else if status != http.StatusAccepted {
		return ""
	}
	return pathOf(location)
}

// pollsOf returns the positions of the reads of the job that the ith record started.
func (j *jobs) pollsOf(records []record, i int) (polls []int) {
	r := records[i]
	address := j.addressOf(r.Status, r.Response.JSON,
		cmp.Or(r.Response.Header("Location"), r.Response.Header("Operation-Location")))
	for n := i + 1; n < len(records) && address != "" && !isRead(r); n++ {
		if poll := records[n]; isRead(poll) && succeeded(poll) && poll.Path == address {
			polls = append(polls, n)
		}
	}
	return polls
}

// findAddress looks for a read, soon after a 202, whose path ends in a value of that answer.
func (j *jobs) findAddress(records []record, i int) {
	const soon = 3
	for _, poll := range seq.Keep(seq.Head(records[i+1:], soon), isRead) {
		collection, id := path.Split(poll.Path)
		accepted := records[i].Response.JSON
		if name := seq.First(accepted.Names(), func(name string) bool {
			return accepted.Get(name).Text() == id
		}); name != "" && j.ID == "" {
			j.ID, j.Collection = name, collection
		}
	}
}

func (j *jobs) find(from recording) (found bool) {
	records := from.records
	for i, r := range records {
		if r.Status != http.StatusAccepted {
			continue
		}
		j.findAddress(records, i)
		polls := j.pollsOf(records, i)
		if polls == nil {
			continue
		}
		done := records[seq.Last(polls)].Response.JSON
		status := cmp.Or(j.Status, seq.First(done.Names(), statusWords.Has))
		unfinished := func(job *value) bool {
			return job.Get(status) != nil && !jsontree.Equal(job.Get(status), done.Get(status))
		}
		early := seq.Keep(seq.Map(polls, func(n int) *value { return records[n].Response.JSON }), unfinished)
		if done.Get(status) == nil || early == nil && !unfinished(r.Response.JSON) {
			continue
		}
		// The quickest job that was seen under way stands for all.
		if !found || len(early) > 0 && (len(early) < len(j.Polls) || j.Polls == nil) {
			j.Accepted, j.Polls = stageOf(r.Response.JSON, done), seq.Map(early, func(job *value) stage {
				return stageOf(job, done)
			})
		}
		for _, job := range seq.Keep(append(early, r.Response.JSON), unfinished) {
			j.Unfinished = seq.Unique(append(j.Unfinished, job.Get(status).Text()))
		}
		found, j.Status = true, status
		j.Deferred = j.Deferred || showsNoEffectYet(records, i, polls[min(len(early), len(polls)-1)])
	}
	return found
}

// showsNoEffectYet reports whether a read during a job got another answer than the same read got after it.
func showsNoEffectYet(records []record, started, finished int) bool {
	return seq.Some(records[started+1:finished], func(during record) bool {
		after := seq.First(records[finished:], func(r record) bool {
			return !isRead(r) || r.Path+r.Query == during.Path+during.Query
		})
		return isRead(during) && isRead(after) && during.Path != records[finished].Path &&
			!bytes.Equal(after.Response.Bytes, during.Response.Bytes)
	})
}

func (j *jobs) isUnfinished(job *value) bool {
	return slices.Contains(j.Unfinished, job.Get(j.Status).Text())
}

func (j *jobs) unfold(records []record) []record {
	records, early := slices.Clone(records), map[int]bool{}
	for i := range records {
		polls := j.pollsOf(records, i)
		last := slices.IndexFunc(polls, func(n int) bool { return !j.isUnfinished(records[n].Response.JSON) })
		if last < 0 {
			continue
		}
		for _, r := range records[i+1 : polls[last]] {
			early[r.Ordinal] = early[r.Ordinal] || isRead(r)
		}
		if accepted, done := &records[i].Response, records[polls[last]].Response.JSON; j.isJob(accepted.JSON, done) {
			setJSON(accepted, done)
		}
	}
	return seq.Drop(records, func(r record) bool { return early[r.Ordinal] })
}

// isJob reports whether a 202 shows the job itself, and not a receipt of another form.
func (j *jobs) isJob(accepted, done *value) bool {
	return accepted.Get(j.Status) != nil &&
		seq.Every(accepted.Names(), func(name string) bool { return done.Get(name) != nil })
}

// running is a job that has not been polled to its end.
type running struct {
	polls int
}

// waiting is the latest job, with the data before and after its write.
type waiting struct {
	address       string
	before, after any
}

func (j *jobs) serve(s Session, r record, next handler) Answer {
	isRunning := func(address string) bool { _, is := s.Recall("job " + address).(running); return is }
	if job, polled := s.Recall("job " + r.Path).(running); isRead(r) && polled {
		a := next(s, r)
		if s.Remember("job "+r.Path, nil, 0); a.ok() && job.polls < len(j.Polls) {
			setJSON(&a.Message, j.Polls[job.polls].of(a.JSON))
			s.Remember("job "+r.Path, running{job.polls + 1}, 0)
		}
		return a
	} else if latest, is := s.Recall("latest job").(waiting); isRead(r) && is && latest.after == s.Data() &&
		isRunning(latest.address) {
		return next(s.At(latest.before), r)
	}
	before := s.Data()
	a := next(s, r)
	if address := j.addressOf(a.Status, a.JSON, a.Header("Location")); address != "" && !isRead(r) {
		if s.Remember("job "+address, running{}, 0); j.Deferred {
			s.Remember("latest job", waiting{address, before, s.Data()}, 0)
		}
	}
	return dressed(j, a)
}

func (j *jobs) dress(a *Answer) {
	if a.Status == http.StatusAccepted && a.JSON.Get(j.Status) != nil && !j.isUnfinished(a.JSON) {
		setJSON(&a.Message, j.Accepted.of(a.JSON))
	}
}

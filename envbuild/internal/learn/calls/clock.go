package calls

import (
	"net/http"
	"strings"
	"time"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/internal/seq"
)

// During reports whether a value is a time at which the call was being handled, as far as its precision can tell.
func (c *Call) During(v *data.Value) bool {
	t, format, ok := interp.ReadTime(v)
	if !ok || c.Record.Started.IsZero() {
		return false
	}
	start, slack := c.Received(), 50*time.Millisecond
	if c.skew != 0 {
		slack = 2 * time.Second
	}
	earliest := start.Add(-slack)
	if format.Layout == time.DateOnly {
		earliest = earliest.Truncate(24 * time.Hour)
	} else if t.Nanosecond() == 0 && strings.Contains(v.Text(), ":00.000") { // it was rounded to the minute
		earliest = earliest.Truncate(time.Minute)
	} else if t.Nanosecond() == 0 {
		earliest, slack = earliest.Truncate(time.Second), slack+time.Second/2
	}
	return !t.Before(earliest) && !t.After(start.Add(c.Record.Elapsed+slack))
}

// Received returns when the call began, by the server's clock.
func (c *Call) Received() time.Time { return c.Record.Started.Add(c.skew) }

// clockSkew returns how far the server's clock is from the recorder's, or 0 if they agree to a few seconds.
func clockSkew(r *capture.Record) time.Duration {
	date, err := http.ParseTime(r.Response.Header("Date"))
	if err != nil || date.Sub(r.Started).Abs() <= 3*time.Second+r.Elapsed {
		return 0
	}
	return date.Sub(r.Started) - r.Elapsed
}

// Recent reports whether a value is a time within the recording.
func (r *Recording) Recent(v *data.Value) bool {
	t, _, ok := interp.ReadTime(v)
	return ok && t.After(r.Calls[0].Record.Started.Add(-time.Second)) &&
		t.Before(seq.Last(r.Calls).Record.Started.Add(time.Minute))
}

// Timed reports whether every record has its time.
func (r *Recording) Timed() bool {
	return seq.Every(r.Calls, func(c *Call) bool { return !c.Record.Started.IsZero() })
}

// End returns the first whole second after the recording, or a fixed time if the records have none.
func (r *Recording) End() time.Time {
	if end := seq.Last(r.Calls); end != nil && !end.Record.Started.IsZero() {
		return end.Record.Started.Add(end.Record.Elapsed).UTC().Truncate(time.Second).Add(time.Second)
	}
	return time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
}

package model

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rea-env/rea/internal/jsontree"
)

// TimeFormat is one way of writing a time.
type TimeFormat struct {
	Layout string        // for package time; empty for a count since 1970
	Offset int           // with Layout: the zone, in seconds east of UTC
	Unit   time.Duration // without Layout: what is counted
	Quoted bool          // without Layout: the count is a string
}

var isoTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d)?(\.\d{1,9})?( ?)(Z|UTC|[+-]\d\d:?\d\d|[+-]\d\d)?)?$`)

func looksLikeDate(text string) bool { return len(text) >= 10 && text[4] == '-' && text[7] == '-' }

// ReadTime recognises ISO 8601, HTTP dates, and counts since 1970 that fall between 2001 and 2096.
func ReadTime(v *jsontree.Value) (time.Time, TimeFormat, bool) {
	text := v.Text()
	layout := http.TimeFormat
	switch {
	case len(text) == len("2006-01-02T15:04:05Z") && text[10] == 'T' && text[16] == ':' && text[19] == 'Z' && looksLikeDate(text):
		layout = time.RFC3339 // the commonest spelling, spared the pattern
	case looksLikeDate(text):
		parts := isoTime.FindStringSubmatch(text)
		if parts == nil {
			return time.Time{}, TimeFormat{}, false
		}
		layout = isoLayout(parts[1], parts[2], parts[3], parts[4], parts[5])
	case !strings.HasSuffix(text, " GMT"):
		return readEpoch(v)
	}
	t, err := time.Parse(layout, text)
	_, offset := t.Zone()
	return t, TimeFormat{Layout: layout, Offset: offset}, err == nil
}

func isoLayout(separator, seconds, fraction, gap, zone string) string {
	if separator == "" {
		return time.DateOnly
	}
	layout := time.DateOnly + separator + "15:04"
	if seconds != "" {
		layout += ":05"
	}
	if fraction != "" {
		layout += "." + strings.Repeat("0", len(fraction)-1)
	}
	if zone == "UTC" {
		return layout + gap + "MST"
	}
	return layout + gap + [...]string{1: "Z07:00", 3: "-07", 5: "-0700", 6: "-07:00"}[len(zone)]
}

func readEpoch(v *jsontree.Value) (time.Time, TimeFormat, bool) {
	if len(v.Text()) < 10 {
		return time.Time{}, TimeFormat{}, false
	}
	count, _ := number(v)
	for _, unit := range []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond} {
		if nanos := count * float64(unit); nanos >= 1e18 && nanos < 4e18 {
			t := time.Unix(0, int64(nanos))
			if whole, ok := Integer(v); ok {
				t = time.Unix(0, whole*int64(unit))
			}
			return t.UTC(), TimeFormat{Unit: unit, Quoted: v.Kind() == jsontree.String}, true
		}
	}
	return time.Time{}, TimeFormat{}, false
}

// Write spells a time.
func (f TimeFormat) Write(t time.Time) *jsontree.Value {
	if f.Layout != "" {
		zone := time.UTC
		if f.Offset != 0 {
			zone = time.FixedZone("", f.Offset)
		}
		return jsontree.NewString(t.In(zone).Format(f.Layout))
	}
	count := strconv.FormatInt(t.UnixNano()/int64(f.Unit), 10)
	if f.Quoted {
		return jsontree.NewString(count)
	}
	return jsontree.NewNumber(count)
}

// Now is the time of the call, plus a fixed delay such as a token's lifetime.
type Now struct {
	Format TimeFormat
	Plus   time.Duration
}

// Eval implements Expr.
func (x Now) Eval(e *Env) *jsontree.Value { return x.Format.Write(e.Now.Add(x.Plus)) }

// AsTime respells a time. Any other value passes through.
type AsTime struct {
	Of     Expr
	Format TimeFormat
}

// Eval implements Expr.
func (x AsTime) Eval(e *Env) *jsontree.Value {
	v := x.Of.Eval(e)
	if t, _, ok := ReadTime(v); ok {
		return x.Format.Write(t)
	}
	return v
}

package interp

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

var isoTime = regexp.MustCompile(
	`^\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d)?(\.\d{1,9})?( ?)(Z|UTC|[+-]\d\d:?\d\d|[+-]\d\d)?)?$`)

func looksLikeDate(text string) bool { return len(text) >= 10 && text[4] == '-' && text[7] == '-' }

// ReadTime recognises ISO 8601, HTTP dates, and counts since 1970 that fall between 2001 and 2096.
func ReadTime(v *jsontree.Value) (time.Time, model.TimeFormat, bool) {
	text := v.Text()
	layout := http.TimeFormat
	switch {
	case len(text) == len("2006-01-02T15:04:05Z") && text[10] == 'T' && text[16] == ':' && text[19] == 'Z' &&
		looksLikeDate(text):
		layout = time.RFC3339 // the commonest spelling, spared the pattern
	case looksLikeDate(text):
		parts := isoTime.FindStringSubmatch(text)
		if parts == nil {
			return time.Time{}, model.TimeFormat{}, false
		}
		layout = isoLayout(parts[1], parts[2], parts[3], parts[4], parts[5])
	case !strings.HasSuffix(text, " GMT"):
		return readEpoch(v)
	}
	t, err := time.Parse(layout, text)
	_, offset := t.Zone()
	return t, model.TimeFormat{Layout: layout, Offset: offset}, err == nil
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

func readEpoch(v *jsontree.Value) (time.Time, model.TimeFormat, bool) {
	if len(v.Text()) < 10 {
		return time.Time{}, model.TimeFormat{}, false
	}
	count, _ := number(v)
	for _, unit := range []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond} {
		if nanos := count * float64(unit); nanos >= 1e18 && nanos < 4e18 {
			t := time.Unix(0, int64(nanos))
			if whole, ok := Integer(v); ok {
				t = time.Unix(0, whole*int64(unit))
			}
			return t.UTC(), model.TimeFormat{Unit: int64(unit), Quoted: v.Kind() == jsontree.String}, true
		}
	}
	return time.Time{}, model.TimeFormat{}, false
}

// WriteTime spells a time.
func WriteTime(f model.TimeFormat, t time.Time) *jsontree.Value {
	if f.Layout != "" {
		zone := time.UTC
		if f.Offset != 0 {
			zone = time.FixedZone("", f.Offset)
		}
		return jsontree.NewString(t.In(zone).Format(f.Layout))
	}
	count := strconv.FormatInt(t.UnixNano()/f.Unit, 10)
	if f.Quoted {
		return jsontree.NewString(count)
	}
	return jsontree.NewNumber(count)
}

func (e *Env) evalAsTime(x model.AsTime) *jsontree.Value {
	v := e.Eval(x.Of)
	if t, _, ok := ReadTime(v); ok {
		return WriteTime(x.Format, t)
	}
	return v
}

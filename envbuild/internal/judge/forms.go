package judge

import (
	"encoding/base64"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rea-env/rea/envbuild/internal/words"
)

const (
	digits         = "0123456789"
	instantPattern = `\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?|[A-Z][a-z]{2}, ` +
		`\d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d (?:GMT|[+-]\d{4})`
)

var (
	// pieces cuts a composed string so that each time, id and number stands alone.
	pieces   = regexp.MustCompile(instantPattern + `|` + words.UUIDPattern + `|\d{4}-\d\d-\d\d|[\pL\d]+|[^\pL\d]`)
	token    = regexp.MustCompile(`^[\w+/=.-]{6,}$`)
	hex      = regexp.MustCompile(`^[0-9a-f]+$`)
	fraction = regexp.MustCompile(`\.\d+`)
	zone     = regexp.MustCompile(`[+-]\d\d(:?)\d\d$`)
	// measured matches a duration to a finer part of a second than anyone would set, as ISO 8601 or Go writes it.
	measured = regexp.MustCompile(`^PT(\d+M)?\d+\.\d{4,}S$|^\d+\.\d{3,}[mµ]s$`)
	letters  = regexp.MustCompile(`[A-Z][a-z]{2}|\d`)

	idWords       = words.IDs.With("iid number index key rev revision etag token")
	durationWords = words.NewSet("took elapsed latency uptime processing")
	countWords    = words.NewSet("count total num size")
)

func isInteger(text string) bool { return text != "" && strings.Trim(text, digits) == "" }

func isIDField(field string) bool {
	all := words.Stems(field)
	return len(all) > 0 && (idWords[all[len(all)-1]] || len(all) == 1 && strings.HasSuffix(all[0], "id"))
}

// random reports whether text looks drawn at random, and not written by anyone.
func random(text string) bool {
	if words.IsUUID(text) || len(text) >= 8 && hex.MatchString(text) && !isInteger(text) {
		return true
	}
	changes, previous := 0, 0
	for _, c := range text {
		class := previous
		for i, is := range []func(rune) bool{unicode.IsLower, unicode.IsUpper, unicode.IsDigit} {
			if is(c) {
				class = i + 1
			}
		}
		if previous != 0 && class != previous {
			changes++
		}
		previous = class
	}
	return (len(text) >= 20 || len(text) >= 8 && strings.ContainsAny(text, digits)) && token.MatchString(text) &&
		changes >= 3 &&
		changes*6 >= len(text)
}

// encoded returns the text that a string holds in base64, as opaque cursors and global ids do.
func encoded(text string) (string, bool) {
	data, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_",
		"/").Replace(strings.TrimRight(text, "=")))
	plain := string(data)
	return plain, err == nil && len(plain) >= 5 && utf8.ValidString(plain) &&
		!strings.ContainsFunc(plain, func(c rune) bool { return !unicode.IsPrint(c) })
}

var layouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04",
	time.DateOnly,
	time.RFC1123, time.RFC1123Z,
}

// clockForm returns a time's spelling with the reading left out.
// Many servers drop a fraction's final zeros, or all of it.
func clockForm(text string) string {
	return letters.ReplaceAllString(zone.ReplaceAllString(fraction.ReplaceAllString(text, ""), "+00${1}00"), "0")
}

// readClock parses a date, a time or a count since 1970.
func readClock(text string) (at time.Time, ok bool) {
	if len(text) < 10 || len(text) > 40 || !strings.ContainsAny(text[:7], digits) {
		return at, false
	}
	if count, err := strconv.ParseFloat(text, 64); err == nil {
		for range 4 {
			if count >= 1e9 && count < 4e9 {
				seconds, rest := math.Modf(count)
				return time.Unix(int64(seconds), int64(rest*1e9)), true
			}
			count /= 1000
		}
		return at, false
	}
	if len(text) > 10 && text[10] == ' ' && text[4] == '-' {
		text = text[:10] + "T" + text[11:]
	}
	for _, layout := range layouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	return at, false
}

package interp

import (
	"strconv"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
)

// Requests and responses spell one value in many ways. These read it loosely, as applications do.

// Items returns an array's items, nothing for null or absent, and any other value as the only item.
func Items(v *jsontree.Value) []*jsontree.Value {
	switch {
	case v.Kind() == jsontree.Array:
		return v.Items()
	case v.IsNil():
		return nil
	}
	return []*jsontree.Value{v}
}

// TextOf returns a scalar's text, and any other value's JSON.
func TextOf(v *jsontree.Value) string {
	if v.IsScalar() {
		return v.Text()
	}
	return v.String()
}

// Integer reads an integer from a number or from a string of digits.
func Integer(v *jsontree.Value) (int64, bool) {
	if !looksNumeric(v.Text()) {
		return 0, false
	}
	n, err := strconv.ParseInt(v.Text(), 10, 64)
	return n, err == nil
}

func number(v *jsontree.Value) (float64, bool) {
	if !looksNumeric(v.Text()) {
		return 0, false
	}
	f, err := strconv.ParseFloat(v.Text(), 64)
	return f, err == nil
}

// looksNumeric spares most strings the cost of a failed parse.
func looksNumeric(text string) bool {
	exponent := -1
	for i := range len(text) {
		switch c := text[i]; {
		case c >= '0' && c <= '9' || c == '.' || c == '+' || c == '-' && i <= exponent+1:
		case (c == 'e' || c == 'E') && exponent < 0:
			exponent = i
		default:
			return false
		}
	}
	return text != ""
}

// Truth reads a boolean in any of its usual spellings.
func Truth(v *jsontree.Value) (value, ok bool) {
	switch strings.ToLower(v.Text()) {
	case "true", "1", "yes", "on":
		return true, true
	case "false", "0", "no", "off":
		return false, true
	}
	return false, false
}

// IsEmpty reports whether a value is absent, null, "", [] or {}.
func IsEmpty(v *jsontree.Value) bool { return v.Text() == "" && v.Len() == 0 }

// List reads several values from an array, from JSON array text or from comma-separated text.
func List(v *jsontree.Value) []*jsontree.Value {
	if v.Kind() != jsontree.String {
		return Items(v)
	}
	if strings.HasPrefix(v.Text(), "[") {
		if parsed, err := jsontree.Parse([]byte(v.Text())); err == nil {
			return parsed.Items()
		}
	}
	var items []*jsontree.Value
	for item := range strings.SplitSeq(v.Text(), ",") {
		items = append(items, jsontree.NewString(strings.TrimSpace(item)))
	}
	return items
}

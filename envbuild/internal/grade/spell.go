package grade

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
)

// Rules say, by type, which differences do not count.
type Rules struct {
	// Ignored fields tell how a state was reached, not what it is.
	Ignored map[string][]string `json:"ignored"`
	// Stamps are filled by the clock, so only whether they are filled counts.
	Stamps map[string][]string `json:"stamps"`
}

// Everything among a type's ignored fields means that its entities do not count at all.
const Everything = "*"

// Ignores reports whether a field never counts.
func (r Rules) Ignores(kind, field string) bool {
	return slices.Contains(r.Ignored[kind], field) || slices.Contains(r.Ignored[kind], Everything)
}

// Plain spells a field's value so that two are equal when the difference does not count.
func (r Rules) Plain(kind, field string, v *jsontree.Value) string {
	if r.Ignores(kind, field) {
		return ""
	}
	text := spell(v, true)
	if text != "" && slices.Contains(r.Stamps[kind], field) {
		return "stamp"
	}
	return text
}

// Moved returns the fields of an entity that differ in a way that counts.
func (r Rules) Moved(kind string, before, after *jsontree.Value) (fields []string) {
	for field, v := range after.Members() {
		if was := before.Get(field); was != v && r.Plain(kind, field, was) != r.Plain(kind, field, v) {
			fields = append(fields, field)
		}
	}
	for field, v := range before.Members() {
		if after.Get(field) == nil && r.Plain(kind, field, v) != "" {
			fields = append(fields, field)
		}
	}
	return fields
}

// Digest is added up over a type's entities, so that order does not count and a change costs no more than its size.
func (r Rules) Digest(kind string, fields *jsontree.Value, apart map[string]Want) uint64 {
	if fields == nil || r.Ignores(kind, Everything) {
		return 0
	}
	sum := sha256.Sum256([]byte(spellMembers(fields, func(field string, v *jsontree.Value) string {
		if _, wanted := apart[field]; wanted {
			return ""
		}
		return r.Plain(kind, field, v)
	})))
	return binary.BigEndian.Uint64(sum[:])
}

// spell overlooks what a form does to the members that nobody touched: null, "", false, 0 and an empty list are all
// unset, a whole number may be quoted, and a time respelled. A field's own list has no order.
func spell(v *jsontree.Value, unordered bool) string {
	switch v.Kind() {
	case jsontree.Bool:
		return strings.TrimSuffix(v.Text(), "false")
	case jsontree.Number:
		return spellNumber(v.Text())
	case jsontree.String:
		return spellText(strings.ReplaceAll(strings.Trim(v.Text(), " \t\r\n"), "\r\n", "\n"))
	case jsontree.Array:
		var parts []string
		for _, item := range v.Items() {
			parts = append(parts, spell(item, false)+",")
		}
		if unordered {
			slices.Sort(parts)
		}
		return sized("a", strings.Join(parts, ""))
	}
	return spellMembers(v, func(_ string, member *jsontree.Value) string { return spell(member, false) })
}

var (
	whole = regexp.MustCompile(`^(0|-?[1-9][0-9]*)$`)
	inUTC = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.(\d*?)0*)?(?:Z|\+00:?00)$`)
)

func spellText(text string) string {
	if text == "" || text[0] > '9' {
		return sized("s", text)
	} else if whole.MatchString(text) {
		return spellNumber(text)
	} else if parts := inUTC.FindStringSubmatch(text); parts != nil {
		return sized("t", strings.Join(parts[1:], " "))
	}
	return sized("s", text)
}

func spellMembers(object *jsontree.Value, spell func(string, *jsontree.Value) string) string {
	var parts []string
	for name, member := range object.Members() {
		if text := spell(name, member); text != "" {
			parts = append(parts, sized("k", name)+text+",")
		}
	}
	slices.Sort(parts)
	return sized("o", strings.Join(parts, ""))
}

func spellNumber(text string) string {
	if strings.ContainsAny(text, ".eE") {
		f, _ := strconv.ParseFloat(text, 64) // out of range it is infinite, as in Python
		if f != math.Trunc(f) || math.IsInf(f, 0) {
			return fmt.Sprintf("f%016x", math.Float64bits(f))
		}
		text = strconv.FormatFloat(f, 'f', 0, 64)
	}
	if text == "0" || text == "-0" {
		return ""
	}
	return text
}

func sized(tag, text string) string {
	if text == "" {
		return ""
	}
	return tag + strconv.Itoa(len(text)) + ":" + text
}

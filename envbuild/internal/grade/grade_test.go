package grade

import (
	"testing"

	"github.com/rea-env/rea/internal/jsontree"
)

func TestAnAnswerIsComparedWholeAndByItsType(t *testing.T) {
	for is, replies := range map[string]map[string]bool{
		`"Tea"`: {
			"Tea": true, "It is not coffee.\n\n**tea**\n```\n": true, `Answer: "Tea".`: true, " TEA \r\n": true,
			"Not Tea": false, "maybe Green Tea": false, "Tea or Zzyzx": false, "Tea\nCoffee": false,
			"Tea?": false, "": false,
		},
		`"A+"`:   {"A+": true, "`a+`": true, "A-": false, "A": false, "A+, A-": false},
		`"C++"`:  {"C++.": true, "C#": false, "C": false},
		`"Inc."`: {"Inc.": true, "*Inc.*": true},
		`"Café"`: {"Cafe\u0301": true, "Cafe": false},
		`"007"`:  {"007": true, "7": false},
		`1200`: {
			"1200": true, "1,200.": true, "1200.0": true, "-1200": false, "12,00": false, "1200 or 1201": false,
			"About 1200": false,
		},
		`9007199254740993`: {"9007199254740993": true, "9007199254740992": false},
	} {
		for reply, want := range replies {
			if (&Answer{jsontree.MustParse(is)}).Accepts(reply) != want {
				t.Errorf("%q for %s: want %v", reply, is, want)
			}
		}
	}
}

func TestOnlyWhatAFormDoesToUntouchedMembersIsOverlooked(t *testing.T) {
	rules := Rules{Ignored: map[string][]string{"t": {"seen"}}, Stamps: map[string][]string{"t": {"closed"}}}
	for _, c := range []struct {
		before, after string
		moves         bool
	}{
		{`{}`, `{"a": null, "b": "", "c": false, "d": 0, "e": [], "f": {"g": null}}`, false},
		{`{"a": 5, "b": [1, 2], "c": "x\ny"}`, `{"a": "5", "b": [2, 1], "c": "x\r\ny\n"}`, false},
		{`{"a": "2027-01-02T03:04:05Z"}`, `{"a": "2027-01-02 03:04:05.000+00:00"}`, false},
		{`{"seen": 1, "closed": "May"}`, `{"seen": 2, "closed": "June"}`, false},
		{`{"closed": null}`, `{"closed": "June"}`, true},
		{`{"a": "2027-01-02T03:04:05Z"}`, `{"a": "2027-01-02T03:04:05.001Z"}`, true},
		{`{"a": "007"}`, `{"a": 7}`, true},
		{`{"a": "x"}`, `{"a": ""}`, true},
		{`{"a": true}`, `{}`, true},
		{`{"a": []}`, `{"a": [0]}`, true},
	} {
		before, after := jsontree.MustParse(c.before), jsontree.MustParse(c.after)
		if moved := rules.Moved("t", before, after); (moved != nil) != c.moves ||
			(rules.Digest("t", before, nil) != rules.Digest("t", after, nil)) != c.moves {
			t.Errorf("%s to %s moves %v", c.before, c.after, moved)
		}
	}
}

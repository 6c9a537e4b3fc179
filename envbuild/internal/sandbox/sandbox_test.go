package sandbox

import (
	"strings"
	"testing"
)

// run returns the JSON of what a function's body returns, or its error.
func run(t *testing.T, body string) string {
	t.Helper()
	script, err := Load("edits.star", "def f():\n    "+strings.ReplaceAll(body, "\n", "\n    ")+"\nstart(f)")
	if err != nil {
		return err.Error()
	}
	v, err := script.NewThread().Call(1)
	if err != nil {
		return err.Error()
	}
	converted, err := ToJSON(v)
	if err != nil {
		return err.Error()
	}
	return converted.String()
}

func TestCountingSizesLeavesTheLanguageAsItIs(t *testing.T) {
	for body, want := range map[string]string{
		"a = [1]\nb = a\na += [2]\nreturn b":                                            `[1,2]`,
		"d = {'k': [1]}\nk = 'k'\nd[k] += [2]\nd[k][0] *= 5\nreturn d":                  `{"k":[5,2]}`,
		"(a, b), [c] = (1, 2), [3]\nreturn a - b * c":                                   `-5`,
		"return [x for x, y in [(1, 2), (3, 3)] if x < y and x not in [7]]":             `[1]`,
		"g = lambda a, b=2, *c, **d: [a, b, c, d]\nreturn g(1, z=5, *[3, 4])":           `[1,3,[4],{"z":5}]`,
		"return '%s-%d' % ('a', 2) + '{}'.format(3) + 'xy'[::-1] * 2":                   `"a-23yxyx"`,
		"return sorted(['bb', 'a'], key=len) + [max([1, 3], key=str)]":                  `["a","bb",3]`,
		"return [1 == 1.0, None != 0, 2 >= 3, 'a' <= 'b', 1 in {1: 2}]":                 `[true,true,false,true,true]`,
		"return {k: v for k, v in {'a': 1.0, 'b': ABSENT}.items()}":                     `{"a":1.0}`,
		"return [re.search('(a)(b)?', 'ca'), re.sub('a+', '-', 'baad'), sum([1, 2.5])]": `[["a","a",""],"b-d",3.5]`,
		"n = 0\nwhile n < 50000:\n    n += 1\nreturn n":                                 `50000`,
	} {
		if got := run(t, body); got != want {
			t.Errorf("%s\n got %s, want %s", body, got, want)
		}
	}
}

func TestCodeCannotOutgrowItsLimits(t *testing.T) {
	const wide = "a = []\nb = a\nfor i in range(9):\n    b = [b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b]\n"
	for body, want := range map[string]string{
		"while True:\n    pass":                                      "steps",
		"return f()":                                                 "nested",
		"return sorted([1], key=lambda x: f())":                      "nested",
		"return 'x' * 900000000":                                     "bytes",
		"return 900000000 * [0]":                                     "bytes",
		"s = 'x'\nwhile True:\n    s += s":                           "bytes",
		"s = [0]\nwhile True:\n    s.extend(s[:])":                   "bytes",
		"return list(range(2000000000))":                             "bytes",
		"return max(*range(2000000000))":                             "bytes",
		"s = 'x' * 100000\nreturn s.replace('', s)":                  "bytes",
		"s = 'x' * 100000\nreturn s.join(['a'] * 100000)":            "bytes",
		"s = 'x' * 100000\nreturn ('{0}' * 100000).format(s)":        "bytes",
		"s = 'x' * 100000\nreturn '%(a)s' * 100000 % {'a': s}":       "bytes",
		"s = 'x' * 100000\nreturn re.sub('', s, s)":                  "bytes",
		"s = 'x' * 1000000\nreturn [s[1:] for i in range(99999)]":    "bytes",
		"n = 3\nwhile True:\n    n *= n":                             "bits",
		"return int('9' * 1000000)":                                  "bits",
		wide + "return str(b)":                                       "bytes",
		wide + "return b == b":                                       "bytes",
		wide + "return b":                                            "bytes",
		"t = ()\nfor i in range(60):\n    t = (t, t)\nreturn {t: 1}": "bytes",
		"a = []\na.append(a)\nreturn a":                              "holds itself",
	} {
		if got := run(t, body); !strings.HasPrefix(got, "edits.star:") || !strings.Contains(got, want) {
			t.Errorf("%s\n got %.200s, want an error about %s", body, got, want)
		}
	}
}

func TestAFileCannotHoldAValueTooLargeToFreeze(t *testing.T) {
	for _, use := range []string{"", "start(lambda db=t: db)\nt = None"} {
		if _, err := Load("edits.star", "t = ()\nfor i in range(60):\n    t = (t, t)\n"+use); err == nil {
			t.Errorf("it loads, with %q", use)
		}
	}
}

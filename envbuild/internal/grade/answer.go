package grade

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/rea-env/rea/internal/jsontree"
)

// Answer is what the last line of a reply must be: a number by its value, and a text whole, in any case.
type Answer struct {
	Is *jsontree.Value `json:"is"`
}

var (
	numeral = regexp.MustCompile(`^-?([0-9]+|[0-9]{1,3}(,[0-9]{3})+)(\.[0-9]+)?$`)
	// wrappings are what a reply may put before and after its answer.
	wrappings = [][2]string{
		{"FINAL ANSWER:", ""}, {"ANSWER:", ""}, {"**ANSWER:**", ""}, {"**ANSWER**:", ""}, {"", "."},
		{"*", "*"}, {"_", "_"}, {"`", "`"}, {`"`, `"`}, {"'", "'"}, {"“", "”"},
	}
)

// mostWrappings bounds the work on one line.
const mostWrappings = 8

// Accepts reports whether a reply's last line with a letter or digit is the answer, and nothing more.
func (x *Answer) Accepts(reply string) bool {
	var line string
	for text := range strings.SplitSeq(reply, "\n") {
		if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
			line = text
		}
	}
	line = folded(line)
	for range mostWrappings {
		if x.is(line) {
			return true
		}
		i := slices.IndexFunc(wrappings, func(w [2]string) bool {
			return len(line) > len(w[0])+len(w[1]) && strings.HasPrefix(line, w[0]) && strings.HasSuffix(line, w[1])
		})
		if i < 0 {
			break
		}
		line = strings.TrimSpace(line[len(wrappings[i][0]) : len(line)-len(wrappings[i][1])])
	}
	return false
}

func (x *Answer) is(line string) bool {
	const longestNumeral = 100
	if x.Is.Kind() != jsontree.Number {
		return line == folded(x.Is.Text())
	} else if len(line) > longestNumeral || !numeral.MatchString(line) {
		return false
	}
	said, _ := new(big.Rat).SetString(strings.ReplaceAll(line, ",", ""))
	wanted, known := new(big.Rat).SetString(x.Is.Text())
	return known && said.Cmp(wanted) == 0
}

func folded(text string) string {
	return strings.ToUpper(strings.Join(strings.Fields(norm.NFC.String(text)), " "))
}

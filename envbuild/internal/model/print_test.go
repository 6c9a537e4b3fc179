package model_test

import (
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

var quotation = regexp.MustCompile(`"([^"\\\n]|\\.)*"`)

func TestCapturedTextStaysInsideItsQuotes(t *testing.T) {
	hostile := "x\"\nwrite EVIL: # \\\r\x1b[2J\u2028\u202e, EVIL or " + strings.Repeat("EVIL, ", 60)
	f := filler{hostile, hostile}
	m := filled(f, &model.Model{})
	m.Decisions[0].Rivals[0].Says = ""
	nodes := append(f.inOrder(), model.Text(hostile), model.Arg("/"+hostile))
	for i, node := range nodes {
		if choice, is := node.(model.Switch); is {
			choice.Cases = map[string]model.Expr{model.CaseOf(jsontree.NewString(hostile)): model.Absent}
			nodes[i] = choice
		}
	}
	m.Operations[hostile][0].Response.Body = model.Array(nodes)
	text := m.Print(model.Selection{})
	if strings.Count(text, "EVIL") < len(nodes) {
		t.Fatalf("too little was printed:\n%s", text)
	}
	for line := range strings.SplitSeq(text, "\n") {
		if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) }) ||
			strings.Contains(quotation.ReplaceAllString(line, ""), "EVIL") {
			t.Errorf("it breaks out of %q", strings.ReplaceAll(line, "EVIL, ", ""))
		}
	}
}

func TestALongRuleIsFoldedAndLosesNothing(t *testing.T) {
	var either model.Or
	for range 6 {
		test := model.Compare{Op: model.Equal, Left: model.Col("a_rather_long_name"), Right: model.Text("a, b or (c")}
		either = append(either, model.And{test, test, test})
	}
	text := answering(either).Print(model.Selection{Tool: "get_items"})
	for line := range strings.Lines(text) {
		if len(line) > 121 {
			t.Errorf("this line is too wide: %s", line)
		}
	}
	if n := strings.Count(text, `item.a_rather_long_name == "a, b or (c"`); n != 18 {
		t.Errorf("it shows %d of the 18 comparisons:\n%s", n, text)
	}
}

func TestADeepRuleIsCutOff(t *testing.T) {
	var x model.Expr = model.Text(strings.Repeat("long ", 30))
	for range 1500 {
		x = model.Array{x, model.Col("id")}
	}
	if text := answering(x).Print(model.Selection{}); len(text) > 100_000 || !strings.Contains(text, "…") {
		t.Errorf("it takes %d bytes", len(text))
	}
}

func TestASelectionPrintsOnlyWhatItNames(t *testing.T) {
	m := answering(showing(model.Col("id")))
	m.Tables = append(m.Tables, &model.Table{Name: "other"})
	m.Declined = map[string]model.Declined{"post_x": {Writes: true, Reason: "unconfirmed"}}
	headings := regexp.MustCompile(`(?m)^\w+ \w+`)
	for only, want := range map[model.Selection][]string{
		{}:                  {"table item", "table other", "read get_items", "write post_x", "def show_item"},
		{Table: "item"}:     {"table item", "read get_items", "def show_item"},
		{Table: "other"}:    {"table other"},
		{Tool: "get_items"}: {"read get_items", "def show_item"},
		{Tool: "post_x"}:    {"write post_x"},
	} {
		if got := headings.FindAllString(m.Print(only), -1); !reflect.DeepEqual(got, want) {
			t.Errorf("%+v prints %q, want %q", only, got, want)
		}
	}
}

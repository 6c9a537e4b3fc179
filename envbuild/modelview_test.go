package envbuild

import (
	"os"
	"strings"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

func printed(t *testing.T, path string) *jsontree.Value {
	t.Helper()
	e, err := ProjectModel(t.Context(), Capture{Path: path}, View{Limit: new(10_000)})
	check(t, err)
	return e.NormalizedResult
}

func TestPagesOfAModelAreWholeLinesThatMakeUpItsText(t *testing.T) {
	parent := exampleCapture(t, "helpdesk.har")
	var text string
	for offset := new(0); offset != nil; {
		page := resultOf(t, parent, View{Kind: ViewModel, Offset: offset, Limit: new(50)})
		part := page.Get("text").Text()
		next, more := page.Get("next_offset").Int()
		if !strings.HasSuffix(part, "\n") || more && strings.Count(part, "\n") != 50 {
			t.Errorf("the page at %d is %q", *offset, part)
		}
		if text, offset = text+part, nil; more {
			offset = new(int(next))
		}
	}
	directory, _ := exampleBundle(t, Output{})
	if whole := printed(t, directory).Get("text").Text(); text != whole || strings.Count(text, "\n") <= 50 {
		t.Errorf("the capture's pages are\n%s\nand its bundle's model is\n%s", text, whole)
	}
}

func TestABundleShowsItsStoredModelOrElseWhatItsServerLearns(t *testing.T) {
	directory, found := exampleBundle(t, Output{})
	rewriteModel(t, found.Model, func(m *model.Model) {
		m.Tables[0].Columns = append(m.Tables[0].Columns, &model.Column{Name: "only_in_the_file"})
	})
	for _, stored := range []bool{true, false} {
		result := printed(t, directory)
		if text := result.Get("text").Text(); result.Get("stored").IsTrue() != stored ||
			strings.Contains(text, "only_in_the_file") != stored || !strings.Contains(text, "table ticket:") {
			t.Errorf("with stored %v, the view is %s", stored, result)
		}
		check(t, os.RemoveAll(found.Model))
	}
}

func TestAnUnknownNameGetsTheNearest(t *testing.T) {
	known := []string{"delete_orders_by_id", "get_orders", "get_users", "post_orders_refund_by_id", "post_users"}
	for name, want := range map[string]string{
		"get_oders": "get_orders", "GET_USERS": "get_users", "post_user": "post_users",
		"orders_refund": "post_orders_refund_by_id",
	} {
		problem := fault.From(checkAmong("tool", name, known))
		if !strings.HasPrefix(problem.Remediation.Action, `The nearest are "`+want+`"`) {
			t.Errorf("%s: %s", problem.Message, problem.Remediation.Action)
		}
	}
}

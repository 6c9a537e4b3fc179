package scenario

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
)

//go:embed element.js
var elementScript string

// findScript returns the first elements that a selector matches in a document and its open shadow roots, those that
// are shown before the others.
const findScript = `(document, selector, testID, most) => {
  const shown = [], hidden = [];
  const search = root => {
    for (const element of root.querySelectorAll(selector || '[data-testid="' + CSS.escape(testID) + '"]')) {
      const box = element.getBoundingClientRect();
      const shows = box.width > 0 && box.height > 0 && getComputedStyle(element).visibility === 'visible';
      (shows ? shown : hidden).push(element);
    }
    for (const element of root.querySelectorAll('*')) if (element.shadowRoot) search(element.shadowRoot);
  };
  search(document);
  return [...shown, ...hidden].slice(0, most);
}`

func (l locator) String() string {
	switch l.Kind {
	case "css":
		return fmt.Sprintf("the selector %q", l.Selector)
	case "test_id":
		return fmt.Sprintf("the test id %q", l.Value)
	}
	return fmt.Sprintf("the %s %q", l.Role, l.Name)
}

// mostMatches is how many of a locator's elements are fetched, and so described when it has several.
const mostMatches = 5

// find returns the first elements that a locator matches in the document itself.
func (d document) find(ctx context.Context, l locator, most int) (elements []element, err error) {
	if l.Kind == "role" {
		return d.findByRole(ctx, l, most)
	}
	script := invocation("("+findScript+").bind(null, this)", l.Selector, l.Value, most)
	found, err := cdp.Call(ctx, d.session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{ObjectID: d.object,
		FunctionDeclaration: "function () { return " + script + " }", Silent: new(true)})
	if err = cmp.Or(err, decodeResult(found.Result, found.ExceptionDetails, nil)); err != nil {
		return nil, err
	}
	items, err := cdp.Call(ctx, d.session, runtime.GetProperties,
		runtime.GetPropertiesParams{ObjectID: found.Result.ObjectID, OwnProperties: new(true)})
	for _, item := range items.Result {
		if item.Enumerable && item.Value != nil {
			elements = append(elements, element{d.session, item.Value.ObjectID, d.owner})
		}
	}
	return elements, err
}

func (d document) findByRole(ctx context.Context, l locator, most int) (elements []element, err error) {
	tree, err := cdp.Call(ctx, d.session, accessibility.GetFullAXTree,
		accessibility.GetFullAXTreeParams{FrameID: d.frame})
	for _, node := range tree.Nodes {
		if !node.Ignored && roleOf(node) == l.Role && axText(node.Name) == oneLine(l.Name) && len(elements) < most {
			resolved, err := d.resolve(ctx, node.BackendDOMNodeID)
			if err != nil {
				return nil, err
			}
			elements = append(elements, resolved)
		}
	}
	return elements, err
}

// roleOf returns a node's role as locators name it. They have no role for a search box but textbox.
func roleOf(node *accessibility.Node) string {
	return strings.Replace(axText(node.Role), "searchbox", "textbox", 1)
}

func axText(v *accessibility.Value) string {
	if v == nil {
		return ""
	}
	text := string(v.Value)
	_ = json.Unmarshal(v.Value, &text) // what is no string keeps its JSON spelling
	return oneLine(text)
}

// oneLine evens out white space, and drops the glyphs of icon fonts, which nobody reads as part of a name.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Co, r)
	}), " ")
}

// outcome is what element.js returns.
type outcome struct {
	Waiting string
	Refused string
	Holds   bool
	Where   string
	X, Y    float64
}

// operate does an operation of element.js. Whether an element shows, and where, also depends on the frames around it.
func (e element) operate(ctx context.Context, operation, text string) (outcome, error) {
	result, err := e.run(ctx, operation, text)
	for owner := e.owner; owner != nil && err == nil; owner = owner.owner {
		if operation == "visible" && result.Holds {
			result, err = owner.run(ctx, operation, "")
		} else if operation == "point" && result.Waiting == "" {
			result, err = owner.run(ctx, "through", [2]float64{result.X, result.Y})
		}
	}
	return result, err
}

func (e element) run(ctx context.Context, operation string, argument any) (result outcome, _ error) {
	script := invocation("("+elementScript+").bind(this)", operation, argument)
	answer, err := cdp.Call(ctx, e.session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{ObjectID: e.object,
		FunctionDeclaration: "function () { return " + script + " }",
		AwaitPromise:        new(true), ReturnByValue: new(true), Silent: new(true)})
	if err == nil {
		err = decodeResult(answer.Result, answer.ExceptionDetails, &result)
	}
	return result, err
}

// poll looks for a locator's elements until ready says that the wait is over, or else what it is waiting for.
// A protocol error is only a reason to look again, since the page may be between two documents.
func (t *tab) poll(ctx context.Context, l locator, ready func(elements []element) (waiting string, err error)) error {
	waiting := "the page was too busy to answer"
	s := &search{tab: t, locator: l}
	defer s.end()
	for {
		elements, err := s.find(ctx)
		var script scriptError
		if errors.As(err, &script) {
			return failure(fmt.Sprintf("%s cannot be used: %s", l, script),
				"Write the selector as plain CSS; to pick by text, use a role locator.")
		} else if err == nil {
			reason, err := ready(elements)
			var final *stepError
			if errors.As(err, &final) || err == nil && reason == "" {
				return err
			} else if err == nil {
				waiting = reason
			}
		}
		if !sleep(ctx, 2*pollInterval) {
			return failure(fmt.Sprintf("timed out waiting for %s: %s", l, waiting),
				"Compare the locator with page_controls and page_text, which show what the page held. "+
					"If the page is only slow, raise timeout_ms.")
		}
	}
}

func ambiguous(ctx context.Context, l locator, elements []element) error {
	var places []string
	for _, e := range elements {
		described, err := e.operate(ctx, "where", "")
		if err != nil {
			return err
		}
		places = append(places, described.Where)
	}
	return failure(fmt.Sprintf("%s matches several elements, among them: %s", l, strings.Join(places, "; ")),
		"Narrow the locator until it matches one, for example with a CSS selector made from one of these.")
}

// await does an operation of element.js on a locator's one element, as soon as the element is ready for it.
func (t *tab) await(ctx context.Context, l locator, operation, text string) (result outcome, err error) {
	err = t.poll(ctx, l, func(elements []element) (string, error) {
		if len(elements) == 0 {
			return "nothing matches", nil
		} else if len(elements) > 1 {
			return "", ambiguous(ctx, l, elements)
		}
		var err error
		if result, err = elements[0].operate(ctx, operation, text); result.Refused != "" {
			err = failure(fmt.Sprintf("%s does not suit this action: %s", l, result.Refused),
				"Pick another element or another action.")
		}
		return result.Waiting, err
	})
	return result, err
}

// waitFor waits until one of a locator's elements is attached or visible, or until all are detached or hidden.
func (t *tab) waitFor(ctx context.Context, l locator, state string) error {
	return t.poll(ctx, l, func(elements []element) (string, error) {
		count, leaving := len(elements), state == "detached" || state == "hidden"
		switch {
		case count == 0 && leaving, count > 0 && state == "attached":
			return "", nil
		case count == 0:
			return "nothing matches", nil
		case state == "detached":
			return "it is still on the page", nil
		}
		shown := false
		for _, e := range elements {
			visible, err := e.operate(ctx, "visible", "")
			if err != nil {
				return "", err
			}
			shown = shown || visible.Holds
		}
		if shown == leaving {
			return "it is not " + state, nil
		}
		return "", nil
	})
}

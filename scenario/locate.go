package scenario

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"
)

//go:embed element.js
var elementScript string

// findScript returns the one element that a selector matches, in the document or its open shadow roots, or else
// how many there are.
const findScript = `(selector, testID) => {
  const found = [];
  const search = root => {
    found.push(...root.querySelectorAll(selector || '[data-testid="' + CSS.escape(testID) + '"]'));
    for (const element of root.querySelectorAll('*')) if (element.shadowRoot) search(element.shadowRoot);
  };
  search(document);
  return found.length === 1 ? found[0] : found.length;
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

// find counts the elements that a locator matches, and returns the element if it is the only one.
func (t *tab) find(ctx context.Context, l locator) (runtime.RemoteObjectID, int, error) {
	if l.Kind == "role" {
		return t.findByRole(ctx, l)
	}
	answer, err := cdp.Call(ctx, t, runtime.Evaluate, runtime.EvaluateParams{Expression: invocation(findScript, l.Selector, l.Value), Silent: new(true)})
	if err != nil {
		return "", 0, err
	}
	count := 1
	err = decodeResult(answer.Result, answer.ExceptionDetails, &count)
	return answer.Result.ObjectID, count, err
}

func (t *tab) findByRole(ctx context.Context, l locator) (runtime.RemoteObjectID, int, error) {
	tree, err := cdp.Call(ctx, t, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	if err != nil {
		return "", 0, err
	}
	var matches []cdp.BackendNodeID
	for _, node := range tree.Nodes {
		if !node.Ignored && roleOf(node) == l.Role && axText(node.Name) == oneLine(l.Name) {
			matches = append(matches, node.BackendDOMNodeID)
		}
	}
	if len(matches) != 1 {
		return "", len(matches), nil
	}
	resolved, err := cdp.Call(ctx, t, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: matches[0]})
	if err != nil {
		return "", 0, err
	}
	return resolved.Object.ObjectID, 1, nil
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

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// outcome is what element.js returns.
type outcome struct {
	Waiting string
	Refused string
	Holds   bool
	X, Y    float64
}

func (t *tab) operate(ctx context.Context, element runtime.RemoteObjectID, operation, text string) (outcome, error) {
	var result outcome
	answer, err := cdp.Call(ctx, t, runtime.CallFunctionOn, runtime.CallFunctionOnParams{ObjectID: element,
		FunctionDeclaration: fmt.Sprintf("function () { return %s }", invocation("("+elementScript+").bind(this)", operation, text)),
		AwaitPromise:        new(true), ReturnByValue: new(true), Silent: new(true)})
	if err != nil {
		return result, err
	}
	err = decodeResult(answer.Result, answer.ExceptionDetails, &result)
	return result, err
}

// poll looks for a locator's elements until ready says that the wait is over, or else what it is waiting for.
// A protocol error is only a reason to look again, since the page may be between two documents.
func (t *tab) poll(ctx context.Context, l locator, ready func(element runtime.RemoteObjectID, count int) (waiting string, err error)) error {
	waiting := "the page was too busy to answer"
	for {
		element, count, err := t.find(ctx, l)
		var script scriptError
		if errors.As(err, &script) {
			return failure(fmt.Sprintf("%s cannot be used: %s", l, script), "Write the selector as plain CSS; to pick by text, use a role locator.")
		} else if err == nil {
			reason, err := ready(element, count)
			var final *stepError
			if errors.As(err, &final) || err == nil && reason == "" {
				return err
			} else if err == nil {
				waiting = reason
			}
		}
		if !sleep(ctx, 2*pollInterval) {
			return failure(fmt.Sprintf("timed out waiting for %s: %s", l, waiting),
				"Compare the locator with page_controls and page_text, which show what the page held. If the page is only slow, raise timeout_ms.")
		}
	}
}

func ambiguous(l locator, count int) error {
	return failure(fmt.Sprintf("%s matches %d elements", l, count), "Narrow the locator until it matches one, for example with a CSS selector that names a parent.")
}

// await does an operation of element.js on a locator's one element, as soon as the element is ready for it.
func (t *tab) await(ctx context.Context, l locator, operation, text string) (result outcome, err error) {
	err = t.poll(ctx, l, func(element runtime.RemoteObjectID, count int) (string, error) {
		if count == 0 {
			return "nothing matches", nil
		} else if count > 1 {
			return "", ambiguous(l, count)
		}
		var err error
		if result, err = t.operate(ctx, element, operation, text); result.Refused != "" {
			err = failure(fmt.Sprintf("%s does not suit this action: %s", l, result.Refused), "Pick another element or another action.")
		}
		return result.Waiting, err
	})
	return result, err
}

// waitFor waits until a locator's element is attached, detached, visible or hidden.
func (t *tab) waitFor(ctx context.Context, l locator, state string) error {
	return t.poll(ctx, l, func(element runtime.RemoteObjectID, count int) (string, error) {
		leaving := state == "detached" || state == "hidden"
		switch {
		case count == 0 && leaving, count == 1 && state == "attached":
			return "", nil
		case count == 0:
			return "nothing matches", nil
		case state == "detached":
			return "it is still on the page", nil
		case count > 1:
			return "", ambiguous(l, count)
		}
		visible, err := t.operate(ctx, element, "visible", "")
		if visible.Holds == leaving {
			return "it is not " + state, err
		}
		return "", err
	})
}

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
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"
)

//go:embed element.js
var elementScript string

// findScript returns the elements that a selector matches, in the document and its open shadow roots.
const findScript = `(selector, testID) => {
  const found = [];
  const search = root => {
    found.push(...root.querySelectorAll(selector || '[data-testid="' + CSS.escape(testID) + '"]'));
    for (const element of root.querySelectorAll('*')) if (element.shadowRoot) search(element.shadowRoot);
  };
  search(document);
  return found;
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

// find returns the first elements that a locator matches.
func (t *tab) find(ctx context.Context, l locator) (elements []runtime.RemoteObjectID, err error) {
	if l.Kind == "role" {
		return t.findByRole(ctx, l)
	}
	found, err := cdp.Call(ctx, t, runtime.Evaluate, runtime.EvaluateParams{Silent: new(true),
		Expression: fmt.Sprintf("%s.slice(0, %d)", invocation(findScript, l.Selector, l.Value), mostMatches)})
	if err = cmp.Or(err, decodeResult(found.Result, found.ExceptionDetails, nil)); err != nil {
		return nil, err
	}
	items, err := cdp.Call(ctx, t, runtime.GetProperties, runtime.GetPropertiesParams{ObjectID: found.Result.ObjectID, OwnProperties: new(true)})
	for _, item := range items.Result {
		if item.Enumerable && item.Value != nil {
			elements = append(elements, item.Value.ObjectID)
		}
	}
	return elements, err
}

func (t *tab) findByRole(ctx context.Context, l locator) (elements []runtime.RemoteObjectID, err error) {
	tree, err := cdp.Call(ctx, t, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	for _, node := range tree.Nodes {
		if !node.Ignored && roleOf(node) == l.Role && axText(node.Name) == oneLine(l.Name) && len(elements) < mostMatches {
			resolved, err := cdp.Call(ctx, t, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: node.BackendDOMNodeID})
			if err != nil {
				return nil, err
			}
			elements = append(elements, resolved.Object.ObjectID)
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
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Co, r) }), " ")
}

// outcome is what element.js returns.
type outcome struct {
	Waiting string
	Refused string
	Holds   bool
	Where   string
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
func (t *tab) poll(ctx context.Context, l locator, ready func(elements []runtime.RemoteObjectID) (waiting string, err error)) error {
	waiting := "the page was too busy to answer"
	for {
		elements, err := t.find(ctx, l)
		var script scriptError
		if errors.As(err, &script) {
			return failure(fmt.Sprintf("%s cannot be used: %s", l, script), "Write the selector as plain CSS; to pick by text, use a role locator.")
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
				"Compare the locator with page_controls and page_text, which show what the page held. If the page is only slow, raise timeout_ms.")
		}
	}
}

func (t *tab) ambiguous(ctx context.Context, l locator, elements []runtime.RemoteObjectID) error {
	var places []string
	for _, element := range elements {
		described, err := t.operate(ctx, element, "where", "")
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
	err = t.poll(ctx, l, func(elements []runtime.RemoteObjectID) (string, error) {
		if len(elements) == 0 {
			return "nothing matches", nil
		} else if len(elements) > 1 {
			return "", t.ambiguous(ctx, l, elements)
		}
		var err error
		if result, err = t.operate(ctx, elements[0], operation, text); result.Refused != "" {
			err = failure(fmt.Sprintf("%s does not suit this action: %s", l, result.Refused), "Pick another element or another action.")
		}
		return result.Waiting, err
	})
	return result, err
}

// waitFor waits until a locator's element is attached, detached, visible or hidden.
func (t *tab) waitFor(ctx context.Context, l locator, state string) error {
	return t.poll(ctx, l, func(elements []runtime.RemoteObjectID) (string, error) {
		count, leaving := len(elements), state == "detached" || state == "hidden"
		switch {
		case count == 0 && leaving, count == 1 && state == "attached":
			return "", nil
		case count == 0:
			return "nothing matches", nil
		case state == "detached":
			return "it is still on the page", nil
		case count > 1:
			return "", t.ambiguous(ctx, l, elements)
		}
		visible, err := t.operate(ctx, elements[0], "visible", "")
		if visible.Holds == leaving {
			return "it is not " + state, err
		}
		return "", err
	})
}

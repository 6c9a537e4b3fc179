package scenario

import (
	"context"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"
)

const (
	modifierAlt = 1 << iota
	modifierControl
	modifierMeta
	modifierShift
)

var modifiers = map[string]int64{"Alt": modifierAlt, "Control": modifierControl, "Meta": modifierMeta,
	"Shift": modifierShift}

// namedKeys indexes chromedp's keyboard by the names of KeyboardEvent.key.
var namedKeys = sync.OnceValue(func() map[string]rune {
	named := map[string]rune{"Space": ' '}
	for r, key := range kb.Keys {
		if lowest, ok := named[key.Key]; !ok || r < lowest {
			named[key.Key] = r
		}
	}
	return named
})

// parseKey turns a key such as "Enter" or "Control+a" into the event of pressing it.
func parseKey(spelled string) (input.DispatchKeyEventParams, bool) {
	down := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown}
	for {
		name, rest, _ := strings.Cut(spelled, "+")
		if modifiers[name] == 0 || rest == "" {
			break
		}
		down.Modifiers |= modifiers[name]
		spelled = rest
	}
	if r, ok := namedKeys()[spelled]; ok {
		key := kb.Keys[r]
		down.Key, down.Code, down.WindowsVirtualKeyCode = key.Key, key.Code, key.Windows
		if key.Print {
			down.Text = key.Text
		}
	} else if utf8.RuneCountInString(spelled) == 1 {
		down.Key, down.Text = spelled, spelled
	} else {
		return down, false
	}
	if down.Modifiers&^modifierShift != 0 {
		down.Text = "" // a shortcut types nothing
	} else if down.Modifiers == modifierShift && utf8.RuneCountInString(down.Key) == 1 {
		down.Key, down.Text = strings.ToUpper(down.Key), strings.ToUpper(down.Text)
	}
	return down, true
}

// press presses and releases a valid key.
func (t *tab) press(ctx context.Context, spelled string) error {
	event, _ := parseKey(spelled)
	if _, err := cdp.Call(ctx, t, input.DispatchKeyEvent, event); err != nil {
		return err
	}
	event.Type, event.Text = input.DispatchKeyEventTypeKeyUp, ""
	_, err := cdp.Call(ctx, t, input.DispatchKeyEvent, event)
	return err
}

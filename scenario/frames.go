package scenario

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

const (
	mostFrames    = 50              // that one search enters
	framePatience = 5 * time.Second // for one frame, so that a stuck advertisement holds up no step for good
)

// element is a node in a page or in one of its frames.
type element struct {
	session *chromedp.Target
	object  runtime.RemoteObjectID
	owner   *element // the frame's element in the document above; nil in the page itself
}

// document is the root of a page or a frame.
type document struct {
	element
	frame cdp.FrameID
}

func rootOf(ctx context.Context, session *chromedp.Target, owner *element) (document, error) {
	found, err := cdp.Call(ctx, session, runtime.Evaluate,
		runtime.EvaluateParams{Expression: "document", Silent: new(true)})
	if err != nil {
		return document{}, err
	}
	return document{element{session, found.Result.ObjectID, owner}, cdp.FrameID(session.TargetID)}, nil
}

// search looks for a locator's elements, any number of times. It must be ended.
type search struct {
	tab     *tab
	locator locator
	entered int
	apart   map[cdp.FrameID]*chromedp.Target // the frames of other sites, which have processes of their own
	detach  []context.CancelFunc
}

func (s *search) end() {
	for _, detach := range s.detach {
		detach()
	}
}

func (s *search) find(ctx context.Context) ([]element, error) {
	page, err := rootOf(ctx, s.tab.Target, nil)
	if s.entered = 0; err != nil {
		return nil, err
	}
	return s.within(ctx, page)
}

// within returns the first matches in a document or, if it has none, in its frames.
func (s *search) within(ctx context.Context, d document) ([]element, error) {
	found, err := d.find(ctx, s.locator, mostMatches)
	if len(found) > 0 || err != nil {
		return found, err
	}
	owners, err := d.find(ctx, locator{Kind: "css", Selector: "iframe, frame"}, mostFrames)
	for _, owner := range owners {
		if s.entered++; s.entered > mostFrames {
			break
		}
		brief, cancel := context.WithTimeout(ctx, framePatience)
		if inner, err := s.enter(brief, &owner); err == nil { // one that is not loaded, or has gone, holds nothing
			inside, _ := s.within(brief, inner)
			found = append(found, inside...)
		}
		cancel()
	}
	return found, cmp.Or(err, ctx.Err())
}

func (s *search) enter(ctx context.Context, owner *element) (document, error) {
	described, err := cdp.Call(ctx, owner.session, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: owner.object})
	if err != nil {
		return document{}, err
	}
	node := described.Node
	if node.ContentDocument != nil {
		root, err := owner.resolve(ctx, node.ContentDocument.BackendNodeID)
		root.owner = owner
		return document{root, node.FrameID}, err
	}
	if s.apart[node.FrameID] == nil {
		if err := s.attach(ctx, node.FrameID); err != nil {
			return document{}, err
		}
	}
	root, err := rootOf(ctx, s.apart[node.FrameID], owner)
	if err != nil {
		delete(s.apart, node.FrameID) // it may have moved to another process
	}
	return root, err
}

func (s *search) attach(ctx context.Context, frame cdp.FrameID) error {
	if frame == "" {
		return errors.New("the element holds no frame")
	}
	life, detach := chromedp.NewContext(s.tab.gone, chromedp.WithTargetID(target.ID(frame)),
		chromedp.WithDetachOnCancel())
	defer context.AfterFunc(ctx, detach)()
	if s.detach = append(s.detach, detach); s.apart == nil {
		s.apart = map[cdp.FrameID]*chromedp.Target{}
	}
	err := chromedp.Do(life)
	if err == nil {
		s.apart[frame] = chromedp.FromContext(life).Target
	}
	return err
}

// resolve returns another node of the same document.
func (e element) resolve(ctx context.Context, node cdp.BackendNodeID) (element, error) {
	resolved, err := cdp.Call(ctx, e.session, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: node})
	if err == nil {
		e.object = resolved.Object.ObjectID
	}
	return e, err
}

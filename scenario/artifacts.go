package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/limits"
)

// A page that is busy or gone gets this long to yield its artifacts, and to describe itself after a failure.
const (
	artifactPatience    = 10 * time.Second
	descriptionPatience = 10 * time.Second // for a page that does not answer at all
	controlsPatience    = 30 * time.Second
)

var artifactKinds = []string{"screenshot", "dom", "accessibility", "url"}

var controlRoles = strings.Fields(
	"button checkbox combobox dialog link listbox menuitem option radio slider spinbutton switch tab textbox")

func noArtifacts() map[string]capture.ScenarioArtifact {
	artifacts := map[string]capture.ScenarioArtifact{}
	for _, kind := range artifactKinds {
		artifacts[kind] = capture.ScenarioArtifact{State: capture.StateNotRequested}
	}
	return artifacts
}

// snapshot adds artifacts to a step.
func (r *run) snapshot(ctx context.Context, s *capture.ScenarioStep, kinds []string) {
	ctx, cancel := context.WithTimeout(ctx, artifactPatience)
	defer cancel()
	for _, kind := range kinds {
		r.artifactBytes -= len(s.Artifacts[kind].Text) + len(s.Artifacts[kind].Content)
		artifact, err := r.artifact(ctx, kind)
		size := len(artifact.Text) + len(artifact.Content)
		if err != nil {
			artifact = capture.ScenarioArtifact{State: "missing", Reason: "the page did not yield it: " + err.Error()}
		} else if r.artifactBytes+size > limits.ScenarioArtifacts {
			artifact = capture.ScenarioArtifact{State: "missing",
				Reason: "the scenario's artifacts have reached their size limit"}
		} else {
			r.artifactBytes += size
		}
		s.Artifacts[kind] = artifact
	}
}

func (r *run) artifact(ctx context.Context, kind string) (artifact capture.ScenarioArtifact, err error) {
	artifact = capture.ScenarioArtifact{State: capture.StateCaptured, MediaType: "text/plain"}
	switch kind {
	case "url":
		artifact.Text = r.tab.now().url
	case "dom":
		artifact.MediaType = "text/html"
		err = r.tab.evaluate(ctx, &artifact.Text, `() => document.documentElement?.outerHTML ?? ''`)
	case "accessibility":
		var text strings.Builder
		err = r.tab.walkAccessible(ctx, func(node *accessibility.Node, depth int) {
			text.WriteString(strings.Repeat("  ", depth) + "- " + nodeLine(node) + "\n")
		})
		artifact.Text = text.String()
	case "screenshot":
		var shot page.CaptureScreenshotResult
		shot, err = cdp.Call(ctx, r.tab, page.CaptureScreenshot, page.CaptureScreenshotParams{})
		artifact.MediaType, artifact.Content = "image/png", shot.Data
	}
	return artifact, err
}

// withholdScreenshots removes every screenshot of a session that had secrets: pixels cannot be redacted.
func withholdScreenshots(steps []capture.ScenarioStep) {
	for _, s := range steps {
		if s.Artifacts["screenshot"].State == capture.StateCaptured {
			s.Artifacts["screenshot"] = capture.ScenarioArtifact{State: "missing",
				Reason: "withheld, because the page could show a secret"}
		}
	}
}

// walkAccessible visits the accessibility tree in document order, leaving out nodes that say nothing.
func (t *tab) walkAccessible(ctx context.Context, visit func(node *accessibility.Node, depth int)) error {
	tree, err := cdp.Call(ctx, t, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	if err != nil || len(tree.Nodes) == 0 {
		return err
	}
	unvisited := map[accessibility.NodeID]*accessibility.Node{}
	for _, node := range tree.Nodes {
		unvisited[node.NodeID] = node
	}
	var walk func(id accessibility.NodeID, depth int, parentName string)
	walk = func(id accessibility.NodeID, depth int, parentName string) {
		node := unvisited[id]
		if node == nil {
			return
		}
		delete(unvisited, id)
		role, name := roleOf(node), axText(node.Name)
		silent := node.Ignored || role == "InlineTextBox" ||
			role == "StaticText" && (name == parentName || name == "") || role == "generic" && name == ""
		if !silent {
			visit(node, depth)
			depth, parentName = depth+1, name
		}
		for _, child := range node.ChildIDs {
			walk(child, depth, parentName)
		}
	}
	walk(tree.Nodes[0].NodeID, 0, "")
	return nil
}

// nodeLine spells a node as its role, name, value and state.
func nodeLine(node *accessibility.Node) string {
	line := strings.Replace(roleOf(node), "StaticText", "text", 1)
	if name := axText(node.Name); name != "" {
		line += fmt.Sprintf(" %q", name)
	}
	if text := axText(node.Value); text != "" {
		line += fmt.Sprintf(" = %q", text)
	}
	for _, property := range node.Properties {
		if slices.Contains([]string{"checked", "disabled", "expanded", "selected"}, string(property.Name)) &&
			axText(property.Value) == "true" {
			line += " [" + string(property.Name) + "]"
		}
	}
	return line
}

// describePage adds what the page holds to a failure, as far as the page will say. One that answers is waited for,
// since the list of its controls can take long on a busy machine.
func (r *run) describePage(ctx context.Context, f *capture.ScenarioFailure) {
	brief, cancel := context.WithTimeout(ctx, descriptionPatience)
	defer cancel()
	var held [2]string
	if r.tab.evaluate(brief, &held, `() => [document.title, document.body?.innerText ?? '']`) != nil {
		return
	}
	f.PageTitle, f.PageText = held[0], held[1]
	ctx, cancel = context.WithTimeout(ctx, controlsPatience)
	defer cancel()
	_ = r.tab.walkAccessible(ctx, func(node *accessibility.Node, _ int) {
		if slices.Contains(controlRoles, roleOf(node)) && len(f.PageControls) < limits.ScenarioListed {
			f.PageControls = append(f.PageControls, fmt.Sprintf("%s %q", roleOf(node), axText(node.Name)))
		}
	})
}

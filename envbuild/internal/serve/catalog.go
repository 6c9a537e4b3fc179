package serve

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/statedoc"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/textfile"
)

// Tool is one entry of the catalog, as the card and tools/list give it.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema *jsontree.Value `json:"inputSchema"`
}

// Warning is something that works but deserves a look.
type Warning struct{ Code, Message string }

// Some clients show an agent no more than the first of these counts of tools,
// and model APIs refuse more than the second.
const manyTools, tooManyTools = 40, 128

// Tools returns the catalog in manifest order. The caller must not change it.
func (e *Environment) Tools() []Tool { return e.catalog }

// Offers reports whether a tool is in the catalog, under whatever name.
func (e *Environment) Offers(tool *manifest.Tool) bool { return e.offered[tool.Name] != nil }

// Some clients cut a result at this many tokens. A result's JSON takes about three bytes for each.
const manyTokens, bytesPerToken = 25_000, 3

// Warnings says when the catalog, or a result, is longer than clients take.
func (e *Environment) Warnings() (all []Warning) {
	const advice = " Narrow the list with --include-tool or --exclude-tool (settings.include_tools or " +
		"exclude_tools over MCP)."
	switch n := len(e.catalog); {
	case n > tooManyTools:
		all = append(all, Warning{"too-many-tools",
			fmt.Sprintf("%d tools are served, and many model APIs refuse more than %d.", n, tooManyTools) + advice})
	case n > manyTools:
		all = append(all, Warning{"many-tools", fmt.Sprintf("%d tools are served, and some clients stop at %d.", n,
			manyTools) + advice})
	}
	var long []string
	for _, tool := range seq.Keep(e.replica.Manifest.Tools, e.Offers) {
		if seq.Some(e.replica.Exchanges(tool), func(x *replica.Exchange) bool {
			return min(len(x.Response.Bytes), e.options.MaxResultBytes) > manyTokens*bytesPerToken
		}) {
			long = append(long, tool.Name)
		}
	}
	if long != nil {
		all = append(all, Warning{"long-results", fmt.Sprintf(
			"Recorded answers of %s take more than about %d tokens, where some clients cut a result. "+
				"--max-result-bytes %d makes agents ask for less.",
			sample(long, shortSample, plain), manyTokens, manyTokens*bytesPerToken)})
	}
	return all
}

func (e *Environment) buildCatalog() error {
	chosen, err := e.chooseTools()
	if err != nil {
		return err
	}
	e.signatures, e.offered = map[*manifest.Tool]*signature{}, map[string]*signature{}
	for _, tool := range e.replica.Manifest.Tools {
		e.signatures[tool] = newSignature(e.replica, tool)
	}
	schema, short := (*signature).schema, map[*manifest.Tool]string{}
	if e.replica.Model != nil {
		schema = newAdvertiser(e.replica.Model).schema
	}
	if e.options.ShortNames {
		short = e.shortNames(chosen)
	}
	for _, tool := range chosen {
		s, name := e.signatures[tool], cmp.Or(short[tool], tool.Name)
		e.offered[tool.Name], e.offered[name] = s, s
		e.catalog = append(e.catalog, Tool{name, e.describe(tool), schema(s)})
	}
	e.addFormer()
	for tool := range short { // its long name is no longer listed, and can be called as a former tool's can
		if e.former[tool.Name] == nil && short[tool] != tool.Name {
			e.former[tool.Name] = func() *signature { return nil }
		}
	}
	for _, s := range e.listedFormer() {
		e.catalog = append(e.catalog, Tool{s.tool.Name, catalogWarning + " " + shown(s.tool.Method, plain) + " " +
			shown(s.tool.PathTemplate, display.Line), s.schema()})
	}
	if e.card = e.buildCard().Append(nil); len(e.card) > limits.Catalog {
		return fault.New(fault.ResourceConstraint,
			fmt.Sprintf("the catalog of %d tools takes %d bytes, more than the limit of %s", len(e.catalog),
				len(e.card), textfile.Size(limits.Catalog)),
			"Offer fewer tools with --include-tool or --exclude-tool (settings.include_tools or exclude_tools over "+
				"MCP), or use a smaller capture.").With("limit_bytes", limits.Catalog)
	}
	return nil
}

// chooseTools applies the filters. A pattern that matches no tool at all is taken for a typing mistake.
func (e *Environment) chooseTools() ([]*manifest.Tool, error) {
	all := e.replica.Manifest.Tools
	matchesFormer := func(pattern string) bool {
		return slices.ContainsFunc(e.replica.Manifest.Former,
			func(name string) bool { return matchesAny([]string{pattern}, &manifest.Tool{Name: name}) })
	}
	for _, filter := range []struct {
		option   string
		patterns []string
	}{{"include_tools", e.options.Include}, {"exclude_tools", e.options.Exclude}} {
		for _, pattern := range filter.patterns {
			if !slices.ContainsFunc(all, func(tool *manifest.Tool) bool {
				return matchesAny([]string{pattern}, tool)
			}) && !matchesFormer(pattern) {
				names := make([]string, len(all))
				for i, tool := range all {
					names[i] = tool.Name
				}
				return nil, badOption(filter.option, fmt.Sprintf("the pattern %q matches no tool", pattern),
					"Use a tool name, with * for any text. The tools are "+sample(names, limits.DisplaySample, plain)+
						".")
			}
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(tool *manifest.Tool) bool {
		return !e.replica.Offers(tool) || !e.admits(tool)
	})
	if len(chosen) == 0 && len(e.options.Include)+len(e.options.Exclude) > 0 &&
		!slices.ContainsFunc(e.options.Include, e.onlyFormer) {
		return nil, badOption("include_tools", "the filters leave no tool to serve",
			"Include more tools or exclude fewer. A withheld write is never served.")
	}
	return chosen, nil
}

func (e *Environment) admits(tool *manifest.Tool) bool {
	return !matchesAny(e.options.Exclude, tool) && (len(e.options.Include) == 0 || matchesAny(e.options.Include, tool))
}

func matchesAny(patterns []string, tool *manifest.Tool) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.TrimSpace(pattern), tool.Name) // a malformed pattern matches nothing
		return matched
	})
}

var intakeExtension = jsontree.MustParse(`{
	"uri": "urn:agentenv:intake/v1",
	"description": "data/add replaces the whole environment state with one ` + statedoc.Format +
	` document; data/get returns the current state in the same format.",
	"params": {
		"add": [
			{"part": "data", "format": "` + statedoc.Format + `", "load": "replace"},
			{"part": "file", "format": "` + statedoc.Format + `", "mimeTypes": ["application/json"], "load": "replace"}
		],
		"get": [{"part": "data", "format": "` + statedoc.Format + `"}]
	}
}`)

// buildCard gives paths that clients join to the address the card came from, so one card serves every episode.
func (e *Environment) buildCard() *jsontree.Value {
	extensions, operations := jsontree.NewNull(), array()
	if e.replica.Model != nil {
		extensions, operations = array(intakeExtension), jsontree.NewStrings([]string{"data/reset", "data/add",
			"data/get"})
	}
	tools := make([]*jsontree.Value, len(e.catalog))
	for i, tool := range e.catalog {
		tools[i] = object(member("name", text(tool.Name)), member("description", text(tool.Description)),
			member("inputSchema", tool.InputSchema))
	}
	return object(
		member("name", text(e.options.Name)), member("protocolVersion", text("1.0")),
		member("url", text("/agentenv")), member("preferredTransport", text("JSONRPC")),
		member("additionalInterfaces", array(object(member("url", text("/mcp")), member("transport", text("mcp"))))),
		member("capabilities", object(member("extensions", extensions), member("tools", array(tools...)),
			member("operations", operations))),
		member("children_environments", jsontree.NewNull()),
	)
}

// annotations describe the recorded method. No tool reaches the recorded application, so none is open-world.
func (e *Environment) annotations(tool *manifest.Tool) mcp.ToolAnnotation {
	reads := e.replica.Reads(tool)
	idempotent := slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace},
		tool.Method) && reads ||
		tool.Method == http.MethodPut || tool.Method == http.MethodDelete
	hints := mcp.ToolAnnotation{ReadOnlyHint: &reads, IdempotentHint: &idempotent, OpenWorldHint: new(false)}
	if tool.Method == http.MethodDelete {
		hints.DestructiveHint = new(true)
	}
	return hints
}

package manifest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/formatter"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// graphQLRequest is what a client sent, in a body or in the query string.
type graphQLRequest struct {
	document, name string
	variables      *jsontree.Value
}

func readGraphQL(sent *Call) graphQLRequest {
	member := func(name string) string { return cmp.Or(sent.Body.Get(name).Text(), sent.queryValue(name)) }
	g := graphQLRequest{cmp.Or(sent.Body.Text(), member("query")), member("operationName"), sent.Body.Get("variables")}
	if text := member("variables"); text != "" {
		g.variables, _ = jsontree.Parse([]byte(text))
	}
	if g.variables.Kind() != jsontree.Object {
		g.variables = jsontree.NewObject()
	}
	return g
}

func (g graphQLRequest) present() bool { return g.document != "" || g.name != "" }

// parse returns the operation that the request runs, or nil. A persisted query has a name and no document.
func (g graphQLRequest) parse() *Operation {
	if g.document == "" {
		if g.name == "" {
			return nil
		}
		if _, writes := verbOf(g.name); writes || strings.HasSuffix(g.name, "Mutation") {
			return &Operation{Style: GraphQL, Name: g.name, Kind: "mutation"}
		}
		return &Operation{Style: GraphQL, Name: g.name, Kind: "query"}
	}
	document, text := g.selected()
	if document == nil {
		return nil
	}
	return describeOperation(document, text)
}

// selected returns the document and its text, cut down to the one operation that the request runs.
func (g graphQLRequest) selected() (*ast.QueryDocument, string) {
	document := parseDocument(g.document)
	if document == nil || document.Operations.ForName(g.name) == nil {
		return nil, ""
	}
	if len(document.Operations) == 1 {
		return document, g.document
	}
	document.Operations = ast.OperationList{document.Operations.ForName(g.name)}
	return document, formatDocument(document)
}

func parseDocument(text string) *ast.QueryDocument {
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: text}, limits.GraphQLTokens)
	if err != nil {
		return nil
	}
	return document
}

func describeOperation(document *ast.QueryDocument, text string) *Operation {
	definition := document.Operations[0]
	op := &Operation{Style: GraphQL, Kind: string(definition.Operation), Document: text}
	roots := seq.Keep(fieldsOf(document), func(f placedField) bool { return f.root })
	for _, f := range roots {
		if !slices.Contains(op.Roots, f.Name) && (f.Name != "__typename" || len(roots) == 1) {
			op.Roots = append(op.Roots, f.Name)
		}
	}
	op.Name = cmp.Or(definition.Name, strings.Join(op.Roots, "_"))
	for _, v := range definition.VariableDefinitions {
		op.Variables = append(op.Variables, Variable{v.Variable, v.Type.String(),
			v.Type.NonNull && v.DefaultValue == nil, GraphQLValue(v.DefaultValue, nil)})
	}
	return op
}

func formatDocument(document *ast.QueryDocument) string {
	var text strings.Builder
	formatter.NewFormatter(&text, formatter.WithIndent(" ")).FormatQueryDocument(document)
	return text.String()
}

// isGraphQL takes the answer into account, as a search box may send anything under the name "query".
func isGraphQL(lines []*line) bool {
	return seq.Some(lines, func(l *line) bool {
		answered := l.Response.JSON.Get("data") != nil || l.Response.JSON.Get("errors") != nil
		return (answered || strings.Contains(strings.ToLower(l.Path), "graphql")) &&
			readGraphQL(l.sent()).parse() != nil
	})
}

func splitGraphQL(lines []*line) []operationGroup {
	operations := map[*line]*Operation{}
	for _, l := range lines {
		operations[l] = readGraphQL(l.sent()).parse()
	}
	// A persisted query, or a document that does not parse, goes with the document of its name.
	for _, l := range lines {
		if name := readGraphQL(l.sent()).name; name != "" && (operations[l] == nil || operations[l].Document == "") {
			if i := slices.IndexFunc(lines, func(other *line) bool {
				op := operations[other]
				return op != nil && op.Name == name && op.Document != ""
			}); i >= 0 {
				operations[l] = operations[lines[i]]
			}
		}
	}
	var groups []operationGroup
	for _, same := range seq.GroupBy(lines, func(l *line) string { return operations[l].key() }) {
		worked := slices.IndexFunc(same, func(l *line) bool {
			return l.succeeded() && l.Response.JSON.Get("errors").Len() == 0
		})
		groups = append(groups, operationGroup{operations[same[max(0, worked)]], same})
	}
	declares := seq.Some(groups, func(g operationGroup) bool {
		return g.operation != nil && len(g.operation.Variables) > 0
	})
	for i, g := range groups {
		var documents []*ast.QueryDocument
		for _, l := range g.lines {
			if document, _ := readGraphQL(l.sent()).selected(); document != nil {
				documents = append(documents, document)
			}
		}
		// A constant in a document that never changes is part of the operation, if the client uses variables at all.
		if len(documents) > 0 && (!declares || len(seq.GroupBy(documents, argumentsText)) > 1) {
			groups[i].operation = liftArguments(g.operation, documents)
		}
	}
	return groups
}

func (op *Operation) key() string {
	if op == nil {
		return ""
	}
	return op.Kind + " " + op.Name + " " + strings.Join(seq.SortedSet(op.Roots), " ")
}

// chooseGraphQL takes the tool of the same document, else the nearest one of the same kind and root field.
func (c *Call) chooseGraphQL(tools []*Tool, sent graphQLRequest) bool {
	i := slices.IndexFunc(tools, func(t *Tool) bool {
		op := t.Operation
		return op != nil && (sent.name == "" || sent.name == op.Name) &&
			(sent.document == "" || sent.document == op.Document)
	})
	if i >= 0 {
		c.Tool = tools[i]
	} else if op := sent.parse(); op != nil {
		best := 0
		for _, t := range tools {
			if score := op.likeness(t.Operation); score > best {
				c.Tool, best = t, score
			}
		}
	} else if i = slices.IndexFunc(tools, func(t *Tool) bool { return t.operationName() == sent.name }); i >= 0 {
		c.Tool = tools[i] // a document that does not parse has only its name
	}
	if c.Tool == nil {
		return false
	}
	c.unwrap()
	return true
}

// likeness is 0 for a recorded operation that cannot stand in for op.
func (op *Operation) likeness(recorded *Operation) int {
	if recorded == nil || recorded.Kind != op.Kind {
		return 0
	}
	shared := len(seq.Keep(op.Roots, func(root string) bool { return slices.Contains(recorded.Roots, root) }))
	if shared == 0 && (recorded.Document != "" || recorded.Name != op.Name) {
		return 0
	}
	score := 1
	if shared == len(op.Roots) && shared == len(recorded.Roots) {
		score += 1 << 20
	}
	if recorded.Name == op.Name {
		score += 1 << 10
	}
	return score + len(seq.Keep(op.Variables, func(v Variable) bool {
		return seq.Some(recorded.Variables, func(r Variable) bool { return r.Name == v.Name })
	}))
}

func (c *Call) setGraphQL(sent graphQLRequest) {
	c.dropQuery("query", "variables", "operationName", "extensions")
	c.Body, c.Document = sent.variables, cmp.Or(sent.document, c.Tool.Operation.Document)
	if c.Document != c.Tool.Operation.Document {
		if document, text := sent.selected(); document != nil {
			c.Document = text
			if c.bind(document); c.Document != sent.document {
				c.Written = sent.document
			}
		}
	}
}

// Covers reports whether a document selects no root field but those of the operation.
func (op *Operation) Covers(document string) bool {
	other := graphQLRequest{document: document}.parse()
	return other != nil && seq.Every(other.Roots, func(root string) bool { return slices.Contains(op.Roots, root) })
}

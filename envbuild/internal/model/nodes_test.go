package model_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
)

// declaredNodes reads the source for the types that have the method which marks a kind of node.
func declaredNodes(t *testing.T, marker string) (names []string) {
	paths, _ := filepath.Glob("*.go")
	for _, path := range paths {
		source, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range source.Decls {
			if method, is := declaration.(*ast.FuncDecl); is && method.Name.Name == marker {
				names = append(names, types.ExprString(method.Recv.List[0].Type))
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == "Local" })
}

func taggedNodes[T any](tags map[string]T) (names []string) {
	for _, node := range tags {
		names = append(names, strings.Replace(reflect.TypeOf(node).String(), "model.", "", 1))
	}
	slices.Sort(names)
	return names
}

func TestEveryKindOfNodeHasOneTag(t *testing.T) {
	for marker, tagged := range map[string][]string{
		"isExpr": taggedNodes(model.ExprTags), "isRowSet": taggedNodes(model.RowSetTags),
	} {
		if declared := declaredNodes(t, marker); !slices.Equal(declared, tagged) {
			t.Errorf("the types with %s are\n%v, but nodes.go has tags for\n%v", marker, declared, tagged)
		}
	}
	if _, taken := model.ExprTags["template"]; taken || len(items.nodes()) < len(model.ExprTags)+len(model.RowSetTags) {
		t.Error("one tag has two meanings")
	}
}

func TestEveryKindOfNodeIsStoredPrintedAndEvaluated(t *testing.T) {
	for tag, node := range items.nodes() {
		t.Run(tag, func(t *testing.T) {
			m, err := load(encode(t, answering(node)))
			if err != nil {
				t.Fatalf("it does not load, perhaps for want of an entry in validValues: %v", err)
			}
			if back := operationOf(m).Response.Body.(model.Each).Value; !reflect.DeepEqual(back, node) {
				t.Errorf("it comes back as %#v, not %#v", back, node)
			}
			if text := (model.Option{Rule: node}).String(); text == "" || text == "count()" {
				t.Error("the printer has no case for it")
			}
			defer func() {
				if cause := recover(); cause != nil {
					t.Errorf("the interpreter has no case for it: %v", cause)
				}
			}()
			if answer := getItems(m); answer.Source != interp.FromState && answer.Reason == "" {
				t.Errorf("it gives neither an answer nor a reason: %+v", answer)
			}
		})
	}
}

func TestEveryMemberHasANameInTheFile(t *testing.T) {
	model.Walk([]any{filled(items, &model.File{}), items.inOrder()}, func(part any) bool {
		if kind := reflect.Indirect(reflect.ValueOf(part)).Type(); kind.Kind() == reflect.Struct {
			for field := range kind.Fields() {
				if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" || name == "-" {
					t.Errorf("%s.%s has no json tag", kind.Name(), field.Name)
				}
			}
		}
		return true
	})
}

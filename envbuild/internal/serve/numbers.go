package serve

import (
	"fmt"
	"math"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// exactIntegers is the largest integer up to which a float64, and so JavaScript, holds every one.
const exactIntegers = 1<<53 - 1

func hasFraction(spelling string) bool { return strings.ContainsAny(spelling, ".eE") }

// asInteger respells a number such as 102.0 as 102, and returns any other value as it is. Many model APIs and gateways
// hold every number as a float.
func asInteger(v *jsontree.Value) *jsontree.Value {
	if v.Kind() == jsontree.Number && hasFraction(v.Text()) {
		if f, _ := v.Float(); f == math.Trunc(f) && math.Abs(f) <= exactIntegers {
			return jsontree.NewInt(int64(f))
		}
	}
	return v
}

// Inexact warns if the records of an offered tool hold an integer that JavaScript cannot.
func (e *Environment) Inexact() []Warning {
	tools := seq.Keep(e.replica.Manifest.Tools, func(t *manifest.Tool) bool {
		return e.offered[t.Name] != nil &&
			seq.Some(e.replica.Exchanges(t), func(x *replica.Exchange) bool { return holdsInexact(x.Response.JSON) })
	})
	if len(tools) == 0 {
		return nil
	}
	return []Warning{{"large-integers", fmt.Sprintf("The answers of %s, such as %s, hold integers beyond 2^53. "+
		"JavaScript clients round those in structuredContent. Have them read content[0].text, which is exact, "+
		"and send such ids as strings.", display.Count(len(tools), "tool"), tools[0].Name)}}
}

func holdsInexact(v *jsontree.Value) bool {
	f, _ := v.Float()
	return math.Abs(f) > exactIntegers && !hasFraction(v.Text()) || seq.Some(v.Items(), holdsInexact)
}

// wireText spells a value for a path or query string.
func (a *argument) wireText(value *jsontree.Value) string {
	if whole := asInteger(value); whole != value && !seq.Some(a.recorded, isDecimal) {
		return whole.Text()
	} else if value.IsScalar() {
		return value.Text()
	}
	return value.String()
}

func isDecimal(text string) bool {
	return strings.Contains(text, ".") && strings.Trim(text, "0123456789.-") == ""
}

// withIntegers applies asInteger to the members of a body under whose names the tool's records show only integers.
func (s *signature) withIntegers(body *jsontree.Value) *jsontree.Value {
	var integral map[string]bool
	var respell func(name string, v *jsontree.Value) *jsontree.Value
	respell = func(name string, v *jsontree.Value) *jsontree.Value {
		if whole := asInteger(v); whole != v {
			if integral == nil {
				integral = integralNames(s.replica.Exchanges(s.tool))
			}
			if integral[name] {
				return whole
			}
		}
		return jsontree.MapItems(v, func(i int, item *jsontree.Value) *jsontree.Value {
			return respell(nameAt(v, i, name), item)
		})
	}
	return respell("", body)
}

// nameAt names an object's member, and gives an array's items the array's name.
func nameAt(v *jsontree.Value, i int, own string) string {
	if v.Kind() == jsontree.Object {
		return v.Names()[i]
	}
	return own
}

func integralNames(exchanges []*replica.Exchange) map[string]bool {
	const enough = 20
	integral := map[string]bool{}
	var visit func(name string, v *jsontree.Value)
	visit = func(name string, v *jsontree.Value) {
		if so, seen := integral[name]; v.Kind() == jsontree.Number {
			integral[name] = (so || !seen) && !hasFraction(v.Text())
		}
		for i, item := range v.Items() {
			visit(nameAt(v, i, name), item)
		}
	}
	for _, x := range seq.Head(exchanges, enough) {
		visit("", x.Call.Body)
		visit("", x.Response.JSON)
	}
	return integral
}

package model

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rea-env/rea/internal/jsontree"
)

// Walk calls visit on a part of a model and on each node and struct within it, parents first and in a fixed order.
// It leaves out what lies within a part for which visit returns false. JSON values are not parts.
func Walk(part any, visit func(part any) bool) { walk(reflect.ValueOf(part), visit) }

var notParts = []reflect.Type{reflect.TypeFor[*jsontree.Value](), reflect.TypeFor[time.Time]()}

func walk(v reflect.Value, visit func(any) bool) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() || slices.Contains(notParts, v.Type()) {
		return
	}
	if (v.Kind() == reflect.Pointer || v.Type().PkgPath() != "") && !visit(v.Interface()) {
		return
	}
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			walk(v.Field(i), visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			walk(v.MapIndex(key), visit)
		}
	}
}

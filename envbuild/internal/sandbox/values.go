package sandbox

import (
	"fmt"
	"math"
	"math/big"
	"strconv"

	"go.starlark.net/starlark"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// FromJSON returns a new Starlark value. What is absent is None.
func FromJSON(v *jsontree.Value) starlark.Value {
	switch v.Kind() {
	case jsontree.Bool:
		return starlark.Bool(v.IsTrue())
	case jsontree.String:
		return starlark.String(v.Text())
	case jsontree.Number:
		if len(v.Text()) < limits.CodeIntegerBits/4 {
			if n, whole := new(big.Int).SetString(v.Text(), 10); whole {
				return starlark.MakeBigInt(n)
			}
		}
		f, _ := v.Float()
		return starlark.Float(f)
	case jsontree.Array:
		items := make([]starlark.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = FromJSON(item)
		}
		return starlark.NewList(items)
	case jsontree.Object:
		dict := starlark.NewDict(v.Len())
		for name, member := range v.Members() {
			_ = dict.SetKey(starlark.String(name), FromJSON(member)) // a string is hashable, and the dict is new
		}
		return dict
	}
	return starlark.None
}

// ToJSON returns the JSON of a value that has been counted, and so is finite. [Absent] gives nil.
func ToJSON(v starlark.Value) (*jsontree.Value, error) {
	switch v := v.(type) {
	case absent:
		return nil, nil
	case starlark.NoneType:
		return jsontree.NewNull(), nil
	case starlark.Bool:
		return jsontree.NewBool(bool(v)), nil
	case starlark.String:
		return jsontree.NewString(string(v)), nil
	case starlark.Int:
		return jsontree.NewNumber(v.String()), nil
	case starlark.Float:
		if f := float64(v); f == math.Trunc(f) && math.Abs(f) < 1e15 {
			return jsontree.NewNumber(strconv.FormatFloat(f, 'f', 1, 64)), nil
		} else if !math.IsInf(f, 0) && !math.IsNaN(f) {
			return jsontree.NewNumber(strconv.FormatFloat(f, 'g', -1, 64)), nil
		}
	case starlark.IterableMapping:
		return objectOf(v)
	case starlark.Iterable:
		var items []*jsontree.Value
		for item := range starlark.Elements(v) {
			converted, err := ToJSON(item)
			if err != nil {
				return nil, err
			} else if converted != nil {
				items = append(items, converted)
			}
		}
		return jsontree.NewArray(items...), nil
	}
	return nil, fmt.Errorf("JSON cannot hold the %s %.40s", v.Type(), v)
}

func objectOf(v starlark.IterableMapping) (*jsontree.Value, error) {
	var members []jsontree.Member
	for _, pair := range v.Items() {
		name, isText := starlark.AsString(pair[0])
		if !isText {
			return nil, fmt.Errorf("the names in a JSON object are strings, and %.40s is not", pair[0])
		}
		member, err := ToJSON(pair[1])
		if err != nil {
			return nil, err
		}
		members = append(members, jsontree.M(name, member))
	}
	return jsontree.NewObject(members...), nil
}

// Absent is no value at all: a member with it is left out.
var Absent starlark.Value = absent{}

type absent struct{}

func (absent) String() string        { return "ABSENT" }
func (absent) Type() string          { return "absent" }
func (absent) Freeze()               {}
func (absent) Truth() starlark.Bool  { return false }
func (absent) Hash() (uint32, error) { return 0, nil }

// Reply is an HTTP answer. Code may change the members of one that it has made or been given.
type Reply struct {
	Status  int
	Body    starlark.Value // Absent for none
	Headers *starlark.Dict
	Plain   bool // Body is text to send as it is
	frozen  bool
}

func (r *Reply) String() string { return fmt.Sprintf("reply(%d)", r.Status) }

// Type implements [starlark.Value], as the next methods do that and [starlark.HasSetField].
func (r *Reply) Type() string { return "reply" }

func (r *Reply) Freeze() {
	if !r.frozen {
		r.frozen = true
		starlark.Tuple{r.Body, r.Headers}.Freeze()
	}
}

func (r *Reply) Truth() starlark.Bool  { return true }
func (r *Reply) Hash() (uint32, error) { return 0, fmt.Errorf("unhashable type: %s", r.Type()) }
func (r *Reply) AttrNames() []string   { return []string{"body", "headers", "status"} }

func (r *Reply) Attr(name string) (starlark.Value, error) {
	return map[string]starlark.Value{"status": starlark.MakeInt(r.Status), "body": r.Body, "headers": r.Headers}[name],
		nil
}

func (r *Reply) SetField(name string, v starlark.Value) error {
	switch {
	case r.frozen:
		return fmt.Errorf("a reply that the file's top level made cannot change")
	case name == "body":
		r.Body = v
		return nil
	case name == "status":
		return r.setStatus(v)
	}
	return starlark.NoSuchAttrError("only a reply's status and body can be assigned")
}

func (r *Reply) setStatus(v starlark.Value) error {
	if err := starlark.AsInt(v, &r.Status); err != nil || r.Status < 200 || r.Status > 599 {
		return fmt.Errorf("%.40s is no HTTP status from 200 to 599", v)
	}
	return nil
}

func newReply(_ *starlark.Thread, f *starlark.Builtin, args starlark.Tuple, keywords []starlark.Tuple) (starlark.Value,
	error) {
	r := &Reply{Body: Absent, Headers: starlark.NewDict(0)}
	var status, text starlark.Value
	if err := starlark.UnpackArgs(f.Name(), args, keywords, "status", &status, "body?", &r.Body, "headers?", &r.Headers,
		"text?", &text); err != nil {
		return nil, err
	}
	if text != nil {
		r.Body, r.Plain = text, true
	}
	return r, r.setStatus(status)
}

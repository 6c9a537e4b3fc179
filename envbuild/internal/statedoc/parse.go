package statedoc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

// Problem is the first thing that is wrong with a document. It never repeats the document's own names or values.
type Problem struct {
	Pointer string // a JSON pointer; "" is the whole document
	Message string
}

func (p *Problem) Error() string { return cmp.Or(p.Pointer, "the document") + " " + p.Message }

// ParseText is Parse for the bytes of a file, which may be in UTF-16 or carry a byte-order mark.
func (c *Codec) ParseText(text []byte) (*interp.World, *Problem) {
	if len(text) > limits.Request {
		c.readingLarge.Lock()
		defer c.readingLarge.Unlock()
	}
	document, err := jsontree.ParseSharing(textfile.Decode(text))
	var syntax *jsontext.SyntacticError
	switch {
	case err == nil:
		return c.Parse(document)
	case errors.Is(err, jsontree.ErrTooDeep):
		return nil, &Problem{"", "is refused: " + err.Error()}
	case errors.Is(err, jsontext.ErrDuplicateName) && errors.As(err, &syntax):
		return nil, &Problem{"", fmt.Sprintf("repeats a member name at byte %d", syntax.ByteOffset)}
	case errors.As(err, &syntax):
		return nil, &Problem{"", fmt.Sprintf("is not valid JSON at byte %d", syntax.ByteOffset)}
	}
	return nil, &Problem{"", "is not one complete JSON value"}
}

// Parse checks a document and builds its world, with the clock and sequences restarted.
// One that another release wrote for the same capture is migrated to the served types,
// and its citations are recomputed.
func (c *Codec) Parse(document *jsontree.Value) (*interp.World, *Problem) {
	state := document.Get("rea_state")
	if problem := cmp.Or(
		object(document, "", []string{"rea_state"}),
		object(state, "/rea_state", []string{"version", "entities", "documents"}, "state_evidence_id",
			"capture_evidence_id", "types"),
	); problem != nil {
		return nil, problem
	}
	sameRelease, problem := c.checkOrigin(state)
	if problem = cmp.Or(problem, kind(state, "/rea_state", jsontree.Array, "entities", "documents")); problem != nil {
		return nil, problem
	}
	if !sameRelease {
		if state, problem = c.migrate(state); problem != nil {
			return nil, problem
		}
	}
	entities, problem := readAll(state, "entities", "repeats the type and id of an earlier entity", keyOf,
		func(item *jsontree.Value, at string) (interp.Entity, *Problem) {
			return c.entity(item, at, sameRelease)
		})
	if problem != nil {
		return nil, problem
	}
	documents, problem := readAll(state, "documents", "repeats the tool and path of an earlier document",
		func(d interp.Document) documentKey { return documentKey{d.Tool, d.Path} },
		func(item *jsontree.Value, at string) (interp.Document, *Problem) {
			return c.document(item, at, sameRelease)
		})
	if problem != nil {
		return nil, problem
	}
	return c.model.Load(entities, documents), nil
}

func (c *Codec) checkOrigin(state *jsontree.Value) (sameRelease bool, _ *Problem) {
	capture, stateID, types := state.Get("capture_evidence_id"), state.Get("state_evidence_id"), state.Get("types")
	sameRelease = stateID == nil || stateID.Text() == c.stateID
	switch {
	case !jsontree.Equal(state.Get("version"), jsontree.NewInt(1)):
		return false, &Problem{"/rea_state/version", "must be 1"}
	case capture != nil && capture.Text() != c.captureID && (sameRelease || !c.citesSameRecords(state)):
		return false, &Problem{"/rea_state/capture_evidence_id", "names another capture than the served one, " +
			c.captureID + "; if another release saved the state from the same recording, put that id here"}
	case !sameRelease && (capture == nil || stateID.Kind() != jsontree.String):
		return false, &Problem{"/rea_state/state_evidence_id", "names another state than the served one, " + c.stateID}
	case sameRelease && types != nil && !jsontree.Equal(types, c.types):
		return false, &Problem{"/rea_state/types",
			"differs from the served types; copy them from data/get, or leave the member out"}
	}
	return sameRelease, nil
}

// readAll reads each item of an array, and refuses the second with any one key.
func readAll[T any, K comparable](state *jsontree.Value, name, repeated string, key func(T) K,
	read func(*jsontree.Value, string) (T, *Problem)) ([]T, *Problem) {
	items := state.Get(name).Items()
	all, seen := make([]T, len(items)), make(map[K]bool, len(items))
	for i, item := range items {
		var problem *Problem
		if all[i], problem = read(item, ""); problem == nil && seen[key(all[i])] {
			problem = &Problem{"", repeated}
		}
		if problem != nil {
			problem.Pointer = fmt.Sprintf("/rea_state/%s/%d%s", name, i, problem.Pointer)
			return nil, problem
		}
		seen[key(all[i])] = true
	}
	return all, nil
}

func (c *Codec) entity(item *jsontree.Value, at string, sameRelease bool) (interp.Entity, *Problem) {
	entity := interp.Entity{Type: item.Get("type").Text(), Collection: item.Get("collection").Text(),
		ID:     item.Get("id").Text(),
		Fields: item.Get("fields")}
	if problem := cmp.Or(
		object(item, at, []string{"type", "collection", "id", "fields"}, "record_ordinals", "view_fields"),
		kind(item, at, jsontree.String, "type", "collection", "id"),
		kind(item, at, jsontree.Object, "fields", "view_fields"),
		kind(item, at, jsontree.Array, "record_ordinals"),
	); problem != nil {
		return entity, problem
	}
	info, recorded := c.typeByTemplate[entity.Type], c.startEntities[keyOf(entity)]
	if info == nil {
		return entity, &Problem{at + "/type", "is not the collection_template of a served type; data/get lists them"}
	}
	if !fitsTemplate(entity.Collection, entity.Type) {
		return entity, &Problem{at + "/collection",
			fmt.Sprintf("does not match the template %q segment by segment", entity.Type)}
	}
	if id := entity.Fields.Get(info.IDField); !id.IsScalar() || id.Text() != entity.ID {
		return entity, &Problem{at + "/id",
			fmt.Sprintf("must be the text of the identity field %q in fields", info.IDField)}
	}
	var problem *Problem
	if entity.Fields, problem = c.mergeViews(entity.Fields, item.Get("view_fields"), info,
		at+"/view_fields"); problem != nil {
		return entity, problem
	}
	if cited := item.Get("record_ordinals"); sameRelease && cited.Len() > 0 &&
		!jsontree.Equal(cited, numbers(recorded.Ordinals)) {
		return entity, &Problem{at + "/record_ordinals", "must be the records that show this entity, or be left out"}
	}
	entity.Fields, problem = callerData(entity.Fields, recorded.Fields, at+"/fields")
	entity.Ordinals = c.entityCitations(entity)
	return entity, problem
}

// mergeViews folds view_fields into the fields. An entity is stored once,
// so two values for one field cannot both be kept.
func (c *Codec) mergeViews(fields, views *jsontree.Value, info *model.TypeInfo, at string) (*jsontree.Value, *Problem) {
	if views.Len() == 0 {
		return fields, nil
	}
	names, values := slices.Clone(fields.Names()), slices.Clone(fields.Items())
	held := make(map[string]*jsontree.Value, len(names))
	for name, value := range fields.Members() {
		held[name] = value
	}
	for tool, shown := range views.Members() {
		if shown.Kind() != jsontree.Object ||
			!slices.ContainsFunc(c.model.Summary.Views, func(view model.ViewInfo) bool {
				return view.Tool == tool && view.Type == info.Name && (view.Shape == "item" || view.Shape == "list")
			}) {
			return nil, &Problem{at, "must map item or list tools of the entity's type to objects"}
		}
		for name, value := range shown.Members() {
			if held[name] == nil {
				names, values, held[name] = append(names, name), append(values, value), value
			} else if !jsontree.Equal(held[name], value) &&
				(name != info.IDField || value.Text() != held[name].Text()) {
				return nil, &Problem{at, "gives a field a second value; every view shows the one in fields"}
			}
		}
	}
	return jsontree.ObjectOf(names, values), nil
}

func (c *Codec) document(item *jsontree.Value, at string, sameRelease bool) (interp.Document, *Problem) {
	document := interp.Document{Tool: item.Get("tool").Text(), Path: item.Get("path").Text(), Value: item.Get("value")}
	if problem := cmp.Or(object(item, at, []string{"tool", "path", "value"}, "record_ordinal"),
		kind(item, at, jsontree.String, "tool", "path")); problem != nil {
		return document, problem
	}
	recorded, known := c.startDocuments[documentKey{document.Tool, document.Path}]
	if !known {
		for key := range c.startDocuments {
			if key.tool == document.Tool {
				return document, &Problem{at + "/path",
					"is not a path at which the served state holds this tool's document"}
			}
		}
		return document, &Problem{at + "/tool", "is not a tool that answers from a document"}
	}
	if problem := kind(item, at, recorded.Value.Kind(), "value"); problem != nil {
		return document, problem
	}
	if cited := item.Get("record_ordinal"); sameRelease && cited != nil &&
		!jsontree.Equal(cited, numbers(recorded.Ordinals).Index(0)) {
		return document, &Problem{at + "/record_ordinal", "must be the record that shows this document, or be left out"}
	}
	var problem *Problem
	document.Value, problem = callerData(document.Value, recorded.Value, at+"/value")
	document.Ordinals = c.documentCitations(document)
	return document, problem
}

// callerData checks free-form JSON. A value spelled as the recording's is swapped for that one,
// so that episodes share it.
func callerData(value, recorded *jsontree.Value, at string) (*jsontree.Value, *Problem) {
	if jsontree.Equal(value, recorded) && value.String() == recorded.String() {
		return recorded, nil
	}
	if holdsPrototype(value) {
		return value, &Problem{at, "holds a member named __proto__, which JavaScript clients cannot read safely"}
	}
	return value, nil
}

func holdsPrototype(v *jsontree.Value) bool {
	return v.Get("__proto__") != nil || slices.ContainsFunc(v.Items(), holdsPrototype)
}

func fitsTemplate(collection, template string) bool {
	if collection == template {
		return true
	}
	return slices.EqualFunc(strings.Split(collection, "/"), strings.Split(template, "/"),
		func(segment, want string) bool {
			return segment == want || segment != "" && strings.HasPrefix(want, "{") && strings.HasSuffix(want, "}")
		})
}

// object checks that v is an object with the required members and no others but the optional ones.
func object(v *jsontree.Value, at string, required []string, optional ...string) *Problem {
	if v.Kind() != jsontree.Object {
		return &Problem{at, "must be an object"}
	}
	for _, name := range required {
		if v.Get(name) == nil {
			return &Problem{at + "/" + name, "is missing"}
		}
	}
	for _, name := range v.Names() {
		if !slices.Contains(required, name) && !slices.Contains(optional, name) {
			return &Problem{at, "has a member other than " + strings.Join(slices.Concat(required, optional), ", ")}
		}
	}
	return nil
}

// kind checks the type of those named members that are present.
func kind(v *jsontree.Value, at string, want jsontree.Kind, names ...string) *Problem {
	for _, name := range names {
		if member := v.Get(name); member != nil && member.Kind() != want {
			return &Problem{at + "/" + name, "must be a JSON " + want.String()}
		}
	}
	return nil
}

package wire

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/weburl"
)

// xmlBodies is XML as data. Its plain form is {root: element}. An element is its text, or else an object of its
// attributes as "@name", its children, and its text as "#text". XML has no types, so those come from the recording.
type xmlBodies struct {
	Declaration string `json:"declaration,omitempty"`
	// Elements is keyed by an element's name after its parent's, as in "order/total".
	Elements map[string]*xmlShape `json:"elements"`
}

type xmlShape struct {
	Lists []string `json:"lists,omitempty"` // the children that are arrays, also of one or none
	Typed bool     `json:"typed,omitempty"` // its text is a number or a boolean
	// the attributes that say nothing of the data, which the plain form lacks
	Always map[string]string `json:"always,omitempty"`
}

type element struct {
	name, text string
	attributes map[string]string
	children   []*element
}

var (
	xmlType     = regexp.MustCompile(`^(text|application)/([\w.-]+\+)?xml$`)
	declaration = regexp.MustCompile(`^<\?xml[^>]*\?>\s*`)
	typedText   = regexp.MustCompile(`^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$`)
	xmlName     = regexp.MustCompile(`^[\pL_][\pL\pN_.:-]*$`)
)

func isXML(m *capture.Message) bool {
	return xmlType.MatchString(weburl.MediaType(m.ContentType)) && !strings.Contains(m.ContentType, "xhtml")
}

// readXML returns a body's root, or nil if it is no XML or mixes text with elements.
func readXML(m *capture.Message) *element {
	if !isXML(m) {
		return nil
	}
	decoder := xml.NewDecoder(bytes.NewReader(m.Bytes))
	decoder.CharsetReader = charset.NewReaderLabel
	spelled := func(name xml.Name) string { return strings.TrimPrefix(name.Space+":"+name.Local, ":") }
	open := []*element{{}}
	for len(open) > 0 && len(open) < limits.RecordedNesting/2 {
		token, err := decoder.RawToken() // which keeps prefixes as they were written
		if errors.Is(err, io.EOF) && len(open) == 1 && len(open[0].children) == 1 {
			return open[0].children[0]
		} else if err != nil {
			return nil
		}
		switch inner := seq.Last(open); token := token.(type) {
		case xml.StartElement:
			child := &element{name: spelled(token.Name), attributes: map[string]string{}}
			for _, a := range token.Attr {
				child.attributes[spelled(a.Name)] = a.Value
			}
			inner.children, open = append(inner.children, child), append(open, child)
		case xml.EndElement:
			if spelled(token.Name) != inner.name || inner.children != nil && strings.TrimSpace(inner.text) != "" {
				return nil
			}
			open = open[:len(open)-1]
		case xml.CharData:
			if inner.children == nil || len(bytes.TrimSpace(token)) > 0 {
				inner.text += string(token)
			}
		}
	}
	return nil
}

func (x *xmlBodies) find(from recording) bool {
	seen := map[string][]*element{}
	var visit func(parent string, e *element)
	visit = func(parent string, e *element) {
		seen[parent+"/"+e.name] = append(seen[parent+"/"+e.name], e)
		for _, child := range e.children {
			visit(e.name, child)
		}
	}
	for _, r := range from.records {
		if root := readXML(&r.Response); root != nil {
			x.Declaration = utf8Declared.ReplaceAllString(string(declaration.Find(r.Response.Bytes)),
				`encoding="UTF-8"`)
			visit("", root)
		}
	}
	x.Elements = map[string]*xmlShape{}
	for key, all := range seen {
		if shape := shapeOf(all); shape.Lists != nil || shape.Typed || len(shape.Always) > 0 {
			x.Elements[key] = shape
		}
	}
	return len(seen) > 0
}

var utf8Declared = regexp.MustCompile(`encoding=["'][^uU"'][^"']*["']`)

var schemaAttribute = regexp.MustCompile(`^(xmlns|xsi:|type$|version$)`)

func shapeOf(all []*element) *xmlShape {
	texts := seq.Drop(seq.Map(all, func(e *element) string { return e.text }), isBlank)
	shape := &xmlShape{Typed: texts != nil && seq.Every(texts, typedText.MatchString),
		Always: maps.Clone(all[0].attributes)}
	for _, e := range all {
		maps.DeleteFunc(shape.Always, func(name, text string) bool {
			return e.attributes[name] != text || !schemaAttribute.MatchString(name)
		})
		for _, same := range seq.GroupBy(e.children, func(child *element) string { return child.name }) {
			if name := same[0].name; len(same) > 1 || name != e.name && words.Singular(e.name) == name {
				shape.Lists = seq.Unique(append(shape.Lists, name))
			}
		}
	}
	return shape
}

func (x *xmlBodies) shape(parent, name string) *xmlShape {
	return cmp.Or(x.Elements[parent+"/"+name], &xmlShape{})
}

func typed(text string, is bool) *value {
	if is && typedText.MatchString(text) {
		return jsontree.MustParse(text)
	}
	return jsontree.NewString(text)
}

func (x *xmlBodies) plain(parent string, e *element) *value {
	shape := x.shape(parent, e.name)
	var members []jsontree.Member
	for _, name := range slices.Sorted(maps.Keys(e.attributes)) {
		if _, always := shape.Always[name]; !always {
			members = append(members, jsontree.M("@"+name, typed(e.attributes[name], true)))
		}
	}
	groups := seq.GroupBy(e.children, func(child *element) string { return child.name })
	for _, same := range groups {
		items := seq.Map(same, func(child *element) *value { return x.plain(e.name, child) })
		if name := same[0].name; len(same) > 1 || slices.Contains(shape.Lists, name) {
			members = append(members, jsontree.M(name, jsontree.NewArray(items...)))
		} else {
			members = append(members, jsontree.M(name, items[0]))
		}
	}
	if e.children == nil && len(shape.Lists) == 1 {
		return jsontree.NewObject(append(members, jsontree.M(shape.Lists[0], jsontree.NewArray()))...)
	} else if members == nil {
		return typed(e.text, shape.Typed)
	} else if e.children == nil && e.text != "" {
		members = append(members, jsontree.M("#text", typed(e.text, shape.Typed)))
	}
	return jsontree.NewObject(members...)
}

func (x *xmlBodies) read(m *capture.Message) {
	if root := readXML(m); root != nil {
		setJSON(m, jsontree.NewObject(jsontree.M(root.name, x.plain("", root))))
	}
}

func (x *xmlBodies) unfold(records []record) []record {
	return each(records, func(r *record) {
		x.read(&r.Request)
		x.read(&r.Response)
	})
}

func (x *xmlBodies) serve(s Session, r record, next handler) Answer {
	x.read(&r.Request)
	return dressed(x, next(s, r))
}

func (x *xmlBodies) dress(a *Answer) {
	if a.JSON.Kind() == jsontree.Object && isXML(&a.Message) {
		text := bytes.NewBufferString(x.Declaration)
		x.writeChildren(text, "", a.JSON)
		setText(&a.Message, text.Bytes())
	}
}

// writeChildren leaves out a member whose name no element can have, which only a tool call could have stored.
func (x *xmlBodies) writeChildren(to *bytes.Buffer, parent string, v *value) {
	escape := func(text string) { _ = xml.EscapeText(to, []byte(text)) } // a buffer takes everything
	attribute := func(name, text string) {
		to.WriteString(" " + name + `="`)
		escape(text)
		to.WriteByte('"')
	}
	for _, name := range seq.Keep(v.Names(), xmlName.MatchString) {
		always := x.shape(parent, name).Always
		for _, item := range itemsOf(v.Get(name)) {
			to.WriteString("<" + name)
			for _, key := range slices.Sorted(maps.Keys(always)) {
				attribute(key, always[key])
			}
			for member, text := range item.Members() {
				if key, is := strings.CutPrefix(member, "@"); is && xmlName.MatchString(key) {
					attribute(key, text.Text())
				}
			}
			to.WriteByte('>')
			escape(cmp.Or(item.Get("#text"), item).Text())
			x.writeChildren(to, name, item)
			to.WriteString("</" + name + ">")
		}
	}
}

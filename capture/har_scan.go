package capture

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/charmap"

	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

const exportHAR = `Export the recording as HAR: in the browser's Network panel, ` +
	`choose "Export HAR" or "Save all as HAR".`

// harScan walks a HAR's JSON one entry at a time.
type harScan struct {
	decoder    *jsontext.Decoder
	clipper    *stringClipper
	sawEntries bool
	entries    int   // how many were whole
	cutAt      int64 // where the text ends too early, or 0
	legacyText bool
	held       int // the cost of the entry being read
	shared     map[string]*jsontree.Value
}

// oversize stands in for a string too long to read.
var oversize = jsontree.NewString("")

// nodeCost is about what one JSON value takes in memory besides its text.
const nodeCost = 64

var errKeptTooMuch = errors.New("the recording holds too much")

func scanHAR(in *input, visit func(entry *jsontree.Value) error) (*harScan, error) {
	s := &harScan{clipper: &stringClipper{r: in.text}, shared: map[string]*jsontree.Value{}}
	s.decoder = jsontext.NewDecoder(s.clipper, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	err := s.within("log", func() error { return s.within("entries", func() error { return s.eachEntry(visit) }) })
	if err == nil && s.sawEntries {
		if _, err = s.decoder.ReadToken(); err == nil {
			return nil, in.invalid("has more JSON after the end of the HAR",
				"Keep each recording in a file of its own; a build takes several.")
		} else if errors.Is(err, io.EOF) {
			return s, nil
		}
	}
	switch {
	case err == nil:
		return nil, in.invalid("is JSON but not a HAR file: it has no log.entries array", exportHAR)
	case errors.Is(err, io.EOF):
		return nil, in.invalid("is empty", exportHAR)
	case errors.Is(err, io.ErrUnexpectedEOF) && s.sawEntries:
		s.cutAt = s.clipper.read
		return s, nil
	case errors.Is(err, errKeptTooMuch):
		return nil, fault.New(fault.ResourceConstraint,
			fmt.Sprintf("%q passes the limit of %d entries or %s of API traffic in memory at entry %d", in.name,
				limits.RecordingEntries, textfile.Size(limits.RecordingKept), s.entries),
			"Record a shorter session, or filter the requests before exporting.")
	case errors.Is(err, errFiller):
		return nil,
			in.invalid(fmt.Sprintf("is not a HAR file: it holds over %s of white space or numbers in one stretch",
				textfile.Size(limits.RecordingFiller)), exportHAR)
	case errors.Is(err, jsontree.ErrTooDeep):
		return nil, fault.New(fault.ResourceConstraint, fmt.Sprintf("%q, entry %d: %v", in.name, s.entries, err),
			"Remove that entry, or export the file again.")
	case !errors.As(err, new(*jsontext.SyntacticError)):
		return nil, in.unreadable(err)
	case s.sawEntries:
		return nil, in.invalid(fmt.Sprintf("is damaged after %s: %s", display.Count(s.entries, "whole entry"),
			syntaxProblem(err)), "Export it again, or repair the JSON there.")
	}
	return nil, in.invalid("is not a HAR file, nor valid JSON: "+syntaxProblem(err), exportHAR)
}

func (s *harScan) cutProblem() string {
	return fmt.Sprintf("is cut off at byte %d, after %s", s.cutAt, display.Count(s.entries, "whole entry"))
}

// within calls read at the named member of the next value, and skips everything else in it.
func (s *harScan) within(name string, read func() error) error {
	if s.decoder.PeekKind() != '{' {
		return s.decoder.SkipValue()
	}
	return s.eachChild(func(child string) error {
		if child == name {
			return read()
		}
		return s.decoder.SkipValue()
	})
}

// eachChild calls read before each member's value or each item of the next object or array.
func (s *harScan) eachChild(read func(name string) error) error {
	open, err := s.decoder.ReadToken()
	if err != nil {
		return err
	}
	if s.decoder.StackDepth() > limits.RecordedNesting {
		return jsontree.ErrTooDeep
	}
	isObject := open.Kind() == '{'
	for next := s.decoder.PeekKind(); next != '}' && next != ']'; next = s.decoder.PeekKind() {
		var name *jsontree.Value
		if isObject {
			if name, err = s.scalar(); err != nil {
				return err
			}
		}
		if err := read(name.Text()); err != nil {
			return err
		}
	}
	_, err = s.decoder.ReadToken()
	return err
}

func (s *harScan) eachEntry(visit func(*jsontree.Value) error) error {
	if s.decoder.PeekKind() != '[' {
		return s.decoder.SkipValue()
	}
	s.sawEntries = true
	return s.eachChild(func(string) error {
		s.held = 0
		entry, err := s.value()
		if err != nil {
			return err
		}
		if s.entries == limits.RecordingEntries {
			return errKeptTooMuch
		}
		if err := visit(entry); err != nil {
			return err
		}
		s.entries++
		return nil
	})
}

// bulkyMembers are exporters' additions that can outweigh all the rest, and that nothing reads.
var bulkyMembers = []string{"_initiator", "_webSocketMessages", "_eventSourceMessages", "_securityDetails"}

// value reads the next value more forgivingly than jsontree does: of two members with one name the later wins.
func (s *harScan) value() (*jsontree.Value, error) {
	kind := s.decoder.PeekKind()
	if kind != '{' && kind != '[' {
		return s.scalar()
	}
	var names []string
	var items []*jsontree.Value
	index := map[string]int{}
	err := s.eachChild(func(name string) error {
		if slices.Contains(bulkyMembers, name) {
			return s.decoder.SkipValue()
		}
		item, err := s.value()
		if i, repeated := index[name]; repeated {
			items[i] = item
			return err
		}
		if kind == '{' {
			index[name], names = len(names), append(names, name)
		}
		items = append(items, item)
		return err
	})
	if s.held += nodeCost; err == nil && s.held > limits.RecordingKept {
		err = errKeptTooMuch
	}
	if kind == '[' {
		return jsontree.NewArray(items...), err
	}
	return jsontree.ObjectOf(names, items), err
}

func (s *harScan) scalar() (*jsontree.Value, error) {
	raw, err := s.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	if len(raw) > longestOpaque && len(raw) > longest([headSize]byte(raw[1:])) {
		return oversize, nil
	}
	if s.held += len(raw) + nodeCost; s.held > limits.RecordingKept {
		return nil, errKeptTooMuch
	}
	isShort := len(raw) < 256
	if isShort && s.shared[string(raw)] != nil {
		return s.shared[string(raw)], nil
	}
	var v *jsontree.Value
	if raw[0] != '"' {
		if v, err = jsontree.Parse(raw); err != nil {
			return nil, err
		}
	} else {
		quoted := []byte(raw)
		if !utf8.Valid(quoted) {
			quoted, s.legacyText = fromWindows1252(quoted), true
		}
		text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted) // a lone surrogate becomes U+FFFD
		v = jsontree.NewString(string(text))
	}
	if isShort && len(s.shared) < 1<<14 { // names and most header values repeat in every entry
		s.shared[string(raw)] = v
	}
	return v, nil
}

// fromWindows1252 converts the bytes that are not UTF-8 and leaves the rest.
func fromWindows1252(data []byte) []byte {
	out := make([]byte, 0, len(data)+len(data)/8)
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		out, data = utf8.AppendRune(out, r), data[size:]
	}
	return out
}

package capture

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

const (
	codeNameUnused = "redact-name-unused"
	codeKeepUnused = "keep-name-unused"
)

// nameList is the names that the user gave to redact or to keep. Case and separators do not count.
type nameList struct {
	given []string
	met   map[string]bool // by key; true once the recording has shown it
	key   func(name string) string
}

func newNameList(given []string) *nameList {
	l := &nameList{given: given, met: map[string]bool{}, key: remembered(nameKey)}
	for _, name := range given {
		l.met[l.key(name)] = false
	}
	return l
}

func nameKey(name string) string { return strings.ReplaceAll(nameWords(name), "_", "") }

// has reports whether the list has this name, alone or as the last part of a form's user[name].
func (l *nameList) has(name string) bool {
	if len(l.met) == 0 || name == "" {
		return false
	}
	for _, candidate := range []string{name, name[strings.LastIndexByte(name, '[')+1:]} {
		if _, ok := l.met[l.key(candidate)]; ok {
			l.met[l.key(candidate)] = true
			return true
		}
	}
	return false
}

func (o HAROptions) checkNames() error {
	refuse := func(option string, i int, problem, action string) error {
		return fault.Invalid(option, action,
			fault.Issue{Path: []any{option, i}, Reason: "invalid_value", Message: problem})
	}
	for i, name := range o.Redact {
		if nameKey(name) == "" {
			return refuse("redact", i, fmt.Sprintf("%q is no name to redact", name),
				"Give the name of a header, a query parameter or a body member, such as --redact webhook_secret.")
		}
	}
	redacted := newNameList(o.Redact)
	for i, name := range o.Keep {
		if nameKey(name) == "" {
			return refuse("keep", i, fmt.Sprintf("%q is no name to keep", name),
				"Give the name of a body member, such as --keep share_token.")
		} else if redacted.has(name) {
			return refuse("keep", i, fmt.Sprintf("%q is named both to keep and to redact", name),
				"Leave out one of the two.")
		}
	}
	return nil
}

// unmet warns of each given name that the recording does not have, since a misspelt one does nothing.
func (s *secrets) unmet() (warnings []Warning) {
	warn := func(code, format, name string) {
		warnings = append(warnings, Warning{Code: code, Message: fmt.Sprintf(format, name)})
	}
	for _, name := range s.asked.given {
		if !s.asked.met[nameKey(name)] {
			warn(codeNameUnused, "Nothing in the recording is named %q, so nothing was redacted for it.", name)
		}
	}
	for _, name := range s.kept.given {
		named := func(standIn Header) bool { return nameKey(standIn.Name) == nameKey(name) }
		if slices.ContainsFunc(s.standIns[:s.recalled], named) {
			warn(codeKeepUnused, "This Evidence holds made-up values for %q already. To keep the real ones, "+
				"read the HAR file again, or capture again with the name in the scenario's keep.", name)
		} else if !s.kept.met[nameKey(name)] {
			warn(codeKeepUnused, "Nothing in the recording is named %q, so nothing was kept for it.", name)
		}
	}
	return warnings
}

// withNames adds the given names to Evidence's parameters.
func (s *secrets) withNames(parameters *jsontree.Value) *jsontree.Value {
	for _, list := range []struct {
		option string
		names  []string
	}{{"redact", s.asked.given}, {"keep", s.kept.given}} {
		if len(list.names) > 0 {
			all := slices.Concat(texts(parameters.Get(list.option)), list.names)
			slices.Sort(all)
			parameters = parameters.With(list.option, jsontree.NewStrings(slices.Compact(all)))
		}
	}
	return parameters
}

// recall takes over what an earlier redaction of e kept and made up, so that a second one leaves both alone.
func (s *secrets) recall(e *Evidence) {
	for _, name := range texts(e.Parameters.Get("keep")) {
		if _, given := s.kept.met[nameKey(name)]; !given {
			s.kept.met[nameKey(name)] = true
		}
	}
	for _, standIn := range pairs(e.NormalizedResult.Get(standInsMember)) {
		s.standIns, s.taken[standIn.Value] = append(s.standIns, standIn), true
	}
	for _, token := range e.NormalizedResult.Get(tokensMember).Items() {
		s.taken[token.Get("made_up").Text()] = true
	}
	s.recalled = len(s.standIns)
}

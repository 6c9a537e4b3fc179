package capture

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

// Warning is something to know about a capture before using or sharing it. It never holds a recorded value.
type Warning struct {
	Code     string   `json:"code"`
	Message  string   `json:"message"`
	Count    int      `json:"count,omitempty"`
	Pointers []string `json:"pointers,omitempty"` // the first 20 places
}

const mostPointers = 20

// Warnings lists what the capture lacks (skipped entries, missing and cut bodies) and what may still be a credential.
// The records are those of [Evidence.Records].
func (e *Evidence) Warnings(records []Record) []Warning {
	var t tally
	captures, _ := e.captures() // Records has refused a capture that does not come apart
	left := newSecrets(nil, nil)
	for _, c := range captures {
		left.recall(c)
	}
	isSuspect := remembered(looksLikeCredential)
	type site struct{ part, name string }
	seen := map[site]bool{}
	for i := range records {
		r := &records[i]
		check := func(part, pointer, name, value string) {
			if !isSuspect(name) || isPlaceholder(value) || left.isStandIn(value) || seen[site{part, name}] {
				return
			}
			seen[site{part, name}] = true // one pointer for each name, so that twenty go a long way
			t.add("credential-named-members",
				"Members named like credentials are kept as recorded; replace real ones with --redact NAME (redact, "+
					"in an export over MCP)",
				fmt.Sprintf("/records/%d/%s%s", r.Ordinal, part, pointer))
		}
		for _, field := range decodeForm(strings.TrimPrefix(r.Query, "?")) {
			check("request/query", "/"+jsontree.Token(field.Name), field.Name, field.Value)
		}
		for j, m := range []*Message{&r.Request, &r.Response} {
			side := []string{"request", "response"}[j]
			for _, h := range m.Headers {
				check(side+"/headers", "/"+jsontree.Token(h.Name), h.Name, h.Value)
			}
			if m.JSON != nil && len(m.Bytes) > limits.CredentialScan {
				t.add("credential-scan-incomplete", "Bodies over "+textfile.Size(limits.CredentialScan)+
					" were not searched for members named like credentials",
					fmt.Sprintf("/records/%d/%s/body", r.Ordinal, side))
				continue
			}
			m.JSON.Walk(func(pointer string, v *jsontree.Value) {
				for name, item := range v.Members() {
					if item.Kind() == jsontree.Array {
						item = item.Index(0)
					}
					if item.Kind() == jsontree.String && isSuspect(name) {
						check(side+"/body", pointer+"/"+jsontree.Token(name), name, item.Text())
					}
				}
			})
		}
	}
	for _, c := range captures {
		t.addSavedValues(c.Parameters)
	}
	t.addSecretsLeft(left, records)
	warnings := storedWarnings(e)
	if e.Operation == OperationCombine {
		warnings = append(warnings, warningsOfEach(captures)...)
	}
	if i := slices.IndexFunc(warnings, func(w Warning) bool {
		return strings.Contains(w.Message, bodyGaps[omittedMissing].what)
	}); i >= 0 {
		warnings[i].Message += missingBodyAdvice
	}
	return slices.Concat(warnings, t.warnings(), standInWarnings(left.standIns))
}

const missingBodyAdvice = " A browser drops a page's bodies when it loads another page, even with \"Preserve log\", " +
	"and some exports hold none. rea record URL keeps each as it arrives, " +
	"and rea explore URL --from FILE fetches them again."

// addSecretsLeft points at what redaction would still replace: in Evidence from a release that knew fewer secrets,
// or in a spelling that it can read but not rewrite.
func (t *tally) addSecretsLeft(s *secrets, records []Record) {
	for i := range records {
		s.ordinal = records[i].Ordinal
		s.observe(records[i].Path+records[i].Query, &records[i])
	}
	var ordinals []int
	for _, found := range s.found {
		if found.certainty != suspected {
			ordinals = append(ordinals, found.ordinal)
		}
	}
	for _, alike := range s.lookalikes {
		if s.needsStandIn(alike) {
			ordinals = append(ordinals, alike.ordinal)
		}
	}
	slices.Sort(ordinals)
	for _, ordinal := range slices.Compact(ordinals) {
		t.add("credentials-left", "Records that still hold a secret; name its member with --redact NAME, "+
			"which also applies this release's rules to older Evidence", fmt.Sprintf("/records/%d", ordinal))
	}
}

func standInWarnings(standIns []Header) []Warning {
	if len(standIns) == 0 {
		return nil
	}
	var names []string
	for _, standIn := range standIns {
		if name := labelOf(standIn.Name); len(names) < mostPointers && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return []Warning{{Code: "secrets-replaced", Count: len(standIns), Message: fmt.Sprintf(
		"Secrets replaced with made-up values: %d, under %s. If one is no secret, read the recording with --keep NAME.",
		len(standIns), strings.Join(names, ", "))}}
}

// warningsOfEach says which recording each gap is in. A name is unused only if none of them has it.
func warningsOfEach(captures []*Evidence) (warnings []Warning) {
	unused := map[string]int{}
	for i, c := range captures {
		for _, warning := range storedWarnings(c) {
			if warning.Code != codeNameUnused && warning.Code != codeKeepUnused {
				warning.Message = fmt.Sprintf("Recording %d: %s", i+1, warning.Message)
			} else if unused[warning.Message]++; unused[warning.Message] < len(captures) {
				continue
			}
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

func (t *tally) addSavedValues(scenario *jsontree.Value) {
	for i, action := range scenario.Get("actions").Items() {
		for _, list := range []string{"/save", "/save_response/save"} {
			for j, save := range action.At(list).Items() {
				if looksLikeCredential(save.Get("name").Text()) && !save.Get("secret").IsTrue() {
					t.add("credential-named-saved-values", `Saved values named like credentials lack "secret": true`,
						fmt.Sprintf("/actions/%d%s/%d", i, list, j))
				}
			}
		}
	}
}

// tally groups places by what is wrong with them, in the order first met.
type tally []Warning

func (t *tally) add(code, what, pointer string) {
	i := slices.IndexFunc(*t, func(w Warning) bool { return w.Message == what })
	if i < 0 {
		i, *t = len(*t), append(*t, Warning{Code: code, Message: what})
	}
	w := &(*t)[i]
	if w.Count++; w.Count <= mostPointers {
		w.Pointers = append(w.Pointers, pointer)
	}
}

func (t *tally) warnings() []Warning {
	warnings := slices.Clone(*t)
	for i, w := range warnings {
		what, advice, advised := strings.Cut(w.Message, "; ")
		if warnings[i].Message = fmt.Sprintf("%s: %d.", what, w.Count); advised {
			warnings[i].Message += " " + strings.ToUpper(advice[:1]) + advice[1:] + "."
		}
	}
	return warnings
}

// sentence is the warning as a limitation.
func (w Warning) sentence() string {
	if len(w.Pointers) == 0 {
		return w.Message
	}
	more := ""
	if w.Count > len(w.Pointers) {
		more = " and more"
	}
	return fmt.Sprintf("%s See %s%s.", w.Message, strings.Join(w.Pointers, ", "), more)
}

func warningArray(warnings []Warning) *jsontree.Value {
	items := make([]*jsontree.Value, len(warnings))
	for i, w := range warnings {
		items[i] = object(str("code", w.Code), str("message", w.Message), num("count", w.Count),
			member("pointers", jsontree.NewStrings(w.Pointers)))
	}
	return jsontree.NewArray(items...)
}

func storedWarnings(e *Evidence) (warnings []Warning) {
	for _, gap := range e.NormalizedResult.Get("gaps").Items() {
		n, _ := gap.Get("count").Int()
		warnings = append(warnings,
			Warning{gap.Get("code").Text(), gap.Get("message").Text(), int(n), texts(gap.Get("pointers"))})
	}
	return warnings
}

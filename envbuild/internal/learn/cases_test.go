package learn_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// TestCases learns each tiny API in testdata, then makes further calls. A case reads:
//
//	== name                                      "(untimed)" in it takes the times from the records
//	$a = {id:1,name:Ash}                         a shorthand; JSON needs no quotes around plain words
//	GET /trees => 200 [$a] | X-Total-Count: 1    a recorded call; the nth starts at minute n, which is written @n
//	& GET /trees => 200 [$a]                     one that ran during the call before it
//	--                                           the rest is run in order, from the start of the recording
//	POST /trees {name:Elm} => 201 {id:<x>,at:@+0}   <x> is a new random id; @+n is the time of write n, from 0
//	POST /trees name=Elm => refused no-view      a form; "refused" or "recording", with the reason if it matters
//	GET /trees/1 => 200 $a ?? sure               the answer has no doubt
//	GET /trees/1 => 200 $a ?? value /name        or has one, for this kind of decision and at this pointer, if it matters
//	withheld POST /trees => no-observation       the summary's reason for not serving a write
//
// What stands before a file's first case is part of each.
// Every answer must match in full, member order included, and a call that is not accepted must change nothing.
func TestCases(t *testing.T) {
	eachCase(t, "testdata/*.txt", func(t *testing.T, records []capture.Record, further []string) {
		tools, err := manifest.Build(records, manifest.Options{Rules: manifest.OptInRules()})
		if err != nil {
			t.Fatal(err)
		}
		run := &caseRun{tools: tools, model: learnWithoutFault(t, tools, records), ids: map[string]string{}}
		run.world = run.model.Start()
		for _, line := range further {
			run.check(t, line)
		}
	})
}

func eachCase(t *testing.T, pattern string, test func(t *testing.T, records []capture.Record, further []string)) {
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		t.Fatal("no cases in", pattern, err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		cases := strings.Split(string(text), "\n== ")
		for _, text := range cases[1:] {
			name, script, _ := strings.Cut(text, "\n")
			t.Run(strings.TrimSuffix(filepath.Base(file), ".txt")+"/"+name, func(t *testing.T) {
				recorded, further := parseCase(t, cases[0]+"\n"+script)
				records := recordCase(t, recorded)
				if strings.Contains(name, "(untimed)") {
					for i := range records {
						records[i].Started, records[i].Elapsed = time.Time{}, 0
					}
				}
				test(t, records, further)
			})
		}
	}
}

func learnWithoutFault(t *testing.T, tools *manifest.Manifest, records []capture.Record) *interp.Program {
	t.Helper()
	learned, err := learn.Learn(t.Context(), tools, records)
	if err != nil {
		t.Fatal(err)
	}
	for _, note := range learned.Summary.Notes {
		if strings.Contains(note, "fault in rea") {
			t.Error(note)
		}
	}
	return learned
}

const caseOrigin = "https://app.example"

var (
	caseStart     = time.Date(2027, time.May, 4, 9, 0, 0, 0, time.UTC)
	caseShorthand = regexp.MustCompile(`\$[a-z]\b`)
	caseMoment    = regexp.MustCompile(`@\+?\d+`)
	caseWord      = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[^\s"{}\[\]:,]+`)
	caseID        = regexp.MustCompile(`<\w+>`)
)

// parseCase returns a case's two parts as lines, with shorthands and times spelled out.
func parseCase(t *testing.T, script string) (recorded, further []string) {
	shorthands := map[string]string{}
	part := &recorded
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		name, meaning, defines := strings.Cut(line, " = ")
		expand := func(s string) string {
			return caseShorthand.ReplaceAllStringFunc(s, func(name string) string {
				if meaning, known := shorthands[name]; known {
					return meaning
				}
				return name
			})
		}
		switch {
		case line == "" || line[0] == '#':
		case line == "--":
			part = &further
		case defines && line[0] == '$':
			shorthands[name] = expand(meaning)
		default:
			*part = append(*part, caseMoment.ReplaceAllStringFunc(expand(line), func(moment string) string {
				n, _ := strconv.Atoi(moment[1:])
				since := time.Duration(n) * time.Minute
				if moment[1] == '+' {
					since = time.Duration(len(recorded))*time.Minute + time.Duration(n+1)*time.Second
				}
				return strconv.Quote(caseStart.Add(since).Format(time.RFC3339))
			}))
		}
	}
	if len(further) == 0 {
		t.Fatal("the case checks nothing")
	}
	return recorded, further
}

// caseLine is a call and its answer.
type caseLine struct {
	method, target, contentType, body string
	outcome, response                 string // a status and a body, or a source and a reason
	responseType                      string
	sent, headers                     []string // the request's and the response's
}

// withoutType takes Content-Type out of some headers. Under one that is not JSON's,
// a body is text with \n for a new line.
func withoutType(t *testing.T, headers []string, body string) (rest []string, contentType, text string) {
	for _, header := range headers {
		if named, is := strings.CutPrefix(header, "Content-Type: "); is {
			contentType = named
		} else {
			rest = append(rest, header)
		}
	}
	if strings.HasPrefix(contentType, "multipart/") {
		return rest, contentType, strings.ReplaceAll(body, `\n`, "\r\n")
	} else if body == "" || contentType != "" && !strings.HasSuffix(contentType, "+json") {
		return rest, contentType, strings.ReplaceAll(body, `\n`, "\n")
	}
	return rest, cmp.Or(contentType, "application/json"), strictJSON(t, body)
}

func parseCaseLine(t *testing.T, text string) (line caseLine) {
	request, answer, found := strings.Cut(text, " => ")
	if !found {
		t.Fatalf("no answer in %q", text)
	}
	parts := strings.Split(request, " | ")
	line.method, request, _ = strings.Cut(parts[0], " ")
	line.target, line.body, _ = strings.Cut(request, " ")
	if strings.IndexAny(line.body, "{[") != 0 && line.body != "" {
		parts = slices.Insert(parts, 1, "Content-Type: application/x-www-form-urlencoded")
	}
	line.sent, line.contentType, line.body = withoutType(t, parts[1:], line.body)
	parts = strings.Split(answer, " | ")
	line.outcome, line.response, _ = strings.Cut(parts[0], " ")
	if _, err := strconv.Atoi(line.outcome); err == nil {
		line.headers, line.responseType, line.response = withoutType(t, parts[1:], line.response)
	}
	return line
}

func strictJSON(t *testing.T, loose string) string {
	v, err := jsontree.Parse([]byte(caseWord.ReplaceAllStringFunc(loose, func(word string) string {
		if json.Valid([]byte(word)) {
			return word
		}
		return strconv.Quote(word)
	})))
	if err != nil {
		t.Fatalf("%s: %v", loose, err)
	}
	return v.String()
}

// recordCase passes the calls through a HAR file, so that forms and credentials arrive as they do from a browser.
func recordCase(t *testing.T, lines []string) []capture.Record {
	type object = map[string]any
	var entries []object
	headers := func(lines []string) []object {
		all := []object{}
		for _, line := range lines {
			name, value, _ := strings.Cut(line, ": ")
			all = append(all, object{"name": name, "value": value})
		}
		return all
	}
	for i, text := range lines {
		text, overlaps := strings.CutPrefix(text, "& ")
		line, started := parseCaseLine(t, text), caseStart.Add(time.Duration(i+1)*time.Minute)
		if overlaps {
			started = started.Add(5*time.Millisecond - time.Minute)
		}
		if strings.HasPrefix(line.target, "/") {
			line.target = caseOrigin + line.target
		}
		request := object{"method": line.method, "url": line.target, "headers": headers(line.sent)}
		if line.body != "" {
			request["postData"] = object{"mimeType": line.contentType, "text": line.body}
		}
		entries = append(entries, object{"startedDateTime": started, "time": 40, "request": request, "response": object{
			"status": json.Number(line.outcome), "headers": headers(line.headers),
			"content": object{"mimeType": cmp.Or(line.responseType, "application/json"), "size": len(line.response),
				"text": line.response},
		}})
	}
	path := filepath.Join(t.TempDir(), "case.har")
	text, err := json.Marshal(object{"log": object{"version": "1.2", "entries": entries}})
	if err = errors.Join(err, os.WriteFile(path, text, 0o600)); err != nil {
		t.Fatal(err)
	}
	records, err := recordsOfHAR(t, path)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range records {
		if strings.HasPrefix(r.Request.JSON.Get("password").Text(), "made-up") {
			t.Fatal("a password reached the learner unredacted")
		}
	}
	return records
}

func recordsOfHAR(t *testing.T, path string) ([]capture.Record, error) {
	evidence, err := capture.ReadHAR(t.Context(), path, capture.HAROptions{})
	if err != nil {
		return nil, err
	}
	return evidence.Records()
}

// caseRun is an episode on a learned model.
type caseRun struct {
	tools *manifest.Manifest
	model *interp.Program
	world *interp.World
	ids   map[string]string // by placeholder
}

func (run *caseRun) check(t *testing.T, text string) {
	for placeholder, id := range run.ids {
		text = strings.ReplaceAll(text, placeholder, id)
	}
	text, withheld := strings.CutPrefix(text, "withheld ")
	text, doubt, _ := strings.Cut(text, " ?? ")
	line := parseCaseLine(t, text)
	path, query, _ := strings.Cut(line.target, "?")
	call, found := run.tools.Resolve(line.method, path, query,
		capture.NewRequest(line.contentType, []byte(line.body)).JSON)
	if !found {
		t.Fatalf("%s\n got no tool", text)
	}
	if withheld {
		if !slices.ContainsFunc(run.model.Summary.Writes, func(w model.WriteInfo) bool {
			return w.Tool == call.Tool.Name && !w.Served && w.Reason != nil && *w.Reason == line.outcome
		}) {
			writes, _ := json.Marshal(run.model.Summary.Writes)
			t.Errorf("withheld %s\n got %s", text, writes)
		}
		return
	}
	before := fmt.Sprint(run.model.Contents(run.world))
	answer, next := run.model.Run(run.world, call)
	run.world = next
	if (answer.Source != interp.FromState || answer.Status >= 400) && fmt.Sprint(run.model.Contents(next)) != before {
		t.Errorf("%s\n was not accepted, yet changed the state", text)
	}
	if answer.Source != interp.FromState {
		if line.outcome != string(answer.Source) || line.response != "" && line.response != answer.Reason ||
			answer.Message == "" {
			t.Errorf("%s\n got %s %s: %s", text, answer.Source, answer.Reason, answer.Message)
		}
		return
	}
	run.checkDoubt(t, text, doubt, answer.Doubts)
	var body string
	if answer.Body != nil {
		body = answer.Body.String()
	}
	var headers []string
	for _, header := range answer.Headers {
		headers = append(headers, header.Name+": "+header.Value)
	}
	if line.outcome != strconv.Itoa(answer.Status) || !run.matches(line.response, body) ||
		!strings.EqualFold(fmt.Sprint(headers), fmt.Sprint(line.headers)) {
		t.Errorf("%s\n got %d %s %s", text, answer.Status, body, strings.Join(headers, " | "))
	}
}

func (run *caseRun) checkDoubt(t *testing.T, text, want string, doubts []interp.Doubt) {
	kind, pointer, placed := strings.Cut(want, " /")
	var got []string
	found := want == "" || want == "sure" && len(doubts) == 0
	for _, doubt := range doubts {
		d := run.model.Decision(doubt.Decision)
		got = append(got, fmt.Sprint(doubt.At, d.Reason(doubt.Rival)))
		found = found || d.Kind == kind && (!placed || slices.Contains(doubt.At, "/"+pointer))
	}
	if !found {
		t.Errorf("%s ?? %s\n got the doubts %q", text, want, got)
	}
}

// matches compares two bodies and binds each placeholder to an id that is new: one that the start state and the other
// placeholders lack. A placeholder that begins "uuid" or ends in a length holds the id to that form.
func (run *caseRun) matches(want, got string) bool {
	placeholder := caseID.FindString(want)
	if placeholder == "" {
		return want == got
	}
	name := strings.Trim(placeholder, "<>")
	form := `[\w-]+`
	if length := name[strings.LastIndexFunc(name, func(r rune) bool { return r > '9' })+1:]; length != "" {
		form = `[\w-]{` + length + `}`
	} else if strings.HasPrefix(name, "uuid") {
		form = `[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}`
	}
	prefix, _, _ := strings.Cut(want, placeholder)
	id := regexp.MustCompile("^" + form).FindString(strings.TrimPrefix(got, prefix))
	if id == "" || strings.Contains(fmt.Sprint(run.model.Contents(run.model.Start()))+fmt.Sprint(run.ids), id) {
		return false
	}
	run.ids[placeholder] = id
	return run.matches(strings.ReplaceAll(want, placeholder, id), got)
}

package learn_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
)

// The seeds that run by default are 1 to randomSeeds, each with randomEpisodes of randomCalls from the starting state.
const randomSeeds, randomEpisodes, randomCalls = 24, 6, 25

// randomThreshold is what those seeds must reach together, in calls out of a thousand.
var randomThreshold = struct{ minFaithful, maxWrong int }{1000, 0}

var (
	onlySeed  = flag.Uint64("seed", 0, "run only this random API, and print its design and its misses")
	seedCount = flag.Uint64("seeds", randomSeeds, "how many random APIs to run")
	harFile   = flag.String("har", "", "with -seed: write the recorded run to this file")
)

// learnedAPI is a random API beside what was learned from one run of it.
type learnedAPI struct {
	*randomAPI
	seed     uint64
	manifest *manifest.Manifest
	model    *interp.Program
}

func learnRandomAPI(t *testing.T, seed uint64) *learnedAPI {
	t.Helper()
	l := &learnedAPI{randomAPI: newRandomAPI(rand.New(rand.NewPCG(seed, 0))), seed: seed}
	records := recordRandomRun(l.randomAPI, seed)
	if *harFile != "" {
		writeRandomHAR(t, *harFile, records)
	}
	var err error
	if l.manifest, err = manifest.Build(records, manifest.Options{Rules: manifest.OptInRules()}); err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
	l.model = learnWithoutFault(t, l.manifest, records)
	return l
}

func writeRandomHAR(t *testing.T, path string, records []capture.Record) {
	type object = map[string]any
	var entries []object
	for _, r := range records {
		request := object{"method": r.Method, "url": r.Origin + r.Path + r.Query, "headers": []any{}}
		if r.Request.JSON != nil {
			request["postData"] = object{"mimeType": r.Request.ContentType, "text": string(r.Request.Bytes)}
		}
		content := object{"mimeType": r.Response.ContentType, "size": len(r.Response.Bytes),
			"text": string(r.Response.Bytes)}
		entries = append(entries,
			object{"startedDateTime": r.Started, "time": r.Elapsed.Milliseconds(), "request": request,
				"response": object{"status": r.Status, "headers": []any{}, "content": content}})
	}
	text, err := json.Marshal(object{"log": object{"version": "1.2", "entries": entries}})
	if err = errors.Join(err, os.WriteFile(path, text, 0o600)); err != nil {
		t.Fatal(err)
	}
}

func (l *learnedAPI) answer(w *interp.World, c spelledCall) (interp.Answer, *interp.World) {
	call, found := l.manifest.Resolve(c.method, c.path, c.query, c.body)
	if !found {
		return interp.Answer{Source: interp.Refused, Reason: "no-route"}, w
	}
	return l.model.Run(w, call)
}

// tally counts verdicts, and describes the calls that were not faithful.
type tally struct {
	faithful        int
	declined, wrong []string
}

// episode sends fresh calls to the reference and to the model, and returns them as the model got them.
// The reference never sees a call that the model declines, and the first wrong write ends the episode.
func (l *learnedAPI) episode(t *testing.T, number uint64, score *tally) (calls []spelledCall) {
	r, app, world := rand.New(rand.NewPCG(l.seed, 10+number)), newRandomApp(l.randomAPI, l.seed), l.model.Start()
	var generated []string // pairs: an id of the reference's, then the model's
	for step := range randomCalls {
		in := app.randomIntent(r)
		theirs, mapped := in, strings.NewReplacer(generated...)
		theirs.id, theirs.parent = mapped.Replace(in.id), mapped.Replace(in.parent)
		call := l.spellCall(theirs)
		got, next := l.answer(world, call)
		calls = append(calls, call)
		where := fmt.Sprintf("seed %d, episode %d, call %d: %s", l.seed, number, step, call)
		if next != world &&
			(got.Source != interp.FromState || got.Status >= 400 || in.action == "list" || in.action == "get") {
			t.Errorf("%s changed the world, and answered %+v", where, got)
		}
		if got.Source != interp.FromState {
			score.declined = append(score.declined, fmt.Sprintf("%s\n\t%s: %s", where, got.Reason, got.Message))
			continue
		}
		status, want := app.do(in)
		if key := append(app.itemWrapper(in.of), "id"); in.action == "create" &&
			(in.of.IDs == "uuid" || in.of.IDs == "token") {
			if own, id := want.Get(key...).Text(), got.Body.Get(key...).Text(); own != "" &&
				idForm(own) == idForm(id) && !slices.Contains(generated, id) {
				generated = append(generated, own, id)
			}
		}
		difference := app.difference("", want, got.Body, strings.NewReplacer(generated...))
		if status != got.Status {
			difference = fmt.Sprintf("want %d %.200s, got %d %.200s", status, want, got.Status, got.Body)
		}
		if world = next; difference == "" {
			score.faithful++
			continue
		}
		if score.wrong = append(score.wrong, where+"\n\t"+difference); in.action != "list" && in.action != "get" {
			break
		}
	}
	return calls
}

var hexDigit, digit = regexp.MustCompile(`[0-9a-f]`), regexp.MustCompile(`\d`)

func idForm(id string) string { return hexDigit.ReplaceAllString(id, "0") }

// difference describes the first difference. Times since the recording began need only have the same form.
func (app *randomApp) difference(pointer string, want, got *jsontree.Value, ids *strings.Replacer) string {
	same := want.Kind() == got.Kind() && want.Len() == got.Len() && ids.Replace(want.Text()) == got.Text()
	if at, _, isTime := interp.ReadTime(want); isTime && !at.Before(recordingStart) {
		theirs, _, _ := interp.ReadTime(got)
		same = digit.ReplaceAllString(want.String(), "0") == digit.ReplaceAllString(got.String(), "0") &&
			!theirs.Before(recordingStart)
	}
	if !same && want.Kind() == jsontree.Array && got.Kind() == jsontree.Array {
		return fmt.Sprintf("at %q want %d items, got %d", pointer, want.Len(), got.Len())
	} else if !same {
		return fmt.Sprintf("at %q want %.200s, got %.200s", pointer, want, got)
	}
	for i, item := range want.Items() {
		name, other := fmt.Sprint(i), got.Index(i)
		if want.Kind() == jsontree.Object {
			name, other = want.Names()[i], got.Get(want.Names()[i])
		}
		if d := app.difference(pointer+"/"+name, item, other, ids); d != "" {
			return d
		}
	}
	return ""
}

// transcript returns every answer to the calls, and the world that they leave.
func (l *learnedAPI) transcript(w *interp.World, calls []spelledCall) (string, *interp.World) {
	var text strings.Builder
	for _, call := range calls {
		var answer interp.Answer
		answer, w = l.answer(w, call)
		fmt.Fprintln(&text, call, answer.Source, answer.Status, answer.Headers, answer.Body)
	}
	return text.String(), w
}

func (l *learnedAPI) contents(w *interp.World) string { return fmt.Sprint(l.model.Contents(w)) }

// checkRepeatable holds for any model, however faithful.
func (l *learnedAPI) checkRepeatable(t *testing.T, calls []spelledCall) {
	start := l.contents(l.model.Start())
	first, end := l.transcript(l.model.Start(), calls)
	if again, _ := l.transcript(l.model.Start(), calls); again != first || l.contents(l.model.Start()) != start {
		t.Errorf("seed %d: the same calls from the start gave other answers:\n%s\nthen:\n%s", l.seed, first, again)
	}
	reads := slices.DeleteFunc(slices.Clone(calls), func(c spelledCall) bool { return c.method != "GET" })
	for _, w := range []*interp.World{l.model.Start(), end} {
		loaded := l.model.Load(l.model.Contents(w))
		want, _ := l.transcript(w, reads)
		if got, _ := l.transcript(loaded, reads); got != want || l.contents(loaded) != l.contents(w) {
			t.Errorf("seed %d: contents did not load back unchanged:\n%s\nthen:\n%s", l.seed, want, got)
		}
	}
}

func TestRandomAPIs(t *testing.T) {
	first, last := uint64(1), *seedCount
	if *onlySeed != 0 {
		first, last = *onlySeed, *onlySeed
	}
	var total tally
	for seed := first; seed <= last; seed++ {
		l := learnRandomAPI(t, seed)
		var score tally
		var calls []spelledCall
		for number := range uint64(randomEpisodes) {
			calls = l.episode(t, number, &score)
			l.checkRepeatable(t, calls)
		}
		if seed%4 == 0 || *onlySeed != 0 {
			twin := learnRandomAPI(t, seed)
			want, _ := l.transcript(l.model.Start(), calls)
			got, _ := twin.transcript(twin.model.Start(), calls)
			if got != want || !reflect.DeepEqual(l.model.Summary, twin.model.Summary) ||
				twin.contents(twin.model.Start()) != l.contents(l.model.Start()) {
				t.Errorf("seed %d: learning twice gave two models", seed)
			}
		}
		if *onlySeed != 0 {
			t.Logf("%s\nwrong:\n%s\ndeclined:\n%s", l.randomAPI, strings.Join(score.wrong, "\n"),
				strings.Join(score.declined, "\n"))
		} else if misses := slices.Concat(score.wrong, score.declined); len(misses) > 0 {
			t.Logf("%d wrong and %d declined, such as %s", len(score.wrong), len(score.declined), misses[0])
		}
		total = tally{faithful: total.faithful + score.faithful, declined: append(total.declined, score.declined...),
			wrong: append(total.wrong, score.wrong...)}
	}
	calls := total.faithful + len(total.declined) + len(total.wrong)
	t.Logf("%d calls: %d faithful, %d declined, %d wrong", calls, total.faithful, len(total.declined), len(total.wrong))
	if 1000*total.faithful < randomThreshold.minFaithful*calls ||
		1000*len(total.wrong) > randomThreshold.maxWrong*calls {
		t.Errorf("want %+v in a thousand; -seed N shows one API's design and misses", randomThreshold)
	}
}

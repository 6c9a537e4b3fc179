package judge

import (
	"cmp"
	"math"
	"slices"

	"github.com/rea-env/rea/internal/seq"
)

// Verdict says how an answer stands to the application's.
type Verdict string

// The verdicts.
const (
	Faithful Verdict = "faithful" // the status, the whole body and the headers that carry data agree
	Declined Verdict = "declined" // they differ, and the environment did not claim otherwise
	Wrong    Verdict = "wrong"    // they differ, and the environment presented its answer as true
)

// Report is the outcome of one replay.
type Report struct {
	Environment string `json:"environment"`
	Origin      string `json:"origin" jsonschema_description:"The origin whose calls were compared."`
	Tally
	FaithfulPercent float64     `json:"faithful_percent"`
	DeclinedPercent float64     `json:"declined_percent"`
	WrongPercent    float64     `json:"wrong_percent"`
	Skipped         int         `json:"skipped" jsonschema_description:"Records that are pages, assets, calls to other origins, or passing failures such as a rate limit."`
	StatusOnly      int         `json:"status_only" jsonschema_description:"Calls whose body was not recorded, judged by status alone."`
	AsObserved      int         `json:"as_observed" jsonschema_description:"Faithful calls whose answer came, whole or in part, from a record and not from a rule."`
	MappedValues    int         `json:"mapped_values" jsonschema_description:"Generated ids and tokens that differ between the two sides."`
	Doubt           DoubtTally  `json:"doubt" jsonschema_description:"The answers from the state, up to the first refused write, by whether they were marked as guesses."`
	Tools           []ToolTally `json:"tools" jsonschema_description:"The tools that were called, the least faithful first."`
	Misses          []Miss      `json:"misses" jsonschema_description:"The calls that were not faithful, in the recording's order."`
}

// Tally counts calls by verdict.
type Tally struct {
	Calls    int `json:"calls"`
	Faithful int `json:"faithful"`
	Declined int `json:"declined"`
	Wrong    int `json:"wrong"`
}

// DoubtTally says how well doubt told the wrong answers from the faithful ones.
type DoubtTally struct {
	SureFaithful    int   `json:"sure_faithful"`
	SureWrong       int   `json:"sure_wrong"`
	DoubtedFaithful int   `json:"doubted_faithful"`
	DoubtedWrong    int   `json:"doubted_wrong"`
	Lucky           []int `json:"lucky,omitempty" jsonschema_description:"The records whose answers were faithful, but guesses."`
}

func (t *DoubtTally) add(ordinal int, doubted, faithful bool) {
	if doubted && faithful {
		t.Lucky = append(t.Lucky, ordinal)
	}
	t.SureFaithful += seq.OneIf(!doubted && faithful)
	t.SureWrong += seq.OneIf(!doubted && !faithful)
	t.DoubtedFaithful += seq.OneIf(doubted && faithful)
	t.DoubtedWrong += seq.OneIf(doubted && !faithful)
}

// ToolTally counts the calls of one tool.
type ToolTally struct {
	Tool string `json:"tool" jsonschema_description:"Empty for the calls that match no tool."`
	Tally
}

// Miss is a call that was not answered faithfully.
type Miss struct {
	Ordinal    int        `json:"ordinal" jsonschema_description:"The record's ordinal in the compared recording."`
	Tool       string     `json:"tool"`
	Request    string     `json:"request"`
	Verdict    Verdict    `json:"verdict" jsonschema:"enum=declined,enum=wrong"`
	Source     string     `json:"source" jsonschema:"enum=state,enum=recording,enum=refused"`
	Reason     string     `json:"reason,omitempty" jsonschema_description:"Why it was declined."`
	Message    string     `json:"message,omitempty"`
	Doubts     []string   `json:"doubts,omitempty" jsonschema_description:"The decisions that the answer was doubted for; environment-explain describes them."`
	Difference Difference `json:"first_difference"`

	// With Options.SideBySide:
	RequestBody string `json:"-"`
	Lines       []Line `json:"-"`
}

// Difference is one place where two answers part.
type Difference struct {
	At   string `json:"at" jsonschema_description:"status, body, a JSON pointer into the body, or a header's name."`
	Want string `json:"want" jsonschema_description:"What the application answered, cut short."`
	Got  string `json:"got" jsonschema_description:"What the environment answered, cut short."`
}

func (t *Tally) add(v Verdict) {
	t.Calls++
	switch v {
	case Faithful:
		t.Faithful++
	case Declined:
		t.Declined++
	case Wrong:
		t.Wrong++
	}
}

// percent rounds down, so that 100 means all.
func (t Tally) percent(count int) float64 {
	return math.Floor(1000*float64(count)/float64(max(t.Calls, 1))) / 10
}

func (r *Report) count(tool string, v Verdict) {
	r.add(v)
	i := slices.IndexFunc(r.Tools, func(t ToolTally) bool { return t.Tool == tool })
	if i < 0 {
		i, r.Tools = len(r.Tools), append(r.Tools, ToolTally{Tool: tool})
	}
	r.Tools[i].add(v)
}

func (r *Report) finish() {
	r.FaithfulPercent, r.DeclinedPercent, r.WrongPercent = r.percent(r.Faithful), r.percent(r.Declined),
		r.percent(r.Wrong)
	slices.SortFunc(r.Tools, func(a, b ToolTally) int {
		return cmp.Or(b.Wrong-a.Wrong, b.Declined-a.Declined, cmp.Compare(a.Tool, b.Tool))
	})
}

// Reaches reports whether at least that percentage of the calls was faithful.
func (r *Report) Reaches(percent float64) bool {
	return 100*float64(r.Faithful) >= percent*float64(r.Calls)
}

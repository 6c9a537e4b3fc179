package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/textfile"
	"github.com/rea-env/rea/scenario"
)

const operationExplore = "explore_application"

func init() {
	register(about{
		name: operationExplore, title: "Explore a live application", openWorld: true, destroys: true,
		description: "Sends a live application the calls that teach most about it, as `rea explore` does, and writes " +
			"them as capture Evidence without credentials. Routes come from recordings, an OpenAPI description or a " +
			"GraphQL url. It only reads, unless disposable lets it make, change and remove rows of its own. It can " +
			"take minutes. If it is cancelled it still removes its rows and writes output_file. " +
			"The Evidence includes the recordings, so export_environment_bundle needs only its evidence_id.",
	}, exploreApplication)
}

type exploreInput struct {
	URL         string          `json:"url" jsonschema_description:"The application's address. Requests and credentials go to this origin only."`
	OutputFile  string          `json:"output_file,omitempty" jsonschema_description:"The absolute path of a new file for the Evidence. Required unless dry_run."`
	From        []source        `json:"from,omitempty" jsonschema_description:"Recordings that show the routes. An evidence-file may also be a HAR file."`
	OpenAPI     string          `json:"openapi,omitempty" jsonschema_description:"The absolute path or the URL of an OpenAPI description."`
	HeaderEnv   []string        `json:"header_env,omitempty" jsonschema_description:"NAME=VARIABLE pairs: each request gets that header, with the value of that variable of the server's environment."`
	Scenario    *jsontree.Value `json:"scenario,omitempty" jsonschema:"type=object" jsonschema_description:"Steps that sign in, as capture_browser_scenario takes them. Their traffic counts as a recording, and requests then go through that browser."`
	Disposable  bool            `json:"disposable,omitempty" jsonschema_description:"The user has said that rows may be created, changed and deleted."`
	Exclude     []string        `json:"exclude,omitempty" jsonschema_description:"Patterns of routes to leave alone, such as /admin/* or DELETE *."`
	EditsFile   string          `json:"edits_file,omitempty" jsonschema_description:"The absolute path of edits to learn under, so as not to ask what they settle."`
	MaxRequests int             `json:"max_requests,omitempty" jsonschema_description:"The most requests in all; 2000 by default."`
	Rate        int             `json:"rate,omitempty" jsonschema_description:"The most requests in a second; 20 by default."`
	Pages       bool            `json:"pages,omitempty" jsonschema_description:"Walk the interface in a browser, and keep the front end."`
	DryRun      bool            `json:"dry_run,omitempty" jsonschema_description:"Return the plan for each route, and send nothing."`
}

type exploreOutput struct {
	*envbuild.Exploration
	Path    string         `json:"path,omitempty"`
	Omitted map[string]int `json:"omitted,omitempty" jsonschema_description:"How many more items each shortened list has."`
}

func exploreApplication(ctx context.Context, c call, in exploreInput) (out exploreOutput, err error) {
	e, err := c.exploring(in)
	if err != nil {
		return out, err
	}
	browser := scenario.Lending{URL: in.URL, Pages: in.Pages}
	if in.Scenario != nil {
		if browser.SignIn, err = scenario.Parse(in.Scenario.Append(nil)); err != nil {
			return out, err
		}
	}
	if in.DryRun {
		browser = scenario.Lending{}
	}
	if !c.running.hold() {
		return out, context.Canceled
	}
	defer c.running.held.Done()
	err = browser.Lend(ctx, func(session *scenario.Session) (err error) {
		if browser.SignIn != nil {
			e.Browser, e.SignedIn = session, session.Recording
		}
		if browser.Pages {
			e.Walker = session
		}
		if out.Exploration, err = envbuild.Explore(ctx, e); err != nil || out.Evidence == nil {
			return err
		}
		// Retained first, so that a full disk does not lose the run.
		c.retained.keep(out.Evidence)
		if out.Path, err = textfile.Create(in.OutputFile, out.Evidence.Bytes(), 0o600); err != nil {
			return fault.From(err).With("evidence_id", out.EvidenceID)
		}
		return nil
	})
	if err == nil {
		out.shorten()
	}
	return out, err
}

// exploring checks the input, before any browser starts.
func (c call) exploring(in exploreInput) (e envbuild.Exploring, err error) {
	e = envbuild.Exploring{
		Application: envbuild.Application{URL: in.URL, HeaderEnv: in.HeaderEnv, Rate: in.Rate}, OpenAPI: in.OpenAPI,
		Exclude: in.Exclude, Disposable: in.Disposable, EditsFile: in.EditsFile, MaxRequests: in.MaxRequests,
		DryRun: in.DryRun,
	}
	told, phase := -1, ""
	e.Progress = func(sent, budget int, doing string) {
		const every = 50
		if sent > told && (doing != phase || sent >= told+every) { // the protocol wants progress to grow
			told, phase = sent, doing
			c.progress(sent, budget, doing)
		}
	}
	for i, from := range in.From {
		recording, err := c.find(from, operationExplore, "from", i)
		if err != nil {
			return e, err
		}
		e.From = append(e.From, recording)
	}
	if in.OpenAPI != "" && !strings.Contains(in.OpenAPI, "://") {
		err = requireAbsolute(in.OpenAPI, operationExplore, "openapi")
	}
	if err = cmp.Or(err, absoluteIfGiven(in.EditsFile, operationExplore, "edits_file")); err != nil || in.DryRun {
		return e, err
	}
	if err := requireAbsolute(in.OutputFile, operationExplore, "output_file"); err != nil {
		return e, err
	}
	return e, textfile.CheckNew(operationExplore, "output_file", in.OutputFile)
}

// shorten keeps the result small whatever the application's size. The user must hear of every row that is left, and a
// dry run is asked for its whole plan.
func (o *exploreOutput) shorten() {
	if o.Omitted = map[string]int{}; o.Status != "planned" {
		o.Plan = shortened(o.Omitted, "plan", o.Plan)
	}
	o.Changed, o.Sampled, o.Rounds = shortened(o.Omitted, "changed", o.Changed), shortened(o.Omitted, "sampled",
		o.Sampled), nil
}

// Package scenario records a web application in a real browser, from a script or from a person's own clicks,
// and returns the session as capture Evidence.
package scenario

import (
	"encoding/json"
	"reflect"
	"sync"

	"github.com/invopop/jsonschema"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

// Scenario is a valid script for one browser session. It never changes, so it may be captured any number of times.
type Scenario struct {
	script
	source *jsontree.Value
}

// Parse reads and validates a scenario. It reads no environment variable and starts nothing.
// Its error lists every problem with the path of the member at fault.
func Parse(data []byte) (*Scenario, error) {
	if len(data) > limits.ScenarioFile {
		return nil, fault.New(fault.ResourceConstraint,
			"the scenario is larger than the limit of "+textfile.Size(limits.ScenarioFile),
			"Split it into several scenarios; one build takes several captures.")
	}
	var found issues
	s := &Scenario{}
	var err error
	if s.source, err = jsontree.Parse(textfile.Decode(data)); err != nil {
		found.add(nil, "invalid_format", "is not valid JSON: %v", err)
	} else if found.decode(nil, s.source, reflect.ValueOf(&s.script).Elem()); len(found) == 0 {
		validate(s, &found)
	}
	if len(found) > 0 {
		return nil, fault.Invalid(capture.OperationScenario,
			"Correct the members named in details.issues. rea validate-browser-scenario checks a scenario without "+
				"starting a browser.", found...)
	}
	return s, nil
}

// Size counts the scenario's actions and the secrets that it declares.
func (s *Scenario) Size() (actions, secrets int) { return len(s.Actions), len(s.Secrets) }

// Schema returns the JSON Schema of a scenario. [Parse] checks more than a schema can say.
func Schema() json.RawMessage { return json.RawMessage(schema()) }

var schema = sync.OnceValue(func() string {
	reflector := jsonschema.Reflector{DoNotReference: true, Anonymous: true,
		Mapper: func(t reflect.Type) *jsonschema.Schema {
			if t == reflect.TypeFor[jsontree.Value]() {
				// an empty schema is written `true`, which some clients refuse
				return &jsonschema.Schema{Title: "Any JSON value"}
			}
			return nil
		}}
	root := reflector.Reflect(script{})
	root.Version = ""
	data, err := json.Marshal(root)
	if err != nil {
		panic(err)
	}
	return string(data)
})

// The types below are the format. Their tags drive both the schema and the decoder: a member without omitempty is
// required, and enum, minimum and maximum are enforced.

type script struct {
	Browser          browserChoice `json:"browser"`
	StartURL         destination   `json:"start_url" jsonschema_description:"Opened first. Its origin is the one that request steps reach."`
	Actions          []step        `json:"actions" jsonschema_description:"Steps, run in order. Those after a failed one are cancelled, and what was recorded is still returned."`
	Secrets          []secret      `json:"secrets,omitempty" jsonschema_description:"Credentials, read from the environment of the rea process and redacted from the result."`
	Headers          []header      `json:"headers,omitempty" jsonschema_description:"Sent with every request step that has none of the same name. One that uses a saved value starts once that is saved."`
	Keep             []string      `json:"keep,omitempty" jsonschema_description:"Members that only seem secret."`
	Pages            bool          `json:"pages,omitempty" jsonschema_description:"Also keep the front end's files, cookies and storage."`
	Environment      environment   `json:"environment,omitempty"`
	Storage          storage       `json:"storage,omitempty" jsonschema_description:"Seeded once, before any page script runs."`
	Capture          *selection    `json:"capture,omitempty" jsonschema_description:"What to keep. Without it: network events with both bodies."`
	CommandTimeoutMS int           `json:"command_timeout_ms,omitempty" jsonschema:"minimum=1,maximum=2147483647" jsonschema_description:"Limits launch, connect and the first navigation. Default 20000."`
}

type browserChoice struct {
	Mode           string `json:"mode" jsonschema:"enum=launch,enum=connect"`
	ExecutablePath string `json:"executable_path,omitempty" jsonschema_description:"launch: default REA_BROWSER, else the Chromium, Chrome or Edge on this machine."`
	Headless       *bool  `json:"headless,omitempty" jsonschema_description:"launch: default true."`
	CDPEndpoint    string `json:"cdp_endpoint,omitempty" jsonschema_description:"connect: a loopback address with a port, such as http://127.0.0.1:9222."`
	TargetID       string `json:"target_id,omitempty" jsonschema_description:"connect: the tab to drive."`
}

type destination struct {
	URL   string  `json:"url"`
	Query []entry `json:"query,omitempty"`
}

type entry struct {
	Name  string `json:"name"`
	Value value  `json:"value"`
}

type value struct {
	Source   string `json:"source" jsonschema:"enum=literal,enum=secret"`
	Value    string `json:"value,omitempty"`
	SecretID string `json:"secret_id,omitempty"`
}

type secret struct {
	SecretID string `json:"secret_id"`
	Variable string `json:"environment_variable"`
}

type step struct {
	StepID    string `json:"step_id" jsonschema_description:"Unique: a letter, then letters, digits, dots, hyphens or underscores."`
	Action    string `json:"action" jsonschema:"enum=goto,enum=click,enum=fill,enum=select_option,enum=press,enum=check,enum=uncheck,enum=wait_for,enum=wait_for_timeout,enum=request" jsonschema_description:"goto: destination, wait_until. click, check, uncheck: locator. fill, select_option: locator, value. press: locator, key. wait_for: locator, state. wait_for_timeout: duration_ms. request: method, path."`
	TimeoutMS int    `json:"timeout_ms,omitempty" jsonschema:"minimum=1,maximum=2147483647" jsonschema_description:"Default 30000."`

	Destination  destination   `json:"destination,omitempty"`
	WaitUntil    string        `json:"wait_until,omitempty" jsonschema:"enum=commit,enum=domcontentloaded,enum=load"`
	Locator      locator       `json:"locator,omitempty" jsonschema_description:"Picks exactly one element. css: selector. test_id: value. role: role and the whole accessible name."`
	Button       string        `json:"button,omitempty" jsonschema:"enum=left,enum=middle,enum=right"`
	ClickCount   int           `json:"click_count,omitempty" jsonschema:"minimum=1,maximum=10"`
	Value        value         `json:"value,omitempty"`
	Key          string        `json:"key,omitempty" jsonschema_description:"Such as Enter, a or Control+Enter."`
	State        string        `json:"state,omitempty" jsonschema:"enum=attached,enum=detached,enum=visible,enum=hidden"`
	DurationMS   int           `json:"duration_ms,omitempty" jsonschema:"minimum=0,maximum=2147483647"`
	SaveResponse *saveResponse `json:"save_response,omitempty" jsonschema_description:"click, press: save values from the one 2xx JSON answer to a request that the step causes."`

	Method         string          `json:"method,omitempty" jsonschema:"enum=GET,enum=HEAD,enum=POST,enum=PUT,enum=PATCH,enum=DELETE"`
	Path           string          `json:"path,omitempty" jsonschema_description:"On the start origin, with any query. {saved:name} expands here and in json strings."`
	Query          []entry         `json:"query,omitempty"`
	Headers        []header        `json:"headers,omitempty"`
	JSON           *jsontree.Value `json:"json,omitempty"`
	ExpectedStatus []int           `json:"expected_status,omitempty" jsonschema_description:"Without it, any status but a redirect passes."`
	Save           []save          `json:"save,omitempty" jsonschema_description:"request: values of the JSON response to use later as {saved:name}."`
}

type locator struct {
	Kind     string `json:"kind" jsonschema:"enum=css,enum=test_id,enum=role"`
	Selector string `json:"selector,omitempty"`
	Value    string `json:"value,omitempty"`
	Role     string `json:"role,omitempty" jsonschema:"enum=button,enum=checkbox,enum=combobox,enum=dialog,enum=link,enum=listbox,enum=menuitem,enum=option,enum=radio,enum=slider,enum=spinbutton,enum=switch,enum=tab,enum=textbox"`
	Name     string `json:"name,omitempty"`
}

type header struct {
	Name   string      `json:"name"`
	Value  headerValue `json:"value" jsonschema_description:"literal: value. secret: secret_id. cookie, saved: name. local_storage: key, json_pointer?. basic_credentials: parts, a user and a password."`
	Prefix string      `json:"prefix,omitempty" jsonschema_description:"Sent before the value, such as \"Bearer \" or \"Basic \"."`
}

type headerValue struct {
	Source string `json:"source" jsonschema:"enum=literal,enum=secret,enum=cookie,enum=local_storage,enum=saved,enum=basic_credentials"`
	reference
	Parts []part `json:"parts,omitempty"`
}

// part is the user or the password of basic credentials.
type part struct {
	Source string `json:"source" jsonschema:"enum=literal,enum=secret,enum=cookie,enum=local_storage,enum=saved"`
	reference
}

// reference holds the members that say where the text of a header is found.
type reference struct {
	Value       string  `json:"value,omitempty"`
	SecretID    string  `json:"secret_id,omitempty"`
	Name        string  `json:"name,omitempty"`
	Key         string  `json:"key,omitempty"`
	JSONPointer *string `json:"json_pointer,omitempty"`
}

type save struct {
	Name        string `json:"name"`
	JSONPointer string `json:"json_pointer"`
	Secret      bool   `json:"secret,omitempty" jsonschema_description:"Redact it everywhere. Set it for tokens."`
}

type saveResponse struct {
	Method string `json:"method" jsonschema:"enum=GET,enum=HEAD,enum=POST,enum=PUT,enum=PATCH,enum=DELETE"`
	Path   string `json:"path" jsonschema_description:"{*} stands for one segment; the query is not compared."`
	Save   []save `json:"save"`
}

type environment struct {
	Viewport       viewport `json:"viewport,omitempty"`
	Locale         string   `json:"locale,omitempty"`
	Timezone       string   `json:"timezone,omitempty"`
	ColorScheme    string   `json:"color_scheme,omitempty" jsonschema:"enum=light,enum=dark,enum=no-preference"`
	ReducedMotion  string   `json:"reduced_motion,omitempty" jsonschema:"enum=reduce,enum=no-preference"`
	ServiceWorkers string   `json:"service_workers,omitempty" jsonschema:"enum=block,enum=allow"`
}

type viewport struct {
	Width             int     `json:"width,omitempty" jsonschema:"minimum=1,maximum=16384"`
	Height            int     `json:"height,omitempty" jsonschema:"minimum=1,maximum=16384"`
	DeviceScaleFactor float64 `json:"device_scale_factor,omitempty" jsonschema:"minimum=0.1,maximum=10"`
}

type storage struct {
	Cookies        []cookie      `json:"cookies,omitempty"`
	LocalStorage   []originStore `json:"local_storage,omitempty"`
	SessionStorage []originStore `json:"session_storage,omitempty"`
}

type cookie struct {
	Name        string      `json:"name"`
	Value       value       `json:"value"`
	Destination destination `json:"destination"`
	HTTPOnly    bool        `json:"http_only,omitempty"`
	Secure      bool        `json:"secure,omitempty"`
	SameSite    string      `json:"same_site,omitempty" jsonschema:"enum=Strict,enum=Lax,enum=None"`
}

type originStore struct {
	Origin  string  `json:"origin"`
	Entries []entry `json:"entries"`
}

type selection struct {
	AfterEachStep []string                `json:"after_each_step,omitempty" jsonschema:"enum=screenshot,enum=dom,enum=accessibility,enum=url"`
	AtEnd         []string                `json:"at_end,omitempty" jsonschema:"enum=screenshot,enum=dom,enum=accessibility,enum=url"`
	Events        []string                `json:"events,omitempty" jsonschema:"enum=network,enum=console,enum=page-errors"`
	Network       capture.ScenarioNetwork `json:"network,omitempty"`
	Limits        eventLimits             `json:"limits,omitempty"`
}

type eventLimits struct {
	Events          int `json:"max_events,omitempty" jsonschema:"minimum=1"`
	Transactions    int `json:"max_network_transactions,omitempty" jsonschema:"minimum=1"`
	BodyBytes       int `json:"max_network_body_bytes,omitempty" jsonschema:"minimum=1"`
	BodyAllocation  int `json:"max_network_body_allocation_bytes,omitempty" jsonschema:"minimum=1"`
	EventAllocation int `json:"max_event_allocation_bytes,omitempty" jsonschema:"minimum=1"`
	TotalAllocation int `json:"max_total_event_allocation_bytes,omitempty" jsonschema:"minimum=1"`
}

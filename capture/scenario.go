package capture

import "time"

// ScenarioResult is what one browser session recorded: the payload of capture_browser_scenario Evidence.
type ScenarioResult struct {
	Browser      ScenarioBrowser      `json:"browser"`
	Scenario     ScenarioOutline      `json:"scenario"`
	DurationMS   int64                `json:"duration_ms"`
	Steps        []ScenarioStep       `json:"steps"` // the first is scenario_start
	Events       ScenarioEvents       `json:"events"`
	Completeness ScenarioCompleteness `json:"completeness"`
	Limitations  []string             `json:"limitations"`

	// SetCookies are Set-Cookie values that the events lack.
	// They show which values are credentials, and are not stored.
	SetCookies []string `json:"-"`
	// Pages is the front end, if that is to be kept.
	Pages *Pages `json:"-"`
}

// ScenarioBrowser names the browser that ran the session.
type ScenarioBrowser struct {
	Mode    string `json:"mode"`
	Product string `json:"product"`
}

// ScenarioOutline says what the session was asked to do and to keep.
type ScenarioOutline struct {
	StartOrigin string          `json:"start_origin"`
	Actions     int             `json:"actions"`
	Secrets     []string        `json:"secrets"` // ids, never values
	Events      []string        `json:"events"`
	Network     ScenarioNetwork `json:"network"`
}

// ScenarioNetwork selects the parts of each exchange that are kept.
type ScenarioNetwork struct {
	RequestBody  bool `json:"request_body,omitempty"`
	ResponseBody bool `json:"response_body,omitempty"`
	HeaderValues bool `json:"header_values,omitempty"`
}

// ScenarioStep is the outcome of one step.
type ScenarioStep struct {
	StepIndex int                         `json:"step_index"`
	StepID    string                      `json:"step_id"`
	Action    string                      `json:"action"`
	Status    string                      `json:"status"` // completed, failed or cancelled
	Error     *ScenarioFailure            `json:"error"`
	ElapsedMS int64                       `json:"elapsed_ms"`
	BeforeURL string                      `json:"before_url"`
	AfterURL  string                      `json:"after_url"`
	Artifacts map[string]ScenarioArtifact `json:"artifacts"` // screenshot, dom, accessibility and url
}

// ScenarioFailure says why a step failed, what to do about it, and what the page held at that moment.
type ScenarioFailure struct {
	Message      string   `json:"message"`
	Remediation  string   `json:"remediation"`
	PageTitle    string   `json:"page_title,omitempty"`
	PageText     string   `json:"page_text,omitempty"`
	PageControls []string `json:"page_controls,omitempty"`
}

// ScenarioArtifact is a snapshot of the page after a step: Text, or for a screenshot Content.
type ScenarioArtifact struct {
	State     string `json:"state"` // captured, not_requested, missing or truncated
	Reason    string `json:"reason,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	Text      string `json:"text,omitempty"`
	Content   []byte `json:"content,omitempty"`
}

// ScenarioEvents is the session's event log.
type ScenarioEvents struct {
	Retained  int                `json:"retained"`
	Dropped   int                `json:"dropped"`
	Items     []ScenarioEvent    `json:"items"`
	Omissions []ScenarioOmission `json:"omissions"`
}

// The kinds of [ScenarioEvent].
const (
	EventRequest    = "request"
	EventResponse   = "response"
	EventFinished   = "request-finished"
	EventFailed     = "request-failed"
	EventUnfinished = "request-unfinished"
	EventContent    = "network-content"
	EventConsole    = "console"
	EventPageError  = "page-error"
)

// ScenarioEvent is one entry of the log. Which members it has depends on its Kind.
// All events of a transaction belong to the step in which its request started.
type ScenarioEvent struct {
	Sequence      int       `json:"sequence"`
	StepIndex     int       `json:"step_index"`
	Kind          string    `json:"kind"`
	TransactionID string    `json:"transaction_id,omitempty"`
	ObservedAt    time.Time `json:"observed_at,omitzero"`

	Method       string `json:"method,omitempty"`
	URL          string `json:"url,omitempty"`
	URLRedacted  bool   `json:"url_redacted,omitempty"` // the URL carried one of the scenario's secrets
	ResourceType string `json:"resource_type,omitempty"`
	Status       int    `json:"status,omitempty"`

	StartedAt time.Time `json:"started_at,omitzero"`
	ElapsedMS *float64  `json:"elapsed_ms,omitempty"`

	Phase   string           `json:"phase,omitempty"` // request or response
	Headers []ScenarioHeader `json:"headers,omitempty"`
	Body    *ScenarioBody    `json:"body,omitempty"`

	Level string `json:"level,omitempty"`
	Text  string `json:"text,omitempty"` // a console line, a page error, or why a request failed
}

// ScenarioHeader is one header line.
type ScenarioHeader struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// The states of a [ScenarioBody]. An artifact shares the first two.
const (
	StateCaptured     = "captured"
	StateNotRequested = "not_requested"
	StateNotExposed   = "not_exposed"
	StateUnavailable  = "unavailable"
)

// ScenarioBody is a request or response body, or the reason that there is none.
type ScenarioBody struct {
	State     string `json:"state"`
	Reason    string `json:"reason,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	Content   []byte `json:"content,omitzero"`
	Bytes     *int   `json:"bytes,omitempty"`
	SHA256    string `json:"sha256,omitempty"`
	Redacted  *bool  `json:"redacted,omitempty"`
}

// ScenarioOmission counts what one limit dropped, and names the first transactions that it touched.
type ScenarioOmission struct {
	Limit          string   `json:"limit"`
	Kind           string   `json:"kind"`
	Count          int      `json:"count"`
	TransactionIDs []string `json:"transaction_ids,omitempty"`
}

// ScenarioCompleteness says whether every step ran and everything asked for was kept.
type ScenarioCompleteness struct {
	Status     string `json:"status"` // complete or partial
	FailedStep string `json:"failed_step,omitempty"`
}

// Package limits states every size that rea refuses to go past, in one place.
package limits

// Nesting is the deepest JSON that rea parses.
const Nesting = 512

// Limits on recordings.
const (
	// RecordingFile is the largest HAR file, on disk and once unpacked. It is streamed, never held.
	RecordingFile = 4 << 30
	// RecordingEntries is the most entries in one HAR file.
	RecordingEntries = 200_000
	// RecordingKept is the most memory that one recording may take, parsed and without its assets:
	// about 100 MB of JSON.
	RecordingKept = 512 << 20
	// RecordedBody is the largest body that is kept, after decoding and decompression.
	// A larger one is counted as missing.
	RecordedBody = 32 << 20
	// RecordedBodyValues is the most JSON values in a body that is kept.
	RecordedBodyValues = 2_000_000
	// KeptAssets is the most that one recording keeps of images, pages and other opaque bodies in API calls.
	KeptAssets = 8 << 20
	// PageBytes is the most that one recording keeps of a front end, compressed.
	// Further files are left out, and counted.
	PageBytes = 64 << 20
	// PageFiles is the most files of a front end in one recording.
	PageFiles = 5000
	// WalkedPages is how many addresses the explorer opens in a browser.
	WalkedPages = 40
	// RecordedNesting is the deepest recorded JSON; it leaves room below Nesting for the documents that embed it.
	RecordedNesting = Nesting - 64
	// CompressionWindow is the most memory that a zstd stream may ask for.
	CompressionWindow = 128 << 20
	// EvidenceFile is the largest Evidence document.
	EvidenceFile = 512 << 20
	// EvidenceValues is the most JSON values in Evidence, those inside its bodies included.
	EvidenceValues = 16_000_000
	// RecordingFiller is the longest stretch of a HAR file without a string:
	// white space or digits, which the decoder holds.
	RecordingFiller = 4 << 20
	// CredentialScan is the largest body that is searched for members named like credentials.
	CredentialScan = 4 << 20
)

// The toolserver's bounds.
const (
	// RetainedEvidence is the JSON that the toolserver keeps addressable by id.
	// The oldest goes first, and the newest always stays.
	RetainedEvidence = 256 << 20
	// ToolserverEnvironments is how many environments environment_serve runs at once.
	ToolserverEnvironments = 32
)

// SourceArchive is the largest --package-tarball.
const SourceArchive = 64 << 20

// Program is the largest --program.
const Program = 256 << 20

// SettingsFile is the largest settings.json of a bundle.
const SettingsFile = 1 << 20

// Limits on a bundle's model.
const (
	// ModelFile is the largest model.json.
	ModelFile = 512 << 20
	// ModelParts is the most rows, rules and expressions in a model, counting a shared template wherever it is used.
	ModelParts = 20_000_000
	// ModelNesting is the deepest rule of a model, in levels of JSON, with each shared template written out.
	ModelNesting = 4096
	// CallWork is the most that one call may compute: the sum of all its values, and a few bytes for each step.
	CallWork = 1 << 30
	// RivalWorlds is how many rival states an episode keeps apart.
	// Further ones share the last, and so are doubted together.
	RivalWorlds = 8
	// DoubtPointers is how many places one doubt names in an answer.
	DoubtPointers = 10
)

// Limits of an edits file and its code.
const (
	// EditsFile is the largest edits file.
	EditsFile = 256 << 10
	// CodeSteps is how many steps the code of edits may take in one call, or while its file is read.
	CodeSteps = 5_000_000
	// CodeBytes is how much that code may make or compare in that time: about the sizes of its values, added up.
	CodeBytes = 64 << 20
	// CodeDepth is how deeply its functions may call each other.
	CodeDepth = 100
	// CodeIntegerBits is the size of its largest integer.
	CodeIntegerBits = 512
)

// Limits of a served environment.
const (
	// Request is the largest request body on any HTTP listener.
	Request = 4 << 20
	// RequestsHeld is the memory for large request bodies that are arriving or waiting. Further ones wait to be read.
	RequestsHeld = 128 << 20
	// RequestValues is the most JSON values in a request to the data plane, or for a new episode.
	RequestValues = 1_000_000
	// CallValues is the most JSON and query values in one call.
	CallValues = 100_000
	// CallMembers is the most members of one object in a call.
	CallMembers = 10_000
	// CallFields is the most names in a query or a form, and the most steps in a patch or an update mask.
	CallFields = 1000
	// BatchCalls is the most calls in one batch on the application port.
	BatchCalls = 200
	// UploadedText is the longest uploaded text whose content a write can store.
	// Of other files only the name, type and size count.
	UploadedText = 64 << 10
	// Remembered is how many idempotency keys, persisted queries and running jobs an episode keeps, and RememberedBytes
	// how much they may hold. The oldest go first.
	Remembered, RememberedBytes = 1000, 4 << 20
	// Catalog is the largest environment card, which holds every tool's name, description and schema.
	Catalog = 1 << 20
	// DisplaySample is the most captured text that one description, sample list or recorded request line shows.
	DisplaySample = 1 << 10
	// ResultBody is the default for the largest response body in a tool result.
	ResultBody = 256 << 10
	// State is the largest rea-state/v1 document, as data/add reads it and as data/get writes it.
	State = 32 << 20
	// DataBatch is the most messages in one data-plane request.
	DataBatch = 100
	// DataResponse is the most that one data-plane response carries.
	DataResponse = 2 * State
	// Episodes is the default for how many episodes live at once.
	Episodes = 100_000
	// CallLog is the most calls that an episode's log keeps, and CallLogBytes the most text. The oldest go first.
	CallLog, CallLogBytes = 1000, 1 << 20
	// ShownRows is the most JSON text of single rows that a model keeps to build other answers from.
	ShownRows = 1 << 20
)

// Limits on the filters and orders that a request spells out.
const (
	// FilterText is the longest filter expression.
	FilterText = 32 << 10
	// FilterSize is the largest filter that is JSON.
	FilterSize = 256 << 10
	// SortTerms is the most fields in an order.
	SortTerms = 32
	// FieldName is the longest name of a field in a filter or an order.
	FieldName = 256
	// FieldSteps is the most relations or members that such a name goes through.
	FieldSteps = 6
)

// GraphQLTokens is the longest GraphQL document that rea parses, in tokens.
const GraphQLTokens = 100_000

// Limits on GraphQL documents other than the recorded ones.
const (
	// GraphQLDepth is the deepest selection, fragments included.
	GraphQLDepth = 64
	// GraphQLFields is the most fields in one document, once its fragments are spread.
	GraphQLFields = 2000
	// GraphQLValues is the most members in one answer.
	GraphQLValues = 500_000
	// GraphQLCache is the most document text that a model keeps parsed.
	GraphQLCache = 256 << 10
)

// Limits on browser scenarios. Their bodies and their event log also keep to RecordedBody and RecordingKept.
const (
	// ScenarioFile is the largest scenario.
	ScenarioFile = 16 << 20
	// ScenarioEvents is the default of max_events.
	ScenarioEvents = 1_000_000
	// ScenarioArtifactText is the most characters of one DOM or accessibility snapshot. A longer one is truncated.
	ScenarioArtifactText = 4 << 20
	// ScenarioArtifacts is the most bytes of all snapshots of one session. Later ones are missing.
	ScenarioArtifacts = 128 << 20
	// ScenarioExcerpt is the most characters of page text, or of a response, that a failed step quotes.
	ScenarioExcerpt = 2000
	// ScenarioListed is the most problems, page controls or transactions that one error or omission lists.
	ScenarioListed = 50
)

// Limits on a comparison's page.
const (
	// ComparedSideBySide is the most misses that a comparison's page shows side by side. The rest are only listed.
	ComparedSideBySide = 500
	// ComparedRows is the most lines that it shows of each.
	ComparedRows = 160
)

// Limits on a bundle's tasks.
const (
	// Tasks is the most tasks that one build derives, and the most that a task file holds.
	Tasks = 10_000
	// TaskFile is the largest file of a user's own tasks.
	TaskFile = 16 << 20
	// TaskCalls is the most reference calls of one task.
	TaskCalls = 200
)

// Limits on exploring.
const (
	// APIDescription is the largest OpenAPI description.
	APIDescription = 32 << 20
	// RouteDescription is how many characters of a description's prose are kept for a tool.
	RouteDescription = 300
	// ExploredRows is the most rows of one type that are read one by one, or whose children are listed.
	ExploredRows = 60
	// ExploredPages is the most pages of one list that are read.
	ExploredPages = 20
	// ExploredListed is the most routes in each list of an explore_application result. The rest are counted.
	ExploredListed = 12
)

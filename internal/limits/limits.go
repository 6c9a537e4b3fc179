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
	// RecordingKept is the most that one recording may hold once asset bodies are dropped.
	RecordingKept = 256 << 20
	// RecordedBody is the largest body that is kept, after decoding and decompression. A larger one is counted as missing.
	RecordedBody = 32 << 20
	// CompressionWindow is the most memory that a zstd stream may ask for.
	CompressionWindow = 128 << 20
	// EvidenceFile is the largest Evidence document.
	EvidenceFile = 512 << 20
	// CredentialScan is the largest body that is searched for members named like credentials.
	CredentialScan = 4 << 20
)

// The toolserver's bounds.
const (
	// RetainedEvidence is the JSON that the toolserver keeps addressable by id. The oldest goes first, and the newest always stays.
	RetainedEvidence = 256 << 20
	// ToolserverEnvironments is how many environments environment_serve runs at once.
	ToolserverEnvironments = 32
)

// SourceArchive is the largest --package-tarball.
const SourceArchive = 64 << 20

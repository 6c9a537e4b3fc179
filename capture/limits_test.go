package capture

import (
	"bytes"
	"encoding/base64"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

func TestABodyThatUnpacksPastTheLimitIsLeftOut(t *testing.T) {
	huge := bytes.Repeat([]byte(" "), limits.RecordedBody+1)
	for _, coding := range []string{"gzip", "br", "zstd"} {
		e := imported(t, getPets().inBase64(compressed(coding, huge)).header("response", "Content-Encoding", coding),
			getPets())
		equal(t, lines(t, e), "GET /api/pets > 200 (not recorded)\n"+readsPets)
		equal(t, warningsOf(t, e), "bodies-too-large 1 [/log/entries/0/response/content]")
	}
}

func TestABodyOfTooManyValuesIsLeftOut(t *testing.T) {
	zeros := []byte("[" + strings.Repeat("0,", limits.RecordedBodyValues) + "0]")
	equal(t, warningsOf(t, imported(t, getPets().inBase64(compressed("gzip", zeros)))),
		"bodies-too-large 1 [/log/entries/0/response/content]")
}

func TestJSONMayBeLongerThanAnAsset(t *testing.T) {
	long := strings.Repeat("x", longestOpaque)
	records := recordsOf(t, imported(t, call("GET", "/api/a", `["`+long+`"]`),
		call("GET", "/api/b", long+"y").with("response.content.size", -1), getPets()))
	equal(t, records[0].Response.JSON.Index(0).Text() == long, true)
	equal(t, records[1].Response.Recorded, false)
	equal(t, records[2].Response.JSON.String(), pets)
}

func TestOpaqueBodiesShareOneAllowance(t *testing.T) {
	photo := call("GET", "/api/photo", "").inBase64(bytes.Repeat([]byte{0xff}, limits.KeptAssets/2+1)).
		with("response.content.mimeType", "image/jpeg")
	equal(t, warningsOf(t, imported(t, photo, photo, getPets())),
		"bodies-too-large 1 [/log/entries/1/response/content]")
}

func TestAVeryLongStringIsClippedBetweenEscapes(t *testing.T) {
	for lead := range 8 {
		clipper := &stringClipper{r: strings.NewReader(strings.Repeat(`\u00e9\"`, 4) + `","next \\"]`), inString: true,
			length: longestOpaque - 8 - lead}
		rest, _ := io.ReadAll(clipper)
		v, err := jsontree.Parse(append([]byte(`["`), rest...))
		if err != nil || len(v.Index(0).Text()) > 6 || v.Index(1).Text() != `next \` {
			t.Errorf("%d: %s, %v", lead, rest, err)
		}
	}
}

func TestBinaryThatOpensWithABracketIsNoLongJSON(t *testing.T) {
	for body, want := range map[string]int{"[\x01": longestOpaque, "[1": longestJSON} {
		equal(t,
			longest([headSize]byte([]byte(base64.StdEncoding.EncodeToString([]byte(body+strings.Repeat("0", 64)))))),
			want)
	}
}

func TestFilesPastALimitAreRefused(t *testing.T) {
	deep := strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	for content, cause := range map[string]string{
		`{"log":{"entries":[` + deep + `]}}`:                                    "levels deep",
		`{"log":{"entries":[` + strings.Repeat("0,", limits.RecordingEntries+1): "limit of 200000 entries",
	} {
		_, err := ReadHAR(t.Context(), write(t, "a.har", []byte(content)), HAROptions{})
		refused(t, err, fault.ResourceConstraint, cause)
	}
	equal(t, recordsOf(t, imported(t, call("GET", "/api/deep", deep)))[0].Response.JSON, nil)

	_, err := Parse(bytes.Repeat([]byte(","), limits.EvidenceValues+1))
	refused(t, err, fault.ResourceConstraint, "JSON values")

	sparse := write(t, "a.har", nil)
	if err := os.Truncate(sparse, limits.RecordingFile+1); err != nil {
		t.Skip("no room for a sparse file:", err)
	}
	_, err = ReadHAR(t.Context(), sparse, HAROptions{})
	refused(t, err, fault.ResourceConstraint, "limit of 4 GiB")
}

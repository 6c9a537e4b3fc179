package capture

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

func TestTheIDIsTheHashOfTheCanonicalRecord(t *testing.T) {
	e := (&Evidence{Operation: "op", Confidence: "derived",
		NormalizedResult: jsontree.MustParse(`{"b":1.10,"a":"<é>"}`)}).Seal()
	const canonical = `{"authority":"","confidence":"derived","evidence_links":[],"format_version":1,` +
		`"limitations":[],"normalized_result":{"a":"<é>","b":1.10},"operation":"op","parameters":{},` +
		`"predicate_type":"","provider":{"id":"","name":"","version":""},"subject":null}`
	equal(t, e.ID, fmt.Sprintf("ev_%x", sha256.Sum256([]byte(canonical))))
}

func TestEqualInputGivesEqualBytesFromAnyFolder(t *testing.T) {
	e := getPets().header("request", "Cookie", "sid="+token+"; csrf=a"+token)
	equal(t, string(imported(t, e).Bytes()), string(imported(t, e).Bytes()))
}

func TestLayoutAndEncodingNeverMatter(t *testing.T) {
	e := imported(t, getPets())
	var indented bytes.Buffer
	if err := json.Indent(&indented, e.Value().Canonical(), "", "\t"); err != nil {
		t.Fatal(err)
	}
	windows := encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte("\r\n")))
	for _, data := range [][]byte{windows, compressed("gzip", e.Bytes())} {
		read, err := Open(t.Context(), write(t, "looks-like.har", data), HAROptions{})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, read.ID, e.ID)
		equal(t, lines(t, read), readsPets)
	}
}

func TestEditedEvidenceIsRefused(t *testing.T) {
	text := string(imported(t, getPets()).Bytes())
	for _, c := range []struct {
		old, edited string
		code        fault.Code
		cause       string
	}{
		{"Zoë", "Zoe", fault.IntegrityMismatch, "changed after it was written"},
		{"12.5", "12.50", fault.IntegrityMismatch, "changed after it was written"},
		{`"format_version":1`, `"format_version":2,"novelty":1`, fault.InvalidRequest, "format_version 2"},
		{`"format_version":1`, `"format_version":0`, fault.InvalidRequest, "format_version has an invalid value"},
		{`"format_version":1`, `"format_version":1,"extra":1`, fault.InvalidRequest, `unknown member "extra"`},
		{`"evidence_links":[],`, ``, fault.InvalidRequest, "evidence_links is missing"},
		{`"version":"1"`, `"version":1`, fault.InvalidRequest, "version must be a JSON string"},
		{`"ev_`, `"EV_`, fault.InvalidRequest, "64 hex digits"},
		{text, text[:200], fault.InvalidRequest, "ends too early"},
		{text, "[]", fault.InvalidRequest, "must be a JSON object"},
		{text, string(harText()), fault.InvalidRequest, "is a HAR file"},
	} {
		_, err := ReadEvidence(t.Context(), write(t, "e.json", []byte(strings.Replace(text, c.old, c.edited, 1))))
		refused(t, err, c.code, c.cause)
	}
}

func TestAViewIsNoCapture(t *testing.T) {
	view := (&Evidence{Operation: "inspect_analysis_view", Confidence: "derived"}).Seal()
	_, err := Open(t.Context(), write(t, "manifest.json", view.Bytes()), HAROptions{})
	refused(t, err, fault.UnsupportedTarget, "not a capture")
}

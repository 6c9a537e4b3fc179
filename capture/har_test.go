package capture

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/rea-env/rea/internal/fault"
)

const (
	pets      = `[{"name":"Zoë","id":9007199254740993,"price":1.10}]`
	readsPets = "GET /api/pets > 200 " + pets
)

func getPets() entry { return call("GET", "/api/pets", pets) }

func encoded(e encoding.Encoding, data []byte) []byte {
	data, err := e.NewEncoder().Bytes(data)
	if err != nil {
		panic(err)
	}
	return data
}

func zipped(namesAndContents ...string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for i := 0; i < len(namesAndContents); i += 2 {
		w, _ := archive.Create(namesAndContents[i])
		_, _ = w.Write([]byte(namesAndContents[i+1]))
	}
	_ = archive.Close()
	return out.Bytes()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := harText(getPets())
	utf16 := encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean)
	for name, data := range map[string][]byte{
		"bom.har":          append([]byte("\uFEFF"), clean...),
		"crlf.har":         bytes.ReplaceAll(clean, []byte(`,"`), []byte(",\r\n\"")),
		"utf16.har":        utf16,
		"utf16be.har":      encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), clean),
		"ansi.har":         encoded(charmap.Windows1252, clean),
		"gzip.har":         compressed("gzip", utf16),
		"a.har.zst":        compressed("zstd", clean),
		"a.har.br":         compressed("br", clean),
		"finder.zip":       zipped("__MACOSX/x/._a.har", "junk", "x/a.har", string(clean), "x/notes.txt", "hello"),
		"repeated-key.har": bytes.Replace(clean, []byte(`"status":200`), []byte(`"status":0,"status":200`), 1),
	} {
		t.Run(name, func(t *testing.T) {
			e := mustRead(t, write(t, name, data), HAROptions{})
			equal(t, lines(t, e), readsPets)
			equal(t, e.NormalizedResult.Get("artifact", "bytes").Text(), fmt.Sprint(len(data)))
		})
	}
}

func TestQuirksGiveTheCleanRecord(t *testing.T) {
	quirks := map[string]entry{
		"base64":                        getPets().inBase64([]byte(pets)),
		"labelled utf-8":                getPets().with("response.content.encoding", "utf-8"),
		"labelled base64 but plain":     getPets().with("response.content.encoding", "base64"),
		"labelled HTML":                 getPets().with("response.content.mimeType", "text/html"),
		"no media type":                 getPets().with("response.content.mimeType", ""),
		"JSON stored as itself":         getPets().with("response.content.text", json.RawMessage(pets)),
		"Content-Encoding over decoded": getPets().header("response", "Content-Encoding", "br"),
		"compressed twice": getPets().inBase64(compressed("br", compressed("gzip", []byte(pets)))).
			header("response", "Content-Encoding", "gzip, br"),
		"gzip as Latin-1 text": getPets().with("response.content.text", latin1(compressed("gzip", []byte(pets)))),
		"body in UTF-16": getPets().inBase64(encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
			[]byte(pets))),
		"body in Latin-1": getPets().inBase64(encoded(charmap.ISO8859_1, []byte(pets))).header("response",
			"Content-Type", "application/json; charset=ISO-8859-1"),
		"304 with a body":            getPets().with("response.status", 304),
		"status as a string":         getPets().with("response.status", "200"),
		"unknown size":               getPets().with("response.content.size", -1),
		"size of the formatted text": getPets().with("response.content.size", 5000),
		"lower-case method":          getPets().with("request.method", "get"),
		"odd headers": getPets().header("request", ":path", "/api/pets").header("request", "X-Empty",
			nil).header("request", "X-N", 7),
		"headers as an object":    getPets().with("response.headers", obj{"X-Total": 1}).with("request.cookies", obj{}),
		"empty postData on a GET": getPets().with("request.postData", obj{"mimeType": nil, "params": []any{}}),
		"port, case and fragment": getPets().with("request.url", "HTTPS://Shop.Example:443/api/pets#top"),
	}
	for _, coding := range []string{"gzip", "br", "zstd", "deflate"} {
		quirks["still in "+coding] = getPets().inBase64(compressed(coding, []byte(pets))).header("response",
			"content-encoding", coding)
		quirks["undeclared "+coding] = getPets().inBase64(compressed(coding, []byte(pets)))
	}
	for name, quirk := range quirks {
		t.Run(name, func(t *testing.T) {
			e := imported(t, quirk)
			equal(t, lines(t, e), readsPets)
			equal(t, warningsOf(t, e), "")
			r := recordsOf(t, e)[0]
			equal(t, r.Origin, site)
			equal(t, string(r.Response.Bytes), pets)
			equal(t, r.Response.Header("Content-Encoding")+r.Request.Header(":path"), "")
		})
	}
}

func latin1(data []byte) string {
	text, _ := charmap.ISO8859_1.NewDecoder().Bytes(data)
	return string(text)
}

func TestGuardPrefixIsSetApartAndKept(t *testing.T) {
	for _, prefix := range []string{")]}'\n", ")]}',\n", "while(1);", "for (;;);", "{}&& ", "\uFEFF",
		"])}while(1);</x>", "throw 1; < don't be evil' >"} {
		m := recordsOf(t,
			imported(t,
				call("GET", "/pets", prefix+pets).with("response.content.mimeType", "text/javascript")))[0].Response
		equal(t, m.Prefix, prefix)
		equal(t, m.JSON.String(), pets)
		equal(t, string(m.Bytes), prefix+pets)
	}
}

func TestAbsentBodiesAreCountedAndNeverEmpty(t *testing.T) {
	const missing, cut = "bodies-not-recorded 1 [/log/entries/0/response/content]", "bodies-cut-short 1 " +
		"[/log/entries/0/response/content]"
	noText := func(size int) entry {
		return getPets().with("response.content.text", nil).with("response.content.size", size)
	}
	for name, c := range map[string]struct {
		entry   entry
		warning string
	}{
		"size but no text":      {noText(900), missing},
		"size but empty text":   {getPets().with("response.content.text", ""), missing},
		"only a Content-Length": {noText(0).header("response", "Content-Length", "900"), missing},
		"unknown size":          {noText(-1), missing},
		"evicted":               {noText(0), missing},
		"no content": {getPets().with("response.content", nil).header("response", "Content-Length", "900"),
			missing},
		"broken base64": {getPets().with("response.content.text", "?!").
			with("response.content.encoding", "base64"), missing},
		"half a gzip stream": {getPets().inBase64(compressed("gzip", []byte(pets))[:30]).header("response",
			"Content-Encoding", "gzip"), missing},
		"one byte short":         {getPets().with("response.content.text", pets[:len(pets)-1]), cut},
		"an empty list for 9 kB": {call("GET", "/api/pets", `{"items":[]}`).with("response.content.size", 9000), cut},
		"plain text":             {call("GET", "/api/pets", "id,name").with("response.content.size", 9000), cut},
	} {
		t.Run(name, func(t *testing.T) {
			e := imported(t, c.entry)
			equal(t, lines(t, e), "GET /api/pets > 200 (not recorded)")
			equal(t, warningsOf(t, e), c.warning)
		})
	}
	e := imported(t,
		call("POST", "/api/pets", "{}").with("request.bodySize", 40),
		call("DELETE", "/api/pets/1", "").with("response.status", 204).with("response.content.size", -1),
		call("HEAD", "/api/pets", "").header("response", "Content-Length", "900"),
		call("PUT", "/api/pets/1/star", ""),
		call("PUT", "/api/pets/1", "{}").with("request.postData", obj{"mimeType": "application/json"}))
	equal(t, lines(t, e),
		"POST /api/pets (not recorded)> 200 {}\nDELETE /api/pets/1 > 204 \nHEAD /api/pets > 200 \nPUT "+
			"/api/pets/1/star > 200 \nPUT /api/pets/1 (not recorded)> 200 {}")
	equal(t, warningsOf(t, e),
		"bodies-not-recorded 2 [/log/entries/0/request/postData /log/entries/4/request/postData]")
	equal(t, strings.Contains(e.Warnings(nil)[0].Message, "rea record URL"), true)
}

func TestEntriesThatTeachNothingAreSkippedAndCounted(t *testing.T) {
	e := imported(t,
		call("POST", "/api/pets", "{}").with("response.status", 0),
		call("POST", "/api/pets", "{}").with("response.status", -1),
		call("POST", "/api/pets", "{}").with("response", nil),
		call("GET", "wss://shop.example/live", "").with("_webSocketMessages", []any{obj{"data": "a frame"}}),
		call("GET", "/live", "").with("response.status", 101),
		call("OPTIONS", "/api/pets", "").header("request", "access-control-request-method", "POST"),
		call("GET", "/api/pets", "").with("response.status", 304).with("response.content.size", 900),
		call("GET", "data:image/png;base64,AAAA", ""),
		getPets().with("request", nil),
		nil,
		getPets(),
		call("OPTIONS", "/api/pets", `{"allow":["GET"]}`),
		call("POST", "/api/pets/1/star", "").with("response.status", 304))
	equal(t, lines(t, e), readsPets+"\nOPTIONS /api/pets > 200 {\"allow\":[\"GET\"]}\nPOST /api/pets/1/star > 304 ")
	equal(t, recordsOf(t, e)[0].Ordinal, 10)
	equal(t, e.TotalRecords(), 13)
	equal(t, warningsOf(t, e), `entries-skipped 3 [/log/entries/0 /log/entries/1 /log/entries/2]
entries-skipped 2 [/log/entries/3 /log/entries/4]
entries-skipped 1 [/log/entries/5]
entries-skipped 1 [/log/entries/6]
entries-skipped 1 [/log/entries/7]
entries-skipped 2 [/log/entries/8 /log/entries/9]`)
	equal(t, e.Limitations[len(e.Limitations)-1],
		"Entries skipped as having no usable method and URL: 2. See /log/entries/8, /log/entries/9.")
	equal(t, bytes.Contains(e.Bytes(), []byte("a frame")), false)
}

func TestFormsBecomeObjects(t *testing.T) {
	const form, multipart = "application/x-www-form-urlencoded", "multipart/form-data; boundary=X"
	const want = `{"name":"Zoë & co","tag":["a","b"]}`
	params := []any{obj{"name": "name", "value": "Zoë & co"}, obj{"name": "tag", "value": "a"},
		obj{"name": "tag", "value": "b"}}
	part := func(disposition, value string) string {
		return "--X\r\nContent-Disposition: form-data; " + disposition + "\r\n\r\n" + value + "\r\n"
	}
	parts := part(`name="name"`, "Zoë & co") + part(`name="tag"`, "a") + part(`name="photo"; filename="a.png"`, "") +
		part(`name="tag"`, "b") + "--X--\r\n"
	for name, postData := range map[string]obj{
		"urlencoded":           {"mimeType": form, "text": "name=Zo%C3%AB+%26+co&tag=a&tag=b"},
		"urlencoded params":    {"mimeType": form + "; charset=UTF-8", "params": params},
		"multipart":            {"mimeType": multipart, "text": parts},
		"no boundary in label": {"mimeType": "multipart/form-data", "text": parts},
		"multipart params": {"mimeType": multipart,
			"params": append(params, obj{"name": "photo", "fileName": "a.png"})},
		"JSON labelled a form": {"mimeType": form, "text": want},
		"JSON as a param name": {"mimeType": "application/json", "params": []any{obj{"name": want}}},
		"params with no label": {"params": params},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, lines(t, imported(t, call("POST", "/api/pets", "{}").with("request.postData", postData))),
				"POST /api/pets "+want+"> 200 {}")
		})
	}
}

func TestQueriesKeepEveryValue(t *testing.T) {
	listed := []any{obj{"name": "ids", "value": 1}, obj{"name": "ids", "value": json.RawMessage("9007199254740993")},
		obj{"name": "all", "value": true}}
	for _, target := range []string{"/api/pets?ids=1&ids=9007199254740993&all=true", "/api/pets"} {
		equal(t, recordsOf(t, imported(t, call("GET", target, pets).with("request.queryString", listed)))[0].Query,
			"?ids=1&ids=9007199254740993&all=true")
	}
	equal(t, lines(t, imported(t, call("GET", "/api/a%2Fb/100%?q=%zz", "1"))), "GET /api/a%2Fb/100%?q=%zz > 200 1")
}

func TestRecordsComeInTimeOrder(t *testing.T) {
	at := func(when string) entry { return getPets().with("startedDateTime", when) }
	order := func(entries ...entry) (ordinals string) {
		for _, r := range recordsOf(t, imported(t, entries...)) {
			ordinals += fmt.Sprint(r.Ordinal)
			equal(t, r.Elapsed, 12500*time.Microsecond)
		}
		return ordinals
	}
	equal(t, order(at("2026-03-01T10:00:00.5Z"), at("2026-03-01T12:00:00.1234567+02:00"), at("2026-03-01T10:00:00.50Z"),
		at("2026-03-01T10:00:00+0100")), "3102")
	equal(t, order(at("2026-03-01T10:00:02Z"), at("yesterday"), at("2026-03-01T10:00:01Z")), "012")
}

func TestSideFilesStayInsideTheFolderOrArchive(t *testing.T) {
	inFile := func(name string) entry {
		return getPets().
			with("response.content", obj{"size": -1, "mimeType": "application/octet-stream", "_file": name})
	}
	root := t.TempDir()
	outside := write(t, filepath.Join(root, "outside.json"), []byte(pets))
	write(t, filepath.Join(root, "har", "bodies", "a.bin"), []byte(pets))
	write(t, filepath.Join(root, "har", ".env"), []byte(pets))
	// where links need a privilege, the file is just missing
	_ = os.Symlink(outside, filepath.Join(root, "har", "link.json"))
	entries := []entry{inFile("bodies/a.bin"),
		call("POST", "/api/pets", "{}").with("request.postData", obj{"text": "", "_file": `bodies\a.bin`})}
	want := readsPets + "\nPOST /api/pets " + pets + "> 200 {}"
	for _, name := range []string{"../outside.json", outside, "link.json", "bodies", ".env", "gone.bin"} {
		entries, want = append(entries, inFile(name)), want+"\nGET /api/pets > 200 (not recorded)"
	}
	text := harText(entries...)
	for _, path := range []string{
		write(t, filepath.Join(root, "har", "a.har"), text),
		write(t, filepath.Join(root, "har", "a.zip"),
			zipped("har.har", string(text), "bodies/a.bin", pets, "../outside.json", pets)),
	} {
		e := mustRead(t, path, HAROptions{})
		equal(t, lines(t, e), want)
		equal(t, strings.HasPrefix(warningsOf(t, e), "bodies-not-recorded 6 "), true)
		equal(t, bytes.Contains(e.Bytes(), []byte(filepath.Base(filepath.Dir(root)))), false)
	}
}

func TestACutFileIsUsedOnlyWhenAsked(t *testing.T) {
	text := harText(getPets(), getPets(), getPets())
	entryLength := (len(text) - len(harText())) / 3
	for length := len(text) - entryLength; length < len(text)-len(`}],"version":"1.2"}}`); length += 7 {
		path := write(t, "cut.har", text[:length])
		_, err := ReadHAR(t.Context(), path, HAROptions{})
		refused(t, err, fault.InvalidRequest, fmt.Sprintf("cut off at byte %d, after 2 whole entries", length))
		e := mustRead(t, path, HAROptions{AllowTruncated: true})
		equal(t, lines(t, e), readsPets+"\n"+readsPets)
		equal(t, warningsOf(t, e), "file-truncated 0 []")
	}
	packed := compressed("gzip", text)
	_, err := ReadHAR(t.Context(), write(t, "cut.har.gz", packed[:len(packed)-12]), HAROptions{})
	refused(t, err, fault.InvalidRequest, "cut off")
	_, err = ReadHAR(t.Context(), write(t, "cut.har", text[:40]), HAROptions{AllowTruncated: true})
	refused(t, err, fault.InvalidRequest, "after 0 whole entries")
}

func TestWhatIsNoHARIsRefusedWithItsCause(t *testing.T) {
	clean := string(harText(getPets(), getPets()))
	for content, cause := range map[string]string{
		"":                               "is empty",
		" \n":                            "is empty",
		"<!doctype html>":                "nor valid JSON",
		"[" + strings.Repeat(" ", 5<<20): "white space or numbers",
		"[1]":                            "no log.entries",
		`{"log":{"entries":{}}}`:         "no log.entries",
		clean + clean:                    "more JSON after",
		"PK\x03\x04 and no more":         "damaged archive",
		"\x1f\x8b\x08 not a gzip":        "damaged archive",
		strings.Replace(clean, `},{"request"`, `},{request`, 1): "damaged after 1 whole entry",
		string(zipped("a.har", clean, "b.har", clean)):          "2 .har files",
		string(imported(t, getPets()).Bytes()):                  "is Evidence",
	} {
		_, err := ReadHAR(t.Context(), write(t, "a.har", []byte(content)), HAROptions{})
		refused(t, err, fault.InvalidRequest, cause)
	}
}

func TestPickedRecordsKeepTheirOrdinals(t *testing.T) {
	path := write(t, "a.har", harText(getPets().header("request", "Authorization", "Bearer "+token), getPets(),
		call("GET", "/me", `["`+token+`"]`)))
	e := mustRead(t, path, HAROptions{RecordOrdinals: []int{2}})
	equal(t, lines(t, e), `GET /me > 200 ["[REDACTED:authorization]"]`)
	equal(t, recordsOf(t, e)[0].Ordinal, 2)
	for cause, ordinals := range map[string][]int{"named twice": {1, 1}, "the file has 3 entries": {3},
		"record -1": {-1}} {
		_, err := ReadHAR(t.Context(), path, HAROptions{RecordOrdinals: ordinals})
		refused(t, err, fault.InvalidRequest, cause)
	}
}

func TestAssetBodiesAreDroppedButAnAPIKeepsItsFiles(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n\x00\xff"
	file := func(target, mimeType, body string) entry {
		return call("GET", target, body).inBase64([]byte(body)).with("response.content.mimeType", mimeType)
	}
	e := imported(t, file("/logo", "image/png", png), file("/app.js", "text/plain", "go()"),
		file("/app.js.map", "application/json", "{}"),
		file("/", "text/html", "<p>"), file("/api/avatar", "image/png", png), file("/export", "text/csv", "a,b"),
		file("/notes/a.js", "application/json", "{}"))
	equal(t, lines(t, e), `GET /logo > 200 (not recorded)
GET /app.js > 200 (not recorded)
GET /app.js.map > 200 (not recorded)
GET / > 200 (not recorded)
GET /api/avatar > 200 "\x89PNG\r\n\x1a\n\x00\xff"
GET /export > 200 "a,b"
GET /notes/a.js > 200 {}`)
	equal(t, warningsOf(t, e), "")
}

func TestReadingStopsWhenCancelledOrWhenTheFileChanges(t *testing.T) {
	path := write(t, "a.har", harText(call("GET", "/app.js", strings.Repeat("x", 3<<20))))
	ctx, cancel := context.WithCancel(t.Context())
	_, err := ReadHAR(ctx, path, HAROptions{Progress: func(_, _ int64) { cancel() }})
	refused(t, err, fault.Cancelled, "cancelled")
	_, err = ReadHAR(t.Context(), path,
		HAROptions{Progress: func(_, _ int64) { _ = os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)) }})
	refused(t, err, fault.ArtifactChanged, "changed")
}

func TestRealExportersAreRead(t *testing.T) {
	data, err := os.ReadFile(shared(t, "har/entries.json"))
	var entries map[string]int
	if err != nil || json.Unmarshal(data, &entries) != nil {
		t.Fatal("entries.json is unreadable", err)
	}
	jsonResponses := 0
	for name, want := range entries {
		e := mustRead(t, shared(t, "har/"+name), HAROptions{})
		if e.TotalRecords() != want || e.NormalizedResult.Get("records").Len() != want {
			t.Errorf("%s: %d records of %d, want %d", name, e.NormalizedResult.Get("records").Len(),
				e.TotalRecords(), want)
		}
		for _, r := range recordsOf(t, e) {
			if r.Response.JSON != nil {
				jsonResponses++
			}
		}
	}
	equal(t, jsonResponses, 30)
}

package capture

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/weburl"
)

// importer puts each entry into the one form that Evidence stores, so that later readers meet no exporter's quirks.
type importer struct {
	sideFiles  fs.FS
	secrets    *secrets
	pages      *Pages // nil unless they are kept
	entries    []importedEntry
	kept       int // the cost of the entries
	keptAssets int
}

type importedEntry struct {
	reported *jsontree.Value // nil for an entry that is no HTTP or WebSocket request
	skip     string
	gaps     []string // why the request's and the response's body is absent, where that matters
}

func (im *importer) add(entry *jsontree.Value) error {
	r, skip := entryHead(entry)
	imported := importedEntry{skip: skip}
	if skip != skipMalformed && skip != skipNotHTTP {
		requestBody, requestGap := im.requestBody(entry.Get("request"), &r)
		responseBody, responseGap := im.responseBody(entry.Get("response"), &r)
		if im.pages != nil && skip == "" {
			im.pages.addEntry(entry, &r)
		}
		if responseGap == omittedAsset {
			r.Response.Bytes = nil // scripts and pages are large, and no record keeps them
		}
		im.secrets.ordinal = len(im.entries)
		im.secrets.observeEntry(entry, &r)
		if request := entry.Get("request"); request.Get("postData") != nil || requestGap != "" {
			entry = entry.With("request",
				request.With("postData", storeBody(request.Get("postData"), requestBody, requestGap)))
		}
		entry = set(entry, storeBody(entry.Get("response", "content"), responseBody, responseGap),
			"response", "content")
		if responseGap == omittedAsset && weburl.MediaType(r.Response.ContentType) != "text/html" && skip == "" {
			entry = outline(entry)
		}
		imported.reported = entry
		im.kept += cost(r.Request.JSON) + cost(r.Response.JSON) // every reader builds these trees again
		if skip == "" && r.Status == 304 && r.isRead() && len(responseBody) == 0 && responseGap == "" {
			imported.skip = skipNotModified
		} else if skip == "" {
			imported.gaps = []string{requestGap, responseGap}
		}
	}
	im.entries = append(im.entries, imported)
	if im.kept += cost(imported.reported); im.kept > limits.RecordingKept {
		return errKeptTooMuch
	}
	return nil
}

func (im *importer) requestBody(request *jsontree.Value, r *Record) (body []byte, omitted string) {
	holder, m := request.Get("postData"), &r.Request
	if body, omitted = exportedBody(holder, m, im.sideFiles); omitted != "" {
		return nil, omitted
	}
	size := max(number(request.Get("bodySize")), parseNumber(m.Header("Content-Length")))
	if len(body) == 0 && holder.Get("params").Len() > 0 {
		body, size = bodyFromParams(holder.Get("params"), m.ContentType), -1
	}
	hadText := size > 0 || size < 0 && holder != nil && holder.Get("text").IsNil() && labelledJSON(m.ContentType)
	if len(body) == 0 && hadText && !r.isRead() && m.Header("Content-Length") != "0" {
		return nil, omittedMissing
	}
	m.setRequestBody(body)
	// Browsers leave the files out of a multipart body, and its fields are whole all the same.
	if len(body) > 0 && weburl.MediaType(m.ContentType) != "multipart/form-data" && cutShort(body, size, m) {
		return nil, omittedCut
	}
	if m.JSON == nil && !isText(body) && !im.keepsAsset(body) {
		return nil, omittedTooLarge
	}
	return body, ""
}

var (
	assetType      = regexp.MustCompile(`^(image|font|audio|video)/|(html|xhtml\+xml|css|script|wasm)$|font`)
	assetExtension = regexp.MustCompile(
		`(?i)^\.(html?|[cm]?js|css|map|wasm|png|jpe?g|gif|webp|avif|svg|ico|bmp|woff2?|[ot]tf|eot|mp[34]|m4[as]|webm|` +
			`og[gv]|wav)$`)
	apiPath = regexp.MustCompile(`/apis?/`)
)

func (im *importer) responseBody(response *jsontree.Value, r *Record) (body []byte, omitted string) {
	holder, m := response.Get("content"), &r.Response
	extension := path.Ext(r.Path)
	isAsset := assetType.MatchString(weburl.MediaType(m.ContentType)) || assetExtension.MatchString(extension)
	isCall := !r.isRead() || r.Status >= 400 || apiPath.MatchString(r.Path)
	size := number(holder.Get("size"))
	if body, omitted = exportedBody(holder, m, im.sideFiles); omitted == "" {
		m.setBody(body)
	}
	switch {
	case r.Status == 304 && len(body) == 0:
		return nil, ""
	case isAsset && !isCall && (m.JSON == nil || extension == ".map"):
		return nil, omittedAsset
	case omitted != "":
		return nil, omitted
	case len(body) == 0 && hadBody(r, size, number(response.Get("bodySize"))):
		return nil, omittedMissing
	case len(body) > 0 && cutShort(body, size, m):
		return nil, omittedCut
	case m.JSON == nil && (isAsset || !isText(body)) && !im.keepsAsset(body):
		return nil, omittedTooLarge
	}
	return body, ""
}

// keepsAsset spends from the allowance for images, pages and other opaque bodies that API calls carry.
func (im *importer) keepsAsset(body []byte) bool {
	if im.keptAssets+len(body) > limits.KeptAssets {
		return false
	}
	im.keptAssets += len(body)
	return true
}

// hadBody reports whether a response without text had a body that the exporter left out.
func hadBody(r *Record, size, transferred float64) bool {
	declared := parseNumber(r.Response.Header("Content-Length"))
	switch {
	case r.Method == "HEAD" || r.Status == 204 || r.Status == 205 || declared == 0:
		return false
	case size > 0 || declared > 0:
		return true
	case size < 0:
		return transferred != 0 && r.Response.ContentType != ""
	}
	// evicted from the browser's buffer
	return r.Method == "GET" && r.Status == 200 && labelledJSON(r.Response.ContentType)
}

// outline is what is kept of a page asset: enough to say what was fetched.
func outline(entry *jsontree.Value) *jsontree.Value {
	only := func(v *jsontree.Value, names ...string) *jsontree.Value {
		members := make([]jsontree.Member, len(names))
		for i, name := range names {
			members[i] = member(name, v.Get(name))
		}
		return object(members...)
	}
	return only(entry, "startedDateTime", "time").
		With("request", only(entry.Get("request"), "method", "url")).
		With("response", only(entry.Get("response"), "status", "content"))
}

func cost(v *jsontree.Value) int {
	total := nodeCost + len(v.Text())
	for _, item := range v.Items() {
		total += cost(item)
	}
	for _, name := range v.Names() {
		total += len(name)
	}
	return total
}

var bodyGaps = map[string]struct{ code, what string }{
	omittedMissing:    {"bodies-not-recorded", "left out by the exporter"},
	omittedSideFile:   {"bodies-not-recorded", "in a side file that is missing, hidden or outside the HAR's folder"},
	omittedUnreadable: {"bodies-not-recorded", "in an encoding or compression that does not decode"},
	omittedTooLarge:   {"bodies-too-large", "over the size limit"},
	omittedCut:        {"bodies-cut-short", "cut short by the exporter"},
}

// finish redacts the picked entries, now that every credential is known, and returns their records and gaps.
func (im *importer) finish(picked func(ordinal int) bool) ([]*jsontree.Value, []Warning) {
	im.secrets.observePages(im.pages)
	redactor := im.secrets.redactor()
	var records []*jsontree.Value
	var gaps tally
	for ordinal, entry := range im.entries {
		if !picked(ordinal) {
			continue
		}
		pointer := fmt.Sprintf("/log/entries/%d", ordinal)
		var limitations []string
		if entry.skip != "" {
			gaps.add("entries-skipped", "Entries skipped as "+entry.skip, pointer)
			limitations = append(limitations, "Among the entries skipped as "+entry.skip+".")
		}
		for i, omitted := range entry.gaps {
			if gap, matters := bodyGaps[omitted]; matters {
				side := []string{"/request/postData", "/response/content"}[i]
				gaps.add(gap.code, "Bodies "+gap.what, pointer+side)
				limitations = append(limitations,
					fmt.Sprintf("The %s body is %s.", strings.Split(side, "/")[1], gap.what))
			}
		}
		if entry.reported != nil {
			records = append(records, redactor.harRecord(object(
				num("ordinal", ordinal),
				member("location", object(str("kind", "json-pointer"), str("pointer", pointer))),
				member("reported", entry.reported), member("redactions", jsontree.NewArray()),
				member("limitations", jsontree.NewStrings(limitations)),
			)))
		}
	}
	return records, gaps.warnings()
}

package capture

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/weburl"
)

// pagesMember holds, in a capture's payload, the application's front end. It is absent unless that was asked for.
const pagesMember = "pages"

// Pages is a front end: the files that a browser loaded, and what it had stored in the end.
type Pages struct {
	Files                                 []PageFile // in the order of loading
	Cookies, LocalStorage, SessionStorage []Header
	LeftOut                               int      // how many files were past the limit on their number
	Moved                                 []string // origins that are read as the first recording's

	contents map[string][]byte // by hash
	size     int
}

// PageFile is a page, a script, a style, a font or an image, or else a redirect.
type PageFile struct {
	URL, Type string
	SHA256    string // of the content
	Gzip      []byte // the content; nil if the recording lacks it, or it was past the limit
	Location  string // of a redirect
	SignsIn   bool   // the redirect answered a form with a password
}

// Content returns the file's bytes.
func (f PageFile) Content() ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(f.Gzip))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, limits.RecordedBody))
}

// Holding returns the file with another content.
func (f PageFile) Holding(content []byte) PageFile {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(content) // writes to a buffer cannot fail
	_ = writer.Close()
	sum := sha256.Sum256(content)
	f.Gzip, f.SHA256 = packed.Bytes(), hex.EncodeToString(sum[:])
	return f
}

// IsPageFile reports whether an answer is part of a front end. Sound, film and source maps are not.
func IsPageFile(method, address string, status int, contentType string) bool {
	_, route, _, _ := splitURL(address)
	label, extension := weburl.MediaType(contentType), path.Ext(route)
	switch {
	case method != http.MethodGet || status != http.StatusOK || labelledJSON(label) || extension == ".map":
		return false
	case strings.HasPrefix(label, "audio/") || strings.HasPrefix(label, "video/"):
		return false
	case label == "text/html":
		return !apiPath.MatchString(route)
	}
	return assetType.MatchString(label) || assetExtension.MatchString(extension)
}

// Add keeps a file, if the limits allow.
func (p *Pages) Add(address, contentType string, content []byte) {
	sum := sha256.Sum256(content)
	f := PageFile{URL: address, Type: contentType, SHA256: hex.EncodeToString(sum[:])}
	if f.Gzip = p.contents[f.SHA256]; f.Gzip == nil {
		if f = f.Holding(content); len(content) > limits.RecordedBody || p.size+len(f.Gzip) > limits.PageBytes {
			p.note(PageFile{URL: address, Type: contentType})
			return
		}
		if p.contents == nil {
			p.contents = map[string][]byte{}
		}
		p.contents[f.SHA256], p.size = f.Gzip, p.size+len(f.Gzip)
	}
	p.note(f)
}

// AddRedirect keeps a redirect that leads to a page, or that answered a form with a password.
func (p *Pages) AddRedirect(r *Record, location string) {
	signsIn := r.Method == http.MethodPost &&
		seq.Some(r.Request.JSON.Names(), func(name string) bool { return kindOfName(name) == passwordName })
	if location != "" && r.Status/100 == 3 && (signsIn || r.Method == http.MethodGet && !apiPath.MatchString(r.Path)) {
		p.note(PageFile{URL: r.Origin + r.Path + r.Query, Location: location, SignsIn: signsIn})
	}
}

func (p *Pages) note(f PageFile) {
	same := func(old PageFile) bool {
		return old.URL == f.URL && old.SHA256 == f.SHA256 && old.Location == f.Location
	}
	if slices.ContainsFunc(p.Files, same) {
		return
	} else if len(p.Files) >= limits.PageFiles {
		p.LeftOut++
		return
	}
	p.Files = append(p.Files, f)
}

// addEntry keeps what a HAR entry shows of the front end. Its response has its body, if the exporter gave one.
func (p *Pages) addEntry(entry *jsontree.Value, r *Record) {
	address, status := r.Origin+r.Path+r.Query, r.Status
	if status == http.StatusNotModified {
		status = http.StatusOK // the exporter may have filled in the body from its cache
	}
	switch {
	case !IsPageFile(r.Method, address, status, r.Response.ContentType):
		p.AddRedirect(r, r.Response.Header("Location"))
	case len(r.Response.Bytes) > 0:
		p.Add(address, r.Response.ContentType, r.Response.Bytes)
	default:
		p.note(PageFile{URL: address, Type: r.Response.ContentType})
	}
	if r.Response.JSON == nil {
		return // only the API's own cookies are wanted
	}
	cookies := pairs(entry.Get("request", "cookies"))
	sent, _ := http.ParseCookie(r.Request.Header("Cookie")) // which many exports leave out
	for _, cookie := range sent {
		cookies = append(cookies, Header{cookie.Name, cookie.Value})
	}
	p.Cookies = withEntries(p.Cookies, cookies)
}

// exception qualifies a capture's limitation about assets.
func (p *Pages) exception() string {
	if p == nil {
		return ""
	}
	return " Any pages that were asked for are kept apart from those."
}

// withEntries returns some entries, with later ones in place of those of the same name.
func withEntries(entries, later []Header) []Header {
	for _, entry := range later {
		entries = append(seq.Drop(entries, func(old Header) bool { return old.Name == entry.Name }), entry)
	}
	return entries
}

func (p *Pages) stores() map[string]*[]Header {
	return map[string]*[]Header{"cookies": &p.Cookies, "local_storage": &p.LocalStorage,
		"session_storage": &p.SessionStorage}
}

var storeNames = []string{"cookies", "local_storage", "session_storage"}

// value spells the pages as Evidence holds them: each content once, and none that is in held, which it adds to.
func (p *Pages) value(held map[string]bool) *jsontree.Value {
	var files []*jsontree.Value
	var contents []jsontree.Member
	for _, f := range p.Files {
		if f.Location != "" {
			files = append(files,
				object(str("url", f.URL), str("location", f.Location), member("signs_in", jsontree.NewBool(f.SignsIn))))
			continue
		}
		files = append(files, object(str("url", f.URL), str("type", f.Type), str("sha256", f.SHA256)))
		if !held[f.SHA256] && f.Gzip != nil {
			held[f.SHA256], contents = true, append(contents, str(f.SHA256, base64.StdEncoding.EncodeToString(f.Gzip)))
		}
	}
	v := object(member("files", jsontree.NewArray(files...)), num("left_out", p.LeftOut))
	for _, name := range storeNames {
		v = v.With(name, jsontree.NewArray(seq.Map(*p.stores()[name], func(h Header) *jsontree.Value {
			return object(str("name", h.Name), str("value", h.Value))
		})...))
	}
	return v.With("gzip", object(contents...))
}

// pagesOf reads what value wrote, and adds its contents to those known. A file whose content is in neither has none.
func pagesOf(v *jsontree.Value, contents map[string][]byte) *Pages {
	for hash, text := range v.Get("gzip").Members() {
		contents[hash], _ = decodeBase64(text.Text()) // damage shows when the file is unpacked
	}
	p := &Pages{LeftOut: max(int(number(v.Get("left_out"))), 0)}
	for _, f := range v.Get("files").Items() {
		hash := f.Get("sha256").Text()
		p.Files = append(p.Files, PageFile{URL: f.Get("url").Text(), Type: f.Get("type").Text(), SHA256: hash,
			Gzip: contents[hash], Location: f.Get("location").Text(), SignsIn: f.Get("signs_in").IsTrue()})
	}
	for name, store := range p.stores() {
		*store = pairs(v.Get(name))
	}
	return p
}

// Pages returns the front end that a capture holds, or nil. Of several recordings, the first with anything in one of
// the browser's stores gives that store.
func (e *Evidence) Pages() (all *Pages) {
	parts, _ := e.captures() // what is no capture has no pages
	contents := map[string][]byte{}
	for i, part := range parts {
		stored := part.NormalizedResult.Get(pagesMember)
		if stored == nil {
			continue
		} else if all == nil {
			all = &Pages{}
		}
		p, moved := pagesOf(stored, contents), e.NormalizedResult.Get("captures").Index(i).Get("origin")
		from, to := moved.Get("recorded").Text(), moved.Get("read_as").Text()
		if moved != nil {
			all.Moved = append(all.Moved, from)
		}
		for _, f := range p.Files {
			if rest, found := strings.CutPrefix(f.URL, from+"/"); found && moved != nil {
				f.URL = to + "/" + rest
			}
			all.Files = append(all.Files, f)
		}
		all.LeftOut += p.LeftOut
		for name, store := range all.stores() {
			if len(*store) == 0 {
				*store = *p.stores()[name]
			}
		}
	}
	return all
}

// WithoutPages returns a capture without its front end. That is e itself if it has none.
func (e *Evidence) WithoutPages() (*Evidence, error) {
	parts, err := e.captures()
	if err != nil ||
		!seq.Some(parts, func(part *Evidence) bool { return part.NormalizedResult.Get(pagesMember) != nil }) {
		return e, err
	}
	return Combine(seq.Map(parts, func(part *Evidence) *Evidence { return part.withPages(nil) })...)
}

func (e *Evidence) withPages(pages *jsontree.Value) *Evidence {
	if jsontree.Equal(pages, e.NormalizedResult.Get(pagesMember)) {
		return e
	}
	changed := *e
	changed.NormalizedResult = e.NormalizedResult.With(pagesMember, pages)
	return changed.Seal()
}

// withoutContents returns a capture without the files' contents that are in held, and adds the others to that.
func (e *Evidence) withoutContents(held map[string]bool) *Evidence {
	stored := e.NormalizedResult.Get(pagesMember)
	if stored == nil {
		return e
	}
	return e.withPages(pagesOf(stored, map[string][]byte{}).value(held))
}

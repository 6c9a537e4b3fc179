// Package pages serves an application's recorded front end beside its API, and finds the files that it still lacks.
package pages

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/seq"
)

// Prefix is the start of the paths that the copy keeps for itself.
const Prefix = "/.rea/"

const hostsPrefix = Prefix + "hosts/"

// Site is a front end, ready to serve. Any number of goroutines may share it.
type Site struct {
	stored    *capture.Pages
	own       []string // the origins that the copy stands for
	foreign   []string // those whose files are served under hostsPrefix
	files     []*file
	byTarget  map[string]*file // by path and query
	byPath    map[string]*file
	signIns   map[string]*file
	documents []*file // of the own origins
	entry     string
}

// file is a recorded file or redirect, at the path that the copy has it under.
type file struct {
	capture.PageFile
	origin, path, query string
	document            *document // nil for what is no whole page

	isPlain  func() bool // it names no recorded origin
	relinked atomic.Pointer[version]
}

var signInPage = regexp.MustCompile(`(?i)log-?[io]n|sign[-_]?in|/auth\b|/sso\b`)

// New indexes a front end. The API's origins come with its main one first, and data is text from the starting rows.
func New(stored *capture.Pages, api, data []string) *Site {
	s := &Site{stored: stored, byTarget: map[string]*file{}, byPath: map[string]*file{}, signIns: map[string]*file{}}
	for _, recorded := range stored.Files {
		if parsed, err := url.Parse(recorded.URL); err == nil && parsed.Host != "" &&
			(recorded.Gzip != nil || recorded.Location != "") {
			f := &file{PageFile: recorded, origin: parsed.Scheme + "://" + parsed.Host,
				path: cmp.Or(parsed.EscapedPath(), "/"), query: parsed.RawQuery}
			f.document, f.isPlain = readDocument(f.PageFile), sync.OnceValue(func() bool { return s.isPlain(f) })
			s.files = append(s.files, f)
		}
	}
	s.own = seq.Unique(slices.Concat(api, stored.Moved, homeOf(s.files, api)))
	s.documents = seq.Keep(s.files, func(f *file) bool { return f.document != nil && slices.Contains(s.own, f.origin) })
	markRendered(s.documents, data)
	for _, f := range s.files {
		s.index(f)
	}
	if first := seq.Prefer(s.documents, func(f *file) bool { return !signInPage.MatchString(f.path) }); first != nil {
		// A front end that routes in the browser may have been loaded only at its sign-in page.
		if s.entry = first.path; signInPage.MatchString(s.entry) {
			s.entry = strings.TrimSuffix(path.Dir(strings.TrimSuffix(s.entry, "/")), "/") + "/"
		}
	}
	return s
}

// homeOf returns the origin of the front end, unless that is the API's. It is the one that gave most files.
func homeOf(files []*file, api []string) []string {
	homes := seq.Map(seq.Keep(files, func(f *file) bool { return f.document != nil }), func(f *file) string {
		return f.origin
	})
	if homes == nil || slices.Contains(homes, api[0]) {
		return nil
	}
	return []string{seq.Most(homes, func(home string) int {
		return seq.Count(files, func(f *file) bool { return f.origin == home })
	})}
}

// index files f. A later one wins, since it is what a user who had signed in saw,
// but a redirect never displaces content.
func (s *Site) index(f *file) {
	paths := []string{f.path}
	switch own := slices.Contains(s.own, f.origin); {
	case f.SignsIn && own:
		s.signIns[f.path] = f
		return
	case f.Location != "" && (!own || signInPage.MatchString(f.Location) || !s.leadsHere(f.Location)):
		return
	case !own:
		s.foreign = seq.Unique(append(s.foreign, f.origin))
		// A style on another host may name its fonts from that host's root.
		if paths = []string{hostsPrefix + hostOf(f.origin) + f.path}; s.byPath[f.path] == nil && f.document == nil {
			paths = append(paths, f.path)
		}
	}
	for _, at := range paths {
		if old := s.byPath[at]; f.Location == "" || old == nil || old.Location != "" {
			s.byPath[at], s.byTarget[at+"?"+f.query] = f, f
		}
	}
}

func (s *Site) leadsHere(link string) bool {
	parsed, err := url.Parse(link)
	return err == nil && (parsed.Host == "" || slices.Contains(s.own, parsed.Scheme+"://"+parsed.Host))
}

func hostOf(origin string) string { return origin[strings.LastIndexByte(origin, '/')+1:] }

// shellFor returns the page that starts the front end at a path that was never visited, or nil.
func (s *Site) shellFor(at string) *file {
	shells := seq.Keep(s.documents, func(f *file) bool { return f.document.isShell() })
	return seq.Most(shells, func(f *file) int {
		shared, theirs := 0, strings.Split(f.path, "/")
		for i, segment := range strings.Split(at, "/") {
			if i >= len(theirs) || theirs[i] != segment {
				break
			}
			shared++
		}
		return 2*shared + seq.OneIf(f.path == s.entry)
	})
}

// Summary says what a front end holds.
type Summary struct {
	Files    int      `json:"files"`
	Bytes    int      `json:"bytes" jsonschema_description:"Compressed, with each content once."`
	LeftOut  int      `json:"left_out" jsonschema_description:"Files over the limit, or whose content the recording lacks."`
	Entry    string   `json:"entry" jsonschema_description:"The path of the first page. Empty if no page was recorded."`
	Hosts    []string `json:"hosts,omitempty" jsonschema_description:"Other origins whose files are served locally."`
	Rendered []string `json:"rendered,omitempty" jsonschema_description:"Pages whose data the server wrote into the HTML. They never change."`
}

// Summary describes the site.
func (s *Site) Summary() Summary {
	contents := seq.GroupBy(seq.Keep(s.files, func(f *file) bool { return f.Gzip != nil }), func(f *file) string {
		return f.SHA256
	})
	rendered := seq.Keep(s.documents, func(f *file) bool { return f.document.rendered })
	held := map[string]bool{}
	for _, f := range s.files {
		held[f.URL] = true
	}
	lacking := seq.Drop(seq.Unique(seq.Map(s.stored.Files, func(f capture.PageFile) string { return f.URL })),
		func(url string) bool { return held[url] })
	return Summary{len(contents), seq.Sum(contents, func(same []*file) int { return len(same[0].Gzip) }),
		s.stored.LeftOut + len(lacking),
		s.entry, s.foreign, seq.Unique(seq.Map(rendered, func(f *file) string { return f.path }))}
}

package pages

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// Finder finds the files that a front end names and that nobody has loaded yet, such as the code of unvisited views.
type Finder struct {
	origin  string
	held    map[string]bool // paths
	folders map[string]bool // that hold a file
	read    map[string]bool // contents, and the addresses of those that a recording lacks
	tried   map[string]bool
	names   []*name
}

// name is a file's name in another file, with the paths that it may mean and that are still to be tried,
// likeliest first.
type name struct{ paths []string }

// NewFinder returns a finder of the files of one origin.
func NewFinder(origin string) *Finder {
	return &Finder{origin: origin, held: map[string]bool{}, folders: map[string]bool{}, read: map[string]bool{},
		tried: map[string]bool{}}
}

// More returns the next addresses to try, given all files so far, or nil.
func (f *Finder) More(files []capture.PageFile) (addresses []string) {
	var own []capture.PageFile
	for _, file := range files {
		parsed, err := url.Parse(file.URL)
		switch {
		case err != nil || parsed.Scheme+"://"+parsed.Host != f.origin || file.Location != "":
		case file.Gzip == nil && !f.read[file.URL] && !strings.Contains(file.Type, "html"):
			f.read[file.URL], f.names = true, append(f.names, &name{[]string{parsed.EscapedPath()}})
		case file.Gzip != nil:
			file.URL = parsed.EscapedPath()
			f.held[file.URL], f.folders[path.Dir(file.URL)], own = true, true, append(own, file)
		}
	}
	for _, file := range own {
		if f.read[file.SHA256] || !isSource.MatchString(file.Type) {
			continue
		}
		f.read[file.SHA256] = true
		if content, err := file.Content(); err == nil {
			for _, named := range namesIn(string(content)) {
				f.names = append(f.names, &name{f.meanings(named, file.URL)})
			}
		}
	}
	for _, n := range f.names {
		if seq.Some(n.paths, func(p string) bool { return f.held[p] }) {
			n.paths = nil
		}
		n.paths = seq.Drop(n.paths, func(p string) bool {
			return f.tried[p] && !slices.Contains(addresses, f.origin+p)
		})
		if len(n.paths) > 0 && !f.tried[n.paths[0]] && len(f.tried) < limits.PageFiles {
			f.tried[n.paths[0]], addresses = true, append(addresses, f.origin+n.paths[0])
		}
	}
	return addresses
}

// meanings returns the paths that a name may stand for.
// A bundler's names start at a folder above the file that has them.
func (f *Finder) meanings(named, within string) []string {
	if rest, own := strings.CutPrefix(named, f.origin+"/"); own {
		named = "/" + rest
	}
	switch {
	case strings.Contains(named, "//"):
		return nil
	case named[0] == '/':
		return []string{path.Clean(named)}
	}
	var all []string
	for folder := path.Dir(within); ; folder = path.Dir(folder) {
		if all = append(all, path.Join(folder, named)); folder == "/" {
			break
		}
	}
	if likely := seq.Keep(all, func(p string) bool { return f.folders[path.Dir(p)] }); likely != nil {
		return seq.Head(likely, 2)
	}
	// No file is known in such a folder, so its parent must do.
	slices.SortStableFunc(all, func(a, b string) int { return f.depthKnown(b, named) - f.depthKnown(a, named) })
	return seq.Head(all, 2)
}

// depthKnown counts the name's own folders, in a path that it may mean, which some file is known to lie under.
func (f *Finder) depthKnown(meant, named string) (depth int) {
	folder := meant
	for range strings.Count(path.Clean(named), "/") {
		folder = path.Dir(folder)
		for known := range f.folders {
			if strings.HasPrefix(known+"/", folder+"/") {
				depth++
				break
			}
		}
	}
	return depth
}

const (
	fileEnding = `\.(?:m?js|css|wasm|html|woff2?|ttf|svg|png|jpe?g|gif|webp|avif|ico)`
	// A bundler spells a chunk's name as a sum of texts, its id, and tables that are looked up by its id.
	lookUp = `\(?\(?\{[^{}]*\}\)?\[[\w$]+\](?:\s*\|\|\s*[\w$]+)?\)?`
	term   = `"[^"\\\n]*"|` + lookUp + `|[\w$]{1,10}`
)

var (
	isSource  = regexp.MustCompile(`html|css|script`)
	spelled   = regexp.MustCompile("[\"'`(=]((?:https?://[\\w.:-]+)?[\\w@~./-]*[\\w~-]" + fileEnding + ")[\"'`)?# >]")
	computed  = regexp.MustCompile(`(?:(?:` + term + `)\s*\+\s*)+"[^"\\\n]*` + fileEnding + `(?:\?[^"]*)?"`)
	terms     = regexp.MustCompile(term)
	tableRow  = regexp.MustCompile(`"?([^"{},:\s]+)"?\s*:\s*"([^"]*)"`)
	tableEnds = regexp.MustCompile(`\}\)?\[[\w$]+\]`)
)

// namesIn returns the names of files in a page, a style or a script.
func namesIn(text string) []string {
	names := seq.Map(spelled.FindAllStringSubmatch(text, -1), func(found []string) string { return found[1] })
	done := 0
	for _, at := range tableEnds.FindAllStringIndex(text, -1) {
		// The pattern is slow, so it is tried only around what may be a table of hashes.
		const around = 200
		open := strings.LastIndexByte(text[:at[0]], '{')
		if open < done || !tableRow.MatchString(text[open:at[0]]) {
			continue
		}
		end := at[1] + around
		if next := tableEnds.FindStringIndex(text[at[1]:]); next != nil &&
			strings.Count(text[at[1]:at[1]+next[0]], "{") == 1 {
			end += next[1]
		}
		if sum := computed.FindString(text[max(open-around, 0):min(end, len(text))]); sum != "" {
			names, done = append(names, chunkNames(terms.FindAllString(sum, -1))...), at[1]
		}
	}
	// What starts with a dot is the end of a sum.
	return seq.Unique(seq.Drop(names, func(name string) bool { return strings.HasPrefix(path.Base(name), ".") }))
}

// chunkNames works a sum out for each id that its tables have.
func chunkNames(terms []string) (names []string) {
	var ids []string
	tables := make([]map[string]string, len(terms))
	for i, term := range terms {
		if term[0] == '"' {
			continue
		}
		tables[i] = map[string]string{}
		for _, row := range tableRow.FindAllStringSubmatch(term, -1) {
			tables[i][row[1]], ids = row[2], append(ids, row[1])
		}
	}
	for _, id := range seq.Unique(ids) {
		var name strings.Builder
		for i, term := range terms {
			if value, listed := tables[i][id]; listed {
				name.WriteString(value)
			} else if term[0] == '"' {
				name.WriteString(strings.Trim(term, `"`))
			} else if term[0] == '(' || term[0] == '{' || i > 0 {
				// a leading variable is the folder that they all lie in
				name.WriteString(id)
			}
		}
		whole, _, _ := strings.Cut(name.String(), "?")
		names = append(names, whole)
	}
	return names
}

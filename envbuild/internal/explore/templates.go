package explore

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/words"
)

// templater tells a path's parameters from its words. A manifest needs several calls for that, and here one must do.
type templater struct {
	keys    map[string]bool // the values that identify some object in an answer
	opaque  map[string]bool // those that are ids, and too long to be a word by chance
	written map[string]bool // the paths of writes
}

var mixedCase = regexp.MustCompile(`^\w*([a-z]\w*[A-Z]|[A-Z]\w*[a-z])\w{6,}$`)

func newTemplater(records []capture.Record) templater {
	t := templater{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, r := range records {
		r.Response.JSON.Walk(func(_ string, v *value) {
			for _, name := range v.Names() {
				if text := v.Get(name).Text(); lexicon.IDLike(name) || slices.Contains(naturalKeys, name) {
					t.keys[text], t.opaque[text] = true, t.opaque[text] ||
						lexicon.IDLike(name) && mixedCase.MatchString(text)
				}
			}
		})
		if r.Method != http.MethodGet {
			path := strings.Trim(r.Path, "/")
			t.written[path], t.written[path[:max(strings.LastIndexByte(path, '/'), 0)]] = true, true
		}
	}
	return t
}

// template returns a record's path as a template, and the values of its parameters.
func (t templater) template(r *capture.Record) (template string, values []string) {
	raw, afterParameter := segmentsOf(r.Path), false
	segments := slices.Clone(raw)
	for i := 1; i < len(raw); i++ {
		parts := suffixed.FindStringSubmatch(raw[i])
		if parts == nil {
			continue
		}
		text, _ := url.PathUnescape(parts[1])
		before := raw[i-1]
		afterNoun := !afterParameter && (words.Singular(before) != before || slices.Contains(naturalKeys, before))
		// Where each collection has members of its own and none can be made, each is a route of its own.
		isTable := i+1 < len(raw) && lexicon.Thing.Has(raw[i+1]) && !t.written[strings.Join(raw[:i], "/")]
		addressed := afterNoun && i == len(raw)-1 && r.Method != http.MethodGet && r.Method != http.MethodPost &&
			!lexicon.Thing.Has(before)
		afterParameter = !isTable && before != "api" &&
			(isID(text) || t.opaque[text] || (afterNoun || afterParameter) && t.keys[text] || addressed)
		if afterParameter {
			segments[i], values = "{p"+strconv.Itoa(len(values)+1)+"}"+parts[2], append(values, text)
		}
	}
	if template = "/" + strings.Join(segments, "/"); template != "/" && strings.HasSuffix(r.Path, "/") {
		template += "/"
	}
	return template, values
}

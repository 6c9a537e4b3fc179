package wire

import (
	"bytes"
	"net/url"
	"regexp"
	"strings"

	"github.com/rea-env/rea/internal/seq"
)

// odata makes a path segment of the key in Books(7), Books('dune') or Books(ID=7).
type odata struct{}

var keyPredicate = regexp.MustCompile(`^([\w.]+)\((?:\w+=)?(?:(?:guid)?'((?:[^']|'')*)'|([\w.:-]+))\)$`)

func keysAsSegments(r *record) {
	segments := strings.Split(r.Path, "/")
	for i, raw := range segments {
		plain, _ := url.PathUnescape(raw)
		if parts := keyPredicate.FindStringSubmatch(plain); parts != nil {
			segments[i] = parts[1] + "/" + url.PathEscape(strings.ReplaceAll(parts[2], "''", "'")+parts[3])
		}
	}
	r.Path = strings.Join(segments, "/")
}

func (odata) find(from recording) bool {
	return seq.Some(from.records, func(r record) bool {
		path := r.Path
		keysAsSegments(&r)
		return r.Path != path && (r.Response.Header("OData-Version")+r.Response.Header("DataServiceVersion") != "" ||
			r.Response.JSON.Get("d") != nil || bytes.Contains(r.Response.Bytes, []byte("odata.")) ||
			strings.Contains(strings.ToLower(path), "odata"))
	})
}

func (odata) unfold(records []record) []record { return each(records, keysAsSegments) }

func (odata) serve(s Session, r record, next handler) Answer {
	keysAsSegments(&r)
	return next(s, r)
}

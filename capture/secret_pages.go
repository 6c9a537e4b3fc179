package capture

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/weburl"
)

// observePages notes the secrets that only a front end shows: those in its text, and those that a browser stored.
func (s *secrets) observePages(p *Pages) {
	if p == nil {
		return
	}
	seen := map[string]bool{}
	for _, f := range p.Files {
		s.observeURL(f.URL)
		s.observeURL(f.Location)
		if content, err := f.Content(); err == nil && !seen[f.SHA256] && isText(content) {
			seen[f.SHA256] = true
			s.observeFile(string(content), weburl.MediaType(f.Type) == "text/html")
		}
	}
	for _, cookie := range p.Cookies {
		s.observeCookie(cookie.Name, cookie.Value)
	}
	for _, entry := range slices.Concat(p.LocalStorage, p.SessionStorage) {
		value, err := jsontree.Parse([]byte(entry.Value))
		if err != nil {
			value = jsontree.NewString(entry.Value)
		}
		if value.Kind() == jsontree.String {
			s.observeCookie(entry.Name, value.Text())
		}
		s.eachScalar(object(member(entry.Name, value)), place{}, func(at place, value string) {
			if s.kind(at.name) >= tokenName && distinctive(value) ||
				strings.HasPrefix(value, "eyJ") && jwtLength(value) == len(value) {
				s.add(at.name, value, used)
			}
		})
	}
}

// observeFile looks for secrets in a file. In code, only a random text between quotes can be one: the rest is names and
// expressions, and a script would not survive their change.
func (s *secrets) observeFile(text string, isPage bool) {
	eachForm(text, func(form, value string) { s.addLookalike(place{}, form, value, firmlySecret) })
	eachUserinfo(text, func(_, password textContext) {
		if isPage && !isTemplate(password.value) ||
			looksRandom(password.value) && run(password.value, "-_") == len(password.value) {
			s.addLookalike(place{}, "userinfo", password.value, passwordSecret)
			s.contexts = append(s.contexts, password)
		}
	})
	eachAssignment(text, func(a assignment) bool {
		level, quoted := s.secrecy(a.name), strings.ContainsAny(a.lead[max(len(a.lead)-1, 0):], "\"'`")
		found := (quoted || isPage && a.inQuery) && level.suits(a.value) && looksRandom(a.value) &&
			strings.ContainsAny(a.value, decimal) && run(a.value, "-_+/=.~") == len(a.value)
		if found {
			s.addLookalike(place{name: a.name, kept: s.kept.has(a.name)}, "", a.value, level)
		}
		return found
	})
}

// pages returns a front end as Evidence holds it. A token there gets a made-up value, since scripts take tokens apart.
// A declared secret that is a common word goes only where it is named as one, or no script would survive it.
func (s *secrets) pages(p *Pages, declared []Secret) *jsontree.Value {
	if p == nil {
		return nil
	}
	r := &redactor{secrets: s, needles: map[string][]needle{}, lengths: map[string][]int{}, madeUp: map[string]string{}}
	hide := func(found *secret) {
		if s.kind(found.name) != passwordName && len(found.value) >= 16 && looksRandom(found.value) &&
			r.madeUp[found.value] == "" {
			r.madeUp[found.value] = s.madeUpToken(found)
		}
		r.indexSpellings(found.value, cmp.Or(r.madeUp[found.value], found.marker), found.certainty == requested)
	}
	for _, found := range seq.Keep(s.found, func(found *secret) bool { return found.marker != "" }) {
		hide(found)
	}
	for _, given := range seq.Keep(declared, func(given Secret) bool { return given.Value != "" }) {
		hide(&secret{value: given.Value, name: given.Marker, marker: given.Marker, certainty: requested})
	}
	r.indexLookalikes()

	clean, done := &Pages{LeftOut: p.LeftOut}, map[string]PageFile{}
	for _, f := range p.Files {
		if _, known := done[f.SHA256]; !known && len(r.needles) > 0 {
			done[f.SHA256] = f
			if content, err := f.Content(); err == nil {
				if redacted := r.text(string(content)); redacted != string(content) {
					done[f.SHA256] = f.Holding([]byte(redacted))
				}
			}
		}
		if redacted, known := done[f.SHA256]; known {
			f.SHA256, f.Gzip = redacted.SHA256, redacted.Gzip
		}
		f.URL, f.Location, f.Type = r.text(withoutUserinfo(f.URL)), r.text(withoutUserinfo(f.Location)), r.text(f.Type)
		clean.Files = append(clean.Files, f)
	}
	for name, store := range p.stores() {
		*clean.stores()[name] = seq.Map(*store, func(h Header) Header {
			if value := r.body(h.Value); value != h.Value {
				return Header{r.text(h.Name), value}
			}
			// Even a common word goes, where it is the whole value.
			given := seq.First(declared, func(given Secret) bool { return given.Value == h.Value })
			return Header{r.text(h.Name), cmp.Or(r.markerOf(h.Value), given.Marker, h.Value)}
		})
	}
	return clean.value(map[string]bool{})
}

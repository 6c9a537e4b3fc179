package pages

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/wire"
	"github.com/rea-env/rea/internal/seq"
)

// version is a file's content for a copy at one address.
type version struct {
	here string
	capture.PageFile
}

func (s *Site) isPlain(f *file) bool {
	content, err := f.Content()
	return err != nil || f.document == nil && (bytes.IndexByte(content, 0) >= 0 ||
		!seq.Some(slices.Concat(s.own, s.foreign), func(origin string) bool {
			return bytes.Contains(content, []byte(hostOf(origin)))
		}))
}

// versionOf returns a file as the copy at an address serves it.
func (s *Site) versionOf(f *file, here string) capture.PageFile {
	if f.isPlain() {
		return f.PageFile
	} else if last := f.relinked.Load(); last != nil && last.here == here {
		return last.PageFile
	}
	content, _ := f.Content() // isPlain has read it
	if content = s.relink(content, here); f.document != nil {
		content = adapted(content)
	}
	made := &version{here, f.Holding(content)}
	f.relinked.Store(made)
	return made.PageFile
}

// relink makes the recorded origins lead here, with any scheme or none.
func (s *Site) relink(text []byte, here string) []byte {
	scheme, host, _ := strings.Cut(here, "//")
	socket := cmp.Or(map[string]string{"https:": "wss:"}[scheme], "ws:")
	move := func(origin, below string) {
		from := "//" + hostOf(origin)
		text = wire.Relink(text, []string{"https:" + from, "http:" + from}, here+below)
		text = wire.Relink(text, []string{"wss:" + from, "ws:" + from}, socket+"//"+host+below)
		text = wire.Relink(text, []string{from}, "//"+host+below)
	}
	// The copy may have the address that another host had, so its own links are made last.
	for _, origin := range s.foreign {
		move(origin, hostsPrefix+hostOf(origin))
	}
	for _, origin := range s.own {
		move(origin, "")
	}
	return text
}

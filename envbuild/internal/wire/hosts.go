package wire

import (
	"net/url"
	"slices"

	"golang.org/x/net/publicsuffix"

	"github.com/rea-env/rea/internal/seq"
)

// hosts serves the other hosts of an application's domain along with its main one, where their paths do not clash.
type hosts struct {
	Main   string   `json:"main"`
	Joined []string `json:"joined"`
}

func (h *hosts) find(from recording) bool {
	taken := map[string]bool{}
	take := func(records []record) {
		for _, r := range records {
			taken[collectionOf(r.Path)] = taken[collectionOf(r.Path)] || r.Response.JSON != nil
		}
	}
	h.Main = from.origin
	take(from.records)
	for _, same := range seq.GroupBy(from.others, func(r record) string { return r.Origin }) {
		if domain := domainOf(same[0].Origin); domain != "" && domain == domainOf(h.Main) &&
			!seq.Some(same, func(r record) bool { return taken[collectionOf(r.Path)] }) {
			h.Joined = append(h.Joined, same[0].Origin)
			take(same)
		}
	}
	return h.Joined != nil
}

// domainOf returns the domain that an origin's owner registered. An address has none.
func domainOf(origin string) string {
	parsed, err := url.Parse(origin)
	if err != nil {
		return ""
	}
	domain, _ := publicsuffix.EffectiveTLDPlusOne(parsed.Hostname())
	return domain
}

func (h *hosts) unfold(records []record) []record {
	return each(records, func(r *record) {
		if slices.Contains(h.Joined, r.Origin) {
			r.Origin = h.Main
		}
	})
}

func (h *hosts) serve(s Session, r record, next handler) Answer { return next(s, r) }

// Joined returns the other origins that are served along with the main one.
func (p *Protocols) Joined() []string {
	if p == nil || p.Hosts == nil {
		return nil
	}
	return p.Hosts.Joined
}

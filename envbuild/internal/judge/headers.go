package judge

import (
	"cmp"
	"mime"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/display"
)

// differingHeader compares the media type, and each header that carries data, such as a total or a location.
func (j *matcher) differingHeader(record *capture.Record, reply *replica.Reply, hasBody bool) *Difference {
	at := func(name, want, got string) *Difference {
		return &Difference{display.Cut(name, shownValue), display.Cut(want, shownValue),
			display.Cut(cmp.Or(got, "nothing"), shownValue)}
	}
	want, _, _ := mime.ParseMediaType(record.Response.ContentType)
	if got, _, _ := mime.ParseMediaType(reply.ContentType); hasBody && want != "" && want != got {
		return at("Content-Type", want, got)
	}
	recorded := replica.Reply{Answer: interp.Answer{Headers: replica.DataHeaders(&record.Response)}}
	for _, header := range recorded.Headers {
		want, got := headerOf(&recorded, header.Name), headerOf(reply, header.Name)
		if strings.EqualFold(header.Name, "Link") {
			want, got = pagingLinks(want), pagingLinks(got)
		}
		// Allow describes the route, not the answer.
		if !strings.EqualFold(header.Name, "Allow") && !j.sameText(want, got, "") {
			return at(header.Name, want, got)
		}
	}
	return nil
}

func headerOf(reply *replica.Reply, name string) string {
	var values []string
	for _, header := range reply.Headers {
		if strings.EqualFold(header.Name, name) {
			values = append(values, header.Value)
		}
	}
	return strings.Join(values, ", ")
}

// pagingLinks keeps, in a fixed order, the links of an RFC 8288 header that lead to other pages of a list.
func pagingLinks(header string) string {
	links := pagingLink.FindAllString(header, -1)
	slices.Sort(links)
	return strings.Join(links, ", ")
}

var pagingLink = regexp.MustCompile(`<[^>]*>; ?rel="?(next|prev|previous|first|last)\b"?`)

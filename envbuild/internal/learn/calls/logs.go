package calls

import (
	"regexp"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var skipLogs = search.NewAbility("request-logs",
	"a list whose rows tell of the recording's own reads is left to replay, so that no write is blamed for them")

var quotedPath = regexp.MustCompile(`^(?:[A-Z]+ )?(/[^?\s]+)`)

// requestLogs returns a test for the tools that show the application's log of requests, or anything below it.
func requestLogs(all []*Call) func(*manifest.Tool) bool {
	const fewestEntries, mostLooked = 3, 20
	reads, byPath := seq.Drop(all, func(c *Call) bool { return c.Writes }), map[string][]*Call{}
	for _, c := range reads {
		byPath[c.Record.Path] = append(byPath[c.Record.Path], c)
	}
	tellsOfRead := func(row *data.Value) bool {
		return seq.Some(row.Items(), func(member *data.Value) bool {
			return member.Kind() == jsontree.String && strings.Contains(member.Text(), "/") &&
				seq.Some(byPath[seq.Last(quotedPath.FindStringSubmatch(member.Text()))], func(read *Call) bool {
					return seq.Some(row.Items(), func(stamp *data.Value) bool {
						return len(stamp.Text()) > len("2006-01-02") && read.During(stamp)
					})
				})
		})
	}
	var logs []string
	for _, c := range seq.Keep(reads, func(c *Call) bool { return skipLogs.On() && len(c.Request.Tool.Params) == 0 }) {
		if seq.Some(append(seq.Head(c.Body.Items(), mostLooked), c.Body), func(list *data.Value) bool {
			return list.Kind() == jsontree.Array &&
				seq.Count(seq.Head(list.Items(), mostLooked), tellsOfRead) >= fewestEntries
		}) && c.Request.Tool.Operation == nil {
			logs = append(logs, strings.TrimSuffix(c.Request.Tool.PathTemplate, "/")+"/")
		}
	}
	return func(tool *manifest.Tool) bool {
		return tool.ReadOnly() &&
			seq.Some(logs, func(log string) bool { return strings.HasPrefix(tool.PathTemplate+"/", log) })
	}
}

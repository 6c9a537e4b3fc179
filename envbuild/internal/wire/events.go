package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/weburl"
)

// events is an event stream that ends. Its plain form is an object with a member for each kind of event, in order.
// A stream in which the kinds alternate is left as it is.
type events struct {
	// Lists holds, by route, the kinds that may come any number of times. Each is an array, also of one event or none.
	Lists map[string][]string `json:"lists,omitempty"`
}

// event is one event. Its kind is its name, with textKind after it if its data is not JSON.
type event struct {
	kind string
	data *value
}

// An event with an id has an object of these two members as its data.
const textKind, eventID, eventData = " text", "event_id", "event_data"

func isStream(m *capture.Message) bool { return weburl.MediaType(m.ContentType) == "text/event-stream" }

func readEvents(m *capture.Message) (all []event) {
	blocks := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(m.Bytes)), "\n\n")
	for _, block := range blocks[:len(blocks)-1] {
		fields := map[string][]string{}
		for line := range strings.SplitSeq(block, "\n") {
			name, text, _ := strings.Cut(line, ":")
			fields[name] = append(fields[name], strings.TrimPrefix(text, " "))
		}
		if fields["data"] == nil {
			continue
		}
		text := strings.Join(fields["data"], "\n")
		e := event{cmp.Or(seq.Last(fields["event"]), "message"), capture.BodyJSON([]byte(text))}
		if e.data == nil {
			e = event{e.kind + textKind, jsontree.NewString(text)}
		}
		if fields["id"] != nil {
			e.data = jsontree.NewObject(jsontree.M(eventID, jsontree.NewString(seq.Last(fields["id"]))),
				jsontree.M(eventData, e.data))
		}
		all = append(all, e)
	}
	return all
}

func streamRoute(r record) string {
	return r.Method + " " + strings.Join(seq.Drop(strings.Split(r.Path, "/"), isID), "/")
}

func kindOf(e event) string { return e.kind }

func (s *events) find(from recording) (found bool) {
	s.Lists = map[string][]string{}
	for _, r := range seq.Keep(from.records, func(r record) bool { return isStream(&r.Response) }) {
		for _, same := range seq.GroupBy(readEvents(&r.Response), kindOf) {
			if found = true; len(same) > 1 {
				s.Lists[streamRoute(r)] = seq.Unique(append(s.Lists[streamRoute(r)], same[0].kind))
			}
		}
	}
	return found
}

func (s *events) unfold(records []record) []record {
	return each(records, func(r *record) {
		if !isStream(&r.Response) || !r.Response.Recorded {
			return
		}
		all, lists := readEvents(&r.Response), s.Lists[streamRoute(*r)]
		kinds := slices.Compact(seq.Map(all, kindOf))
		if len(kinds) > len(seq.Unique(kinds)) || all == nil && lists == nil {
			return
		}
		plain := jsontree.NewObject()
		for _, kind := range seq.Drop(lists, func(kind string) bool { return slices.Contains(kinds, kind) }) {
			plain = plain.With(kind, jsontree.NewArray())
		}
		for _, same := range seq.GroupBy(all, kindOf) {
			data := same[0].data
			if len(same) > 1 || slices.Contains(lists, same[0].kind) || data.Kind() == jsontree.Array {
				data = jsontree.NewArray(seq.Map(same, func(e event) *value { return e.data })...)
			}
			plain = plain.With(same[0].kind, data)
		}
		setJSON(&r.Response, plain)
	})
}

func (s *events) serve(in Session, r record, next handler) Answer { return dressed(s, next(in, r)) }

func (s *events) dress(a *Answer) {
	if a.JSON.Kind() != jsontree.Object || !isStream(&a.Message) {
		return
	}
	var stream strings.Builder
	field := func(name, text string) {
		for line := range strings.SplitSeq(strings.ReplaceAll(text, "\r", ""), "\n") {
			stream.WriteString(name + ": " + line + "\n")
		}
	}
	for kind, all := range a.JSON.Members() {
		name, isText := strings.CutSuffix(kind, textKind)
		for _, data := range itemsOf(all) {
			if name != "message" {
				field("event", name)
			}
			if data.Get(eventData) != nil {
				field("id", data.Get(eventID).Text())
				data = data.Get(eventData)
			}
			if isText {
				field("data", data.Text())
			} else {
				field("data", data.String())
			}
			stream.WriteByte('\n')
		}
	}
	setText(&a.Message, []byte(stream.String()))
}

// itemsOf returns an array's items, or else the value alone.
func itemsOf(v *value) []*value {
	if v.Kind() == jsontree.Array || v == nil {
		return v.Items()
	}
	return []*value{v}
}

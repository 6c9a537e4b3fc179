package pages

import (
	"bytes"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/seq"
)

// document is what a whole HTML page is made of.
type document struct {
	text     string // that a person would read
	inline   string // its own scripts, where a server may also put data
	scripts  int
	postsTo  bool // it has a form that the server handles
	rendered bool // the server wrote data into it
}

var wholePage = regexp.MustCompile(`(?i)<(!doctype\s+html|html|head)[\s>]`)

// readDocument returns nil for a file that is no whole page.
func readDocument(f capture.PageFile) *document {
	if !strings.Contains(f.Type, "html") {
		return nil
	}
	content, err := f.Content()
	if err != nil || !wholePage.Match(content) {
		return nil
	}
	var text, inline strings.Builder
	d, within := &document{}, ""
	for tokens := html.NewTokenizer(bytes.NewReader(content)); tokens.Next() != html.ErrorToken; {
		switch token := tokens.Token(); {
		case token.Type == html.StartTagToken:
			within = token.Data
			d.scripts += seq.OneIf(within == "script")
			d.postsTo = d.postsTo || within == "form" && strings.EqualFold(attribute(token, "method"), "post")
		case token.Type != html.TextToken:
			within = ""
		case within == "script":
			inline.WriteString(token.Data)
		case within != "style" && within != "noscript":
			text.WriteString(token.Data + " ")
		}
	}
	d.text, d.inline = strings.Join(strings.Fields(text.String()), " "), inline.String()
	return d
}

func attribute(token html.Token, name string) string {
	return seq.First(token.Attr, func(a html.Attribute) bool { return a.Key == name }).Val
}

// isShell reports whether a page only starts a front end, and so may stand for any of its routes.
func (d *document) isShell() bool { return d.scripts > 0 && !d.rendered && !d.postsTo }

// markRendered finds the pages that a server wrote data into: those that hold several values of the rows, and all that
// have much text where several such texts differ. One page with much text may be a template that a script fills.
func markRendered(pages []*file, data []string) {
	const severalValues, severalTexts, muchText = 3, 3, 200
	wordy := seq.Keep(pages, func(f *file) bool { return len(f.document.text) >= muchText })
	if len(seq.GroupBy(wordy, func(f *file) string { return f.document.text })) >= severalTexts {
		for _, f := range wordy {
			f.document.rendered = true
		}
	}
	for _, f := range pages {
		d := f.document
		d.rendered = d.rendered || severalValues <= seq.Count(data, func(value string) bool {
			return strings.Contains(d.text, value) || strings.Contains(d.inline, value)
		})
		d.text, d.inline = "", ""
	}
}

// adapted returns a page that starts with the copy's own script. It has lost its integrity hashes and its policy, which
// changed files would break, and its hints to connect elsewhere, which no policy stops.
func adapted(content []byte) []byte {
	var page bytes.Buffer
	started := false
	for tokens := html.NewTokenizer(bytes.NewReader(content)); tokens.Next() != html.ErrorToken; {
		raw := bytes.Clone(tokens.Raw())
		token := tokens.Token()
		if token.Type != html.StartTagToken && token.Type != html.SelfClosingTagToken {
			page.Write(raw)
			continue
		}
		if !started && token.Data != "html" && token.Data != "head" {
			started = true
			page.WriteString(`<script src="` + scriptPath + `"></script>`)
		}
		switch rel := strings.ToLower(attribute(token, "rel")); {
		case strings.EqualFold(attribute(token, "http-equiv"), "Content-Security-Policy"):
		case token.Data == "link" && (strings.Contains(rel, "preconnect") || strings.Contains(rel, "dns-prefetch")):
		case attribute(token, "integrity") != "":
			token.Attr = seq.Drop(token.Attr, func(a html.Attribute) bool { return a.Key == "integrity" })
			page.WriteString(token.String())
		default:
			page.Write(raw)
		}
	}
	return page.Bytes()
}

package compare

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

func TestPageInChromium(t *testing.T) {
	const markup = "</td></table><script>document.title='ran'</script><img src=/loaded>\u202e"
	browser := testkit.Program(t, "chromium")
	r, second := learned(t, firstRecording()), secondRecording()
	second[0].Query = "?<img/src=/loaded>"
	second[1].Response.JSON = second[1].Response.JSON.With(markup, jsontree.NewInt(1))
	report := compared(t, r, altered(r, "label", jsontree.NewString(markup)), second)
	report.Environment = markup
	page, err := Page(report, r)
	if err != nil || !IsPage(page) {
		t.Fatal(err)
	}
	var loaded atomic.Bool
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/" {
			_, _ = w.Write(page)
		} else if request.URL.Path != "/favicon.ico" {
			loaded.Store(true)
		}
	}))
	defer site.Close()

	allocator, stop := chromedp.NewExecAllocator(t.Context(),
		append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath(browser),
			chromedp.NoSandbox)...)
	defer stop()
	tab, _ := chromedp.NewContext(allocator)
	defer func() { _ = chromedp.Cancel(tab) }()
	if err := chromedp.Do(tab, chromedp.Navigate(site.URL)); err != nil {
		t.Fatal(err)
	}
	seen, err := chromedp.Run(tab, chromedp.Evaluate[struct {
		Title, Differing, Model, Shade string
		Active, Misses                 int
		Overflows                      bool
	}](`({
		Title: document.title,
		Differing: [...document.querySelectorAll("tr.differs")].map(row => row.textContent).join("\n"),
		Model: document.querySelector(".types").textContent,
		Shade: getComputedStyle(document.querySelector("tr.differs td:not(:empty)")).backgroundColor,
		Active: document.querySelectorAll("script, img, link, iframe").length,
		Misses: document.querySelectorAll("details").length,
		Overflows: document.documentElement.scrollWidth > innerWidth,
	})`))
	if err != nil {
		t.Fatal(err)
	}
	if seen.Title == "ran" || seen.Active > 0 || loaded.Load() ||
		!strings.Contains(seen.Differing, "<script>document.title") || strings.Contains(string(page), "\u202e") {
		t.Errorf("captured text did not stay text: %+v", seen)
	}
	if seen.Misses != len(report.Misses) || !strings.Contains(seen.Model, "3 at the start") ||
		seen.Shade == "rgba(0, 0, 0, 0)" || seen.Overflows {
		t.Errorf("the page shows %+v", seen)
	}
}

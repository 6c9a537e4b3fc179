package pages

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rea-env/rea/capture"
)

const origin, here = "https://shop.example", "http://127.0.0.1:8080"

// stored makes a front end of addresses, each followed by its content. The type follows from the ending.
func stored(files ...string) *capture.Pages {
	p := &capture.Pages{}
	for i := 0; i < len(files); i += 2 {
		address, mediaType := files[i], "text/html"
		if strings.HasPrefix(address, "/") {
			address = origin + address
		}
		for ending, label := range map[string]string{".js": "text/javascript", ".css": "text/css",
			".woff2": "font/woff2"} {
			if strings.HasSuffix(address, ending) {
				mediaType = label
			}
		}
		p.Add(address, mediaType, []byte(files[i+1]))
	}
	return p
}

// get returns an answer, or nil if the request is left to the API. Header names and values alternate.
func get(s *Site, target string, headers ...string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, target, nil)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	if !s.Serve(w, r, Visit{Here: here, IsCall: strings.HasPrefix(target, "/api/")}) {
		return nil
	}
	return w
}

func open(s *Site, target string) string {
	if w := get(s, target, "Accept", "text/html"); w != nil {
		return w.Header().Get("Location") + w.Body.String()
	}
	return "left to the API"
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, denied := strings.CutPrefix(part, "not "); strings.Contains(text, absent) == denied {
			t.Errorf("want %q in %s", part, text)
		}
	}
}

func TestARouteThatWasNeverVisitedGetsTheNearestShell(t *testing.T) {
	p := stored("/login", `<html><script></script><form method=post>sign in`,
		"/shop/", `<html><script src=shop.js></script>`, "/admin/users", `<html><script src=admin.js></script>`)
	p.AddRedirect(&capture.Record{Method: "GET", Origin: origin, Path: "/", Status: 302}, origin+"/shop/")
	p.AddRedirect(&capture.Record{Method: "GET", Origin: origin, Path: "/shop/cart", Status: 302}, "/login?next=cart")
	p.AddRedirect(&capture.Record{Method: "GET", Origin: origin, Path: "/away", Status: 302},
		"https://elsewhere.example/")
	s := New(p, []string{origin}, nil)
	for target, want := range map[string]string{
		"/": here + "/shop/", "/shop/cart": "shop.js", "/admin/users/7?tab=a": "admin.js", "/away": "shop.js",
		"/login":      "sign in",
		"/api/orders": "left to the API", "/.rea/hosts/x/y": "left to the API",
	} {
		holds(t, open(s, target), want)
	}
	if get(s, "/shop/missing.js") != nil || s.Summary().Entry != "/shop/" {
		t.Errorf("a missing script got a page, or the entry is %s", s.Summary().Entry)
	}
}

func TestRecordedOriginsLeadToTheCopy(t *testing.T) {
	s := New(stored("/",
		`<!doctype html><html><head><meta http-equiv=Content-Security-Policy content="script-src 'none'">
		<link rel=preconnect href=https://fonts.example><script integrity="sha384-x" src="https://cdn.example/lib.js"></script>`,
		"/app.js",
		`api="https://shop.example/api",ws="wss://shop.example/live",css="//cdn.example/a.css",other="https://shop.example.org"`,
		"https://cdn.example/lib.js", "lib()", "https://cdn.example/fonts/a.woff2", "font"), []string{origin}, nil)
	holds(t, open(s, "/"), `<head><script src="/.rea/page.js">`, here+"/.rea/hosts/cdn.example/lib.js", "not integrity",
		"not script-src", "not preconnect")
	holds(t, get(s, "/app.js?v=2").Body.String(), here+"/api", "ws://127.0.0.1:8080/live",
		`"//127.0.0.1:8080/.rea/hosts/cdn.example/a.css`, "https://shop.example.org")
	holds(t, get(s, "/.rea/hosts/cdn.example/lib.js").Body.String()+get(s, "/fonts/a.woff2").Body.String(), "lib()font")
}

func TestFilesAreTypedCachedAndCompressed(t *testing.T) {
	s := New(stored("/app.js", "a()", "/app.5f0e7a91.js", "b()"), []string{origin}, nil)
	plain, hashed := get(s, "/app.js"), get(s, "/app.5f0e7a91.js", "Accept-Encoding", "br, gzip")
	holds(t, plain.Header().Get("Content-Type")+plain.Header().Get("Cache-Control")+plain.Body.String(),
		"text/javascriptno-cachea()")
	unpacked, err := capture.PageFile{Gzip: hashed.Body.Bytes()}.Content()
	holds(t, hashed.Header().Get("Cache-Control")+hashed.Header().Get("Content-Encoding")+string(unpacked),
		"immutablegzipb()")
	again, worker := get(s, "/app.js", "If-None-Match", plain.Header().Get("ETag")), get(s, "/app.js",
		"Service-Worker", "script")
	if err != nil || again.Code != http.StatusNotModified || worker.Code != http.StatusNotFound {
		t.Errorf("%v; asked again: %d; as a service worker: %d", err, again.Code, worker.Code)
	}
}

func TestAPageWithDataInItIsReportedAndStandsForNoOther(t *testing.T) {
	s := New(stored("/orders?page=1", `<html><script></script><li>Blue kettle<li>Oak stool<li>Tin lamp`),
		[]string{origin}, []string{"Blue kettle", "Oak stool", "Tin lamp"})
	holds(t, strings.Join(s.Summary().Rendered, " "), "/orders")
	holds(t, get(s, "/orders?page=1").Header().Get("Rea-Reason"), "server-rendered")
	holds(t, open(s, "/orders?page=2"), "left to the API")
}

func TestTheFinderNamesWhatBundlersLoadLazily(t *testing.T) {
	for name, c := range map[string]struct{ file, text, want string }{
		"relative imports": {"/ui/assets/main.js", `import("./Edit-a1.js");deps=["assets/Edit-b2.css"]`,
			"/ui/assets/Edit-a1.js /ui/assets/Edit-b2.css"},
		"a table of hashes": {"/files/static/js/main.js",
			`a.u=e=>"static/js/"+e+"."+{12:"ab",34:"cd"}[e]+".chunk.js",a.p="files/"`,
			"/files/static/js/12.ab.chunk.js /files/static/js/34.cd.chunk.js"},
		"names and hashes": {"/js/main.js", `return a.p+"js/"+({12:"edit"}[e]||e)+"."+{12:"ab",34:"cd"}[e]+".js?v=1"}`,
			"/js/edit.ab.js /js/34.cd.js"},
		"styles in a sibling folder": {"/files/static/js/main.js",
			`a.miniCssF=e=>"static/css/"+e+"."+{12:"ab"}[e]+".chunk.css"`,
			"/files/static/css/12.ab.chunk.css"},
		"fonts": {"/css/a.css", `src:url(../fonts/a.woff2?v=3),url("/b.woff")`, "/fonts/a.woff2 /b.woff"},
		"other hosts": {"/main.js", `load("https://cdn.example/x.js","//cdn.example/y.js","https://shop.example/z.js")`,
			"/z.js"},
	} {
		got := NewFinder(origin).More(stored(c.file, c.text).Files)
		if diff := cmp.Diff(c.want, strings.ReplaceAll(strings.Join(got, " "), origin, "")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestTheFinderFollowsNewFilesAndEnds(t *testing.T) {
	f, main := NewFinder(origin), []string{"/a/main.js", `import("./one.js");import("./gone.js")`}
	f.More(stored(main...).Files)
	all := stored(append(main, "/a/one.js", `import("./two.js");import("./main.js")`)...).Files
	if next := f.More(all); len(next) != 1 || next[0] != origin+"/a/two.js" || f.More(all) != nil {
		t.Errorf("it then asks for %v", next)
	}
}

func TestTheFinderAsksForALackingFileAsItWasSpelled(t *testing.T) {
	lacking := capture.PageFile{URL: origin + "/icons/c%23.svg", Type: "image/svg+xml"}
	if diff := cmp.Diff([]string{lacking.URL}, NewFinder(origin).More([]capture.PageFile{lacking})); diff != "" {
		t.Error(diff)
	}
}

// A browser ignores a line about a cookie with such a prefix, even one that removes it, unless it says Secure.
func TestStartingSignedOutRemovesSecureCookiesToo(t *testing.T) {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/.rea/start?signed-out", nil)
	r.Header.Set("Cookie", "plain=1; __Host-id=2; __secure-id=3; "+EpisodeCookie+"=4")
	New(stored("/", "<html>"), []string{origin}, nil).Start(w, r, here)
	want := []string{
		"plain=; Path=/; Max-Age=0", "__Host-id=; Path=/; Max-Age=0; Secure", "__secure-id=; Path=/; Max-Age=0; Secure",
	}
	if diff := cmp.Diff(want, w.Header().Values("Set-Cookie")); diff != "" {
		t.Error(diff)
	}
}

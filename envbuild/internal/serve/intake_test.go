package serve

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// outcome reads a file part, and returns its content or the error's code and reason.
func outcome(t *testing.T, in *intake, uri string) string {
	t.Helper()
	content, failure := in.read(t.Context(), object(member("uri", text(uri))))
	if failure == nil {
		return string(content)
	}
	if reply := failure.reply(number(1)).String(); strings.Contains(reply, "secret") {
		t.Errorf("the error repeats the address: %s", reply)
	}
	return strings.TrimSpace(number(failure.code).Text() + " " + failure.data.Get("reason").Text())
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFilePartForms(t *testing.T) {
	in := must(newIntake(false, nil, false))
	encoded := base64.StdEncoding.EncodeToString([]byte("{}"))
	for file, accepted := range map[string]bool{
		`{"bytes":"` + encoded + `"}`: true,
		`{"bytes":"` + encoded + `","uri":null,"name":"s.json","mimeType":"application/json; charset=utf-8"}`: true,
		`{"bytes":"` + encoded + `","mimeType":"text/csv"}`:                                                   false,
		`{"bytes":"` + encoded + `","uri":"file:///x"}`:                                                       false,
		`{"bytes":"not base64"}`: false, `{}`: false, `{"uri":"state.json"}`: false, `{"uri":"ftp:state.json"}`: false,
		`{"uri":"https:"}`: false,
	} {
		content, failure := in.read(t.Context(), jsontree.MustParse(file))
		if accepted && string(content) != "{}" || !accepted && (failure == nil || failure.code != invalidParams) {
			t.Errorf("%s: got %q, %+v", file, content, failure)
		}
	}
}

func TestOnlyLocalFileURLsNameAPath(t *testing.T) {
	for uri, local := range map[string]bool{
		"file:///data/a%20b.json": true, "file://LOCALHOST/data/a.json": true,
		"file://server/share/a.json":   false,
		"file:////server/share/a.json": false, "file:///%2Fserver/share/a.json": false,
		`file:///%5Cserver%5Cshare`: false, "file:///%3F%3F/UNC/server/share": false, "file:a.json": false,
		"file://user@localhost/a.json": false,
	} {
		if _, got := localPath(must(url.Parse(uri))); got != local {
			t.Errorf("%s: got %v", uri, got)
		}
	}
}

func TestFileFailuresNameTheirCategory(t *testing.T) {
	dir, in := t.TempDir(), must(newIntake(false, nil, false))
	large := write(t, filepath.Join(dir, "secret-large"), "")
	if err := os.Truncate(large, limits.State+1); err != nil {
		t.Fatal(err)
	}
	cases := map[string]string{
		write(t, filepath.Join(dir, "a b.json"), "state"): "state",
		filepath.Join(dir, "secret"):                      "-32602 not-found",
		dir:                                               "-32602 not-regular-file",
		large:                                             "-32602",
	}
	if pipe := filepath.Join(dir, "secret-pipe"); exec.Command("mkfifo", pipe).Run() == nil {
		cases[pipe] = "-32602 not-regular-file"
	}
	for path, want := range cases {
		if got := outcome(t, in, fileURI(path)); got != want {
			t.Errorf("%s: got %.50q, want %q", path, got, want)
		}
	}
}

func TestExposedServerReadsOnlyItsDataDirectories(t *testing.T) {
	parent := t.TempDir()
	seeds := filepath.Join(parent, "seeds")
	if err := os.Mkdir(seeds, 0o700); err != nil {
		t.Fatal(err)
	}
	outside := write(t, filepath.Join(parent, "seeds-secret"), "outside")
	cases := map[string]string{
		fileURI(write(t, filepath.Join(seeds, "a.json"), "inside")): "inside",
		fileURI(outside):                                 "-32602 not-allowed",
		fileURI(seeds) + "/../seeds-secret":              "-32602 not-allowed",
		fileURI(seeds) + "/%2e%2e/seeds-secret":          "-32602 not-allowed",
		fileURI(filepath.Join(parent, "secret-missing")): "-32602 not-allowed",
	}
	if link := filepath.Join(seeds, "link"); os.Symlink(outside, link) == nil {
		cases[fileURI(link)] = "-32602 read-failed"
	}
	in := must(newIntake(true, []string{seeds}, false))
	for uri, want := range cases {
		if got := outcome(t, in, uri); got != want {
			t.Errorf("%s: got %q, want %q", uri, got, want)
		}
	}
}

// Nothing is dialled here: the check is called on its own.
func TestAddressCheck(t *testing.T) {
	for public, addresses := range map[bool]string{
		true: "198.51.100.7 203.0.113.9 [2001:db8::1] [64:ff9b::c633:6407]",
		false: "127.0.0.1 127.8.8.8 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 " +
			"255.255.255.255 [::] [::1] [fe80::1%eth0] [fd00::1] [fec0::1] [::ffff:10.0.0.1] [::10.0.0.1] " +
			"[64:ff9b::a00:1] [2002:a00:1::] name.example",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if err := requirePublicAddress("tcp", address+":443", nil); (err == nil) != public {
				t.Errorf("%s: got %v", address, err)
			}
		}
	}
}

func TestWhichServersAreGuarded(t *testing.T) {
	r := must(libraryRecording().replica(false))
	for _, c := range []struct {
		network         Network
		files, download bool
	}{
		{Network{}, false, false},
		{Network{PublicURL: "http://localhost:8080/one"}, false, false},
		{Network{PublicURL: "https://replica.example"}, true, true},
		{Network{PublicURL: "https://replica.example", AllowPrivateDownloads: true}, true, false},
	} {
		in := start(t, r, Options{}, c.network).intake
		if files, download := in.directories != nil,
			in.client.Transport.(*http.Transport).DialContext != nil; files != c.files || download != c.download {
			t.Errorf("%+v: files guarded %v, downloads guarded %v", c.network, files, download)
		}
	}
}

// trusting starts a download server of the test's own, and makes the intake trust its certificate.
func trusting(t testing.TB, in *intake, handler http.HandlerFunc) string {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	in.client.Transport.(*http.Transport).TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
	return server.URL
}

func TestDownloads(t *testing.T) {
	in := must(newIntake(false, nil, false))
	base := trusting(t, in, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/state":
			_, _ = w.Write([]byte("state"))
		case "/secret-moved":
			http.Redirect(w, r, "/state", http.StatusFound)
		case "/secret-large":
			_, _ = w.Write(make([]byte, limits.State+1))
		case "/secret-slow":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		default:
			http.NotFound(w, r)
		}
	})
	for path, want := range map[string]string{"/state": "state", "/secret-moved": "-32000 network",
		"/secret": "-32000 http-status", "/secret-large": "-32602"} {
		if got := outcome(t, in, base+path); got != want {
			t.Errorf("%s: got %.50q, want %q", path, got, want)
		}
	}
	if got := outcome(t, in, strings.Replace(base, "https", "http", 1)+"/state"); got != "-32602" {
		t.Errorf("plain HTTP: got %q", got)
	}
	if got := outcome(t, must(newIntake(true, nil, false)), base+"/state"); got != "-32602 not-allowed" {
		t.Errorf("an exposed server, downloading from this test's server: got %q", got)
	}
	in.timeout = 100 * time.Millisecond
	if got := outcome(t, in, base+"/secret-slow"); got != "-32000 timeout" {
		t.Errorf("a stalled body: got %q", got)
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	if _, failure := in.download(gone, must(url.Parse(base+"/state"))); failure != errCancelled {
		t.Errorf("a caller that left: got %+v", failure)
	}
}

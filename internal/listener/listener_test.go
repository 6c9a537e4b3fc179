package listener

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
)

func serve(t *testing.T, handler http.HandlerFunc) *Listener {
	t.Helper()
	l, err := Listen(t.Context(), Config{})
	if err != nil {
		t.Fatal(err)
	}
	l.Serve(handler, zerolog.Nop())
	t.Cleanup(l.Close)
	return l
}

func status(t *testing.T, url string, header ...string) int {
	t.Helper()
	request, _ := http.NewRequest(http.MethodGet, url, nil)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	request.Host, request.Close = request.Header.Get("Host"), true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Error(err)
		return 0
	}
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode
}

func TestResolvePrefersFlagsToVariables(t *testing.T) {
	t.Setenv("MCP_HOST", "0.0.0.0")
	t.Setenv("MCP_PORT", "18765")
	t.Setenv("MCP_ALLOWED_HOSTS", "shop, shop.internal:80")
	allowed := []string{"shop", "shop.internal:80"}
	if got, err := Resolve("", nil); err != nil ||
		!reflect.DeepEqual(got, Config{Host: "0.0.0.0", Port: 18765, AllowedHosts: allowed}) {
		t.Errorf("from variables: %+v, %v", got, err)
	}
	if got, err := Resolve("::1", new(0)); err != nil ||
		!reflect.DeepEqual(got, Config{Host: "::1", AllowedHosts: allowed}) {
		t.Errorf("from flags: %+v, %v", got, err)
	}
}

func TestBadVariableIsNamed(t *testing.T) {
	for _, setting := range [][2]string{{"MCP_PORT", "http"}, {"MCP_PORT", "65536"}, {"MCP_PORT", ""},
		{"MCP_HOST", " "}, {"MCP_ALLOWED_HOSTS", ""}, {"MCP_ALLOWED_HOSTS", ","}} {
		t.Run(setting[0], func(t *testing.T) {
			t.Setenv(setting[0], setting[1])
			_, err := Resolve("", nil)
			if err == nil || fault.From(err).Code != fault.ConfigurationInvalid ||
				!reflect.DeepEqual(fault.From(err).Details["settings"], []string{setting[0]}) {
				t.Errorf("%q: got %#v", setting[1], err)
			}
		})
	}
}

func TestListenFailures(t *testing.T) {
	taken := serve(t, http.NotFound)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx  context.Context
		port int
		want fault.Code
	}{{t.Context(), taken.Port(), fault.ResourceConstraint}, {t.Context(), 70000, fault.InvalidRequest},
		{cancelled, 0, fault.Cancelled}} {
		if _, err := Listen(c.ctx, Config{Port: c.port}); err == nil || fault.From(err).Code != c.want {
			t.Errorf("port %d: got %v, want %s", c.port, err, c.want)
		}
	}
}

func TestLoopbackAdmitsOnlyItsOwnHostAndOrigin(t *testing.T) {
	l := serve(t, func(http.ResponseWriter, *http.Request) {})
	for _, c := range []struct {
		name, value string
		want        int
	}{
		{"Host", "LOCALHOST:1", 200}, {"Host", "[::1]:80", 200}, {"Host", "127.0.0.1", 200},
		{"Host", "rebound.example", 403}, {"Host", "localhost.example:80", 403},
		{"Origin", l.URL(), 200}, {"Origin", "http://127.0.0.1:1", 403}, {"Origin", "null", 403},
		{"Sec-Fetch-Site", "none", 200}, {"Sec-Fetch-Site", "same-site", 403}, {"Sec-Fetch-Site", "cross-site", 403},
	} {
		if got := status(t, l.URL(), c.name, c.value); got != c.want {
			t.Errorf("%s: %s got %d, want %d", c.name, c.value, got, c.want)
		}
	}
}

func TestHostRuleBeyondLoopback(t *testing.T) {
	limited := Config{AllowedHosts: []string{"Shop:18765"}, PublicHost: "replica-1"}
	for _, c := range []struct {
		config   Config
		host     string
		admitted bool
	}{{Config{PublicHost: "replica-1"}, "anything:1", true}, {limited, "shop:80", true}, {limited, "replica-1", true},
		{limited, "localhost", false}} {
		request := httptest.NewRequest(http.MethodGet, "http://"+c.host+"/", nil)
		hosts := admittedHosts(c.config, "0.0.0.0", false)
		if why := forbidden(request, hosts); (why == "") != c.admitted {
			t.Errorf("%+v with Host %s: %q", c.config, c.host, why)
		}
		request.Header.Set("Origin", "https://elsewhere.example")
		if forbidden(request, hosts) == "" {
			t.Errorf("%+v admitted another origin", c.config)
		}
	}
}

func TestARebindingPageIsRefusedBeyondLoopback(t *testing.T) {
	hosts := admittedHosts(Config{PublicHost: "shop.example"}, "0.0.0.0", false)
	for host, safe := range map[string]bool{
		"rebound.example:18765": false, "127.0.0.1.rebound.example": false, "rebound.": false,
		"internal.example":   false,
		"shop.example:18765": true, "shop:18765": true, "10.0.0.7:18765": true, "[fd00::7]:80": true,
		"localhost": true, "host.docker.internal:18765": true,
	} {
		for _, c := range []struct {
			method, header, value string
			browser               bool
		}{
			{"POST", "Origin", "http://" + host, true}, {"GET", "Sec-Fetch-Site", "same-origin", true},
			{"GET", "User-Agent", "Mozilla/5.0", true}, {"POST", "User-Agent", "Mozilla/5.0", false},
			{"GET", "User-Agent", "python-httpx/0.28", false}, {"POST", "Sec-Fetch-Mode", "cors", false},
		} {
			request := httptest.NewRequest(c.method, "http://"+host+"/mcp", nil)
			request.Header.Set(c.header, c.value)
			if why := forbidden(request, hosts); (why == "") != (safe || !c.browser) {
				t.Errorf("%s to %s with %s: %q", c.method, host, c.header, why)
			}
		}
	}
}

func TestRequireBearer(t *testing.T) {
	l := serve(t, RequireBearer("open-sesame", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP)
	for value, want := range map[string]int{"Bearer open-sesame": 200, "bearer open-sesame": 200, "Bearer open": 401,
		"Basic open-sesame": 401, "": 401} {
		if got := status(t, l.URL(), "Authorization", value); got != want {
			t.Errorf("%q got %d, want %d", value, got, want)
		}
	}
}

func TestPanicFailsOneRequest(t *testing.T) {
	l := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/boom" {
			panic("boom")
		}
	})
	if first, second := status(t, l.URL()+"/boom"), status(t, l.URL()); first != 500 || second != 200 {
		t.Errorf("got %d then %d", first, second)
	}
}

func TestCloseCancelsRunningRequestsAndRefusesNewOnes(t *testing.T) {
	entered, cancelled, release := make(chan bool), make(chan bool), make(chan bool)
	l := serve(t, func(w http.ResponseWriter, r *http.Request) {
		close(entered)
		<-r.Context().Done()
		close(cancelled)
		<-release
		w.WriteHeader(http.StatusTeapot)
	})
	running, closed := make(chan int), make(chan bool)
	go func() { running <- status(t, l.URL()) }()
	<-entered
	go func() { l.Close(); close(closed) }()
	<-cancelled
	if got := status(t, l.URL()); got != http.StatusServiceUnavailable {
		t.Errorf("a request during shutdown got %d", got)
	}
	close(release)
	if got := <-running; got != http.StatusTeapot {
		t.Errorf("the running request got %d", got)
	}
	<-closed
	select {
	case err := <-l.Failed():
		t.Errorf("a clean stop reported %v", err)
	default:
	}
}

func TestFailureAfterBindingIsReported(t *testing.T) {
	l := serve(t, http.NotFound)
	_ = l.socket.Close()
	select {
	case err := <-l.Failed():
		if fault.From(err).Code != fault.ResourceConstraint {
			t.Errorf("got %v", err)
		}
	case <-time.After(time.Minute):
		t.Error("no failure was reported")
	}
}

func TestLargeResponseArrivesWhole(t *testing.T) {
	want := strings.Repeat("0123456789", responseChunk/3)
	l := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(want)) })
	response, err := http.Get(l.URL())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if got, _ := io.ReadAll(response.Body); string(got) != want {
		t.Errorf("got %d bytes, want %d", len(got), len(want))
	}
}

func TestAnnouncementIgnoresTheLogLevel(t *testing.T) {
	l := serve(t, http.NotFound)
	var out strings.Builder
	l.Announce(zerolog.New(&out).Level(zerolog.FatalLevel))
	if want := `{"transport":"streamable-http","url":"` + l.URL() + `/mcp","msg":"MCP transport listening"}` +
		"\n"; out.String() != want {
		t.Errorf("got %s", out.String())
	}
}

func TestAClientThatSendsBeforeReadingSeesItsRefusal(t *testing.T) {
	l := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusRequestEntityTooLarge) })
	connection, err := net.Dial("tcp", l.address().String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = connection.Close() }()
	request, _ := http.NewRequest(http.MethodPost, l.URL(), strings.NewReader(strings.Repeat(" ", 4*limits.Request)))
	if err := request.Write(connection); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(connection).ReadString('\n'); !strings.Contains(line, "413") {
		t.Errorf("got %q, %v", line, err)
	}
}

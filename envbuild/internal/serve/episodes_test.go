package serve

import (
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

func (r *running) title() string {
	return r.tool("get_books_by_id", `{"id":1}`).At("/body/title").Text()
}

func (r *running) retitle(title string) {
	expect(r.t, r.tool("patch_books_by_id", `{"id":1,"body":{"title":"`+title+`"}}`), "/status", "200")
}

func TestEpisodesAreIsolated(t *testing.T) {
	s := stateful(t, Options{})
	s.retitle("Shared")
	fresh := s.episode("")
	seeded := s.episode(replaced(s.state(), "/rea_state/entities/0/fields/title", `"Seeded"`).String())
	parent := s.episode("{}")
	parent.retitle("At the fork")
	fork := s.episode(`{"fork":"` + parent.id() + `"}`)
	parent.retitle("After the fork")
	for want, ep := range map[string]*running{"Shared": s, "Salt Roads": fresh, "Seeded": seeded,
		"After the fork": parent, "At the fork": fork} {
		if tool, port := ep.title(), ep.app("GET /api/books/1", "").json.Get("title").Text(); tool != want ||
			port != want {
			t.Errorf("got %q by MCP and %q on the application port, want %q", tool, port, want)
		}
		if card := ep.send("GET", ep.base+cardPath, ""); card.text != string(s.environment.card) {
			t.Errorf("the card of %s: %s", ep.base, card.text)
		}
	}
	fork.retitle("Later")
	expect(t, fork.data("data/diff", "{}"), "/result/updated/0/fields/title",
		`{"before":"At the fork","after":"Later"}`, "/result/calls/1", "")
	fork.data("data/reset", "{}")
	if fork.title() != "At the fork" || s.title() != "Shared" {
		t.Error("a reset must return one episode to its own start")
	}
}

func TestEpisodeDescribesItself(t *testing.T) {
	r := must(libraryRecording().replica(false))
	s := start(t, r, Options{}, Network{})
	created := s.send("POST", s.URL()+"/episodes", "{}")
	id := created.json.Get("id").Text()
	url := s.URL() + "/episodes/" + id
	expect(t, created.json, "",
		fmt.Sprintf(
			`{"id":%q,"url":%q,"mcp_url":"%[2]s/mcp","agentenv_url":"%[2]s/agentenv",`+
				`"card_url":"%[2]s/.well-known/agent-env.json","app_url":%q,"app_headers":{"Rea-Episode":%[1]q},`+
				`"idle_timeout_seconds":3600}`, id, url, s.AppURL()))
	if !regexp.MustCompile(`^[a-z2-7]{26,}$`).MatchString(id) || created.header.Get("Location") != url ||
		s.send("GET", url, "").text != created.text {
		t.Errorf("got %+v", created)
	}
	public := start(t, r, Options{},
		Network{PublicURL: "https://farm.example/r1/", PublicAppURL: "https://r1-app.example"})
	described := public.send("POST", public.URL()+"/episodes", "{}").json
	expect(t, described, "/mcp_url", `"https://farm.example/r1/episodes/`+described.Get("id").Text()+`/mcp"`,
		"/app_url", `"https://r1-app.example"`)
	if _, err := s.environment.Start(t.Context(), Network{PublicURL: "farm.example:80"}); err == nil {
		t.Error("a public URL without a scheme was taken")
	}
}

func TestUnknownEpisodeNeverFallsBackToTheSharedState(t *testing.T) {
	s := replaying(t, libraryRecording(), Options{})
	ep := s.episode("{}")
	if got := s.send("DELETE", ep.base, ""); got.status != 204 {
		t.Fatalf("got %+v", got)
	}
	for name, got := range map[string]reply{
		"mcp":  s.send("POST", ep.base+"/mcp", rpc("ping", "{}")),
		"data": s.send("POST", ep.base+"/agentenv", rpc("data/get", "{}")),
		"card": s.send("GET", ep.base+cardPath, ""), "delete": s.send("DELETE", ep.base, ""),
		"port":               ep.app("GET /api/books", ""),
		"blank header":       s.app("GET /api/books", "", episodeHeader, ""),
		"header at the root": ep.send("POST", s.MCPURL(), rpc("ping", "{}")),
		"fork":               s.send("POST", s.URL()+"/episodes", `{"fork":"`+ep.id()+`"}`),
	} {
		if got.status != 404 || got.json.At("/error/details/reason").Text() != "unknown-episode" {
			t.Errorf("%s: %d %s", name, got.status, got.text)
		}
	}
}

func TestBadEpisodeRequests(t *testing.T) {
	s := stateful(t, Options{})
	for _, body := range []string{"{", "[]", `{"fork":1}`, `{"from":"x"}`, `{"rea_state":{}}`} {
		if got := s.send("POST", s.URL()+"/episodes", body); got.status != 400 ||
			got.json.At("/error/remediation/action").Text() == "" {
			t.Errorf("%s: %+v", body, got)
		}
	}
	expect(t, s.send("GET", s.URL()+"/ready", "").json, "/episodes", "0")
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func TestEpisodeCapAndExpiry(t *testing.T) {
	s := replaying(t, libraryRecording(), Options{MaxEpisodes: 2})
	used, idle := s.episode("{}"), s.episode("{}")
	if got := s.send("POST", s.URL()+"/episodes", "{}"); got.status != 429 ||
		got.json.At("/error/details/max_episodes").Text() != "2" {
		t.Errorf("got %+v", got)
	}
	age := func(by time.Duration) {
		for _, ep := range s.environment.episodes.byID.Range {
			ep.(*episode).lastUsed.Add(-int64(by))
		}
	}
	age(40 * time.Minute)
	used.app("GET /api/books", "")
	age(40 * time.Minute)
	if kept, expired := used.app("GET /api/books", "").status, idle.app("GET /api/books", "").status; kept != 200 ||
		expired != 404 {
		t.Errorf("the used episode answers %d, and the idle one %d", kept, expired)
	}
	s.episode("{}")

	brief := replaying(t, libraryRecording(), Options{EpisodeIdle: 20 * time.Millisecond})
	brief.episode("{}")
	eventually(t, "an episode that nobody asks for ends",
		func() bool { return brief.environment.episodes.count.Load() == 0 })
}

func heap() int {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestManyClientsEachInItsOwnEpisode(t *testing.T) {
	clients := 1024
	if testing.Short() {
		clients = 96
	}
	s := stateful(t, Options{})
	goroutines, before := runtime.NumGoroutine(), heap()
	const ballast = 16 << 10
	var connected, finished sync.WaitGroup
	connected.Add(clients)
	episodes := make([]*running, clients)
	for i := range episodes {
		episodes[i] = s.episode("{}")
		finished.Go(func() {
			own := &http.Client{Transport: &http.Transport{}}
			defer own.CloseIdleConnections()
			c, err := connect(t, episodes[i].base+"/mcp", mcp.ValidProtocolVersions[i%2],
				transport.WithHTTPBasicClient(own))
			connected.Done()
			if err != nil {
				t.Error(err)
				return
			}
			defer func() { _ = c.Close() }()
			connected.Wait()
			title := fmt.Sprintf("%q", fmt.Sprint("Episode ", i))
			callWith(t, c, "post_books", jsontree.MustParse(`{"body":{"title":`+title+`}}`))
			expect(t, callWith(t, c, "get_books", object()), "/body/5/title", title, "/body/5/id", "6", "/body/6", "")
			episodes[i].send("PATCH", s.AppURL()+"/api/books/6", `{"title":"`+strings.Repeat("x", ballast)+`"}`,
				"Connection", "close")
		})
	}
	finished.Wait()
	expect(t, s.tool("get_books", "{}"), "/body/4/id", "5", "/body/5", "")
	http.DefaultClient.CloseIdleConnections()
	eventually(t, "the connections have closed", func() bool { return runtime.NumGoroutine() < goroutines+10 })
	live := heap() - before
	for _, ep := range episodes {
		s.send("DELETE", ep.base, "")
	}
	// What the runtime keeps for goroutines and timers that it has run is not the episodes'.
	if left := heap() - before; live < clients*ballast || left > live-clients*ballast {
		t.Errorf("the heap grew by %d bytes with the episodes, and by %d after they ended", live, left)
	} else {
		t.Logf("%d clients: the heap grew by %d bytes with the episodes, and by %d after they ended",
			clients, live, left)
	}
}

func TestEpisodesBehindALoadBalancer(t *testing.T) {
	nginx, dir := testkit.Program(t, "nginx"), t.TempDir()
	replicas := []*running{stateful(t, Options{}), stateful(t, Options{})}
	probe := must(net.Listen("tcp", "127.0.0.1:0"))
	address := probe.Addr().String()
	_ = probe.Close()
	configuration := write(t, filepath.Join(dir, "nginx.conf"), fmt.Sprintf(`
		daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
		http {
			access_log off;
			client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
			upstream replicas { server 127.0.0.1:%d; server 127.0.0.1:%d; }
			server {
				listen %s;
				location = /episodes { proxy_pass http://replicas; proxy_set_header Host $http_host; proxy_next_upstream error http_429 non_idempotent; }
			}
		}`, replicas[0].control.Port(), replicas[1].control.Port(), address))
	balancer := exec.Command(nginx, "-p", dir, "-e", "stderr", "-c", configuration)
	balancer.Stderr = t.Output()
	if err := balancer.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = balancer.Process.Kill()
		_ = balancer.Wait()
	})
	eventually(t, "nginx listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	for i := range 6 {
		holder, other := replicas[i%2], replicas[1-i%2]
		created := holder.send("POST", "http://"+address+"/episodes", "{}").json
		id := created.Get("id").Text()
		expect(t, created, "/url", quoted(holder.URL()+"/episodes/"+id), "/app_url", quoted(holder.AppURL()))
		c := must(connect(t, created.Get("mcp_url").Text(), mcp.ValidProtocolVersions[1]))
		expect(t, callWith(t, c, "post_books", jsontree.MustParse(`{"body":{"title":"`+id+`"}}`)), "/body/id", "6")
		_ = c.Close()
		expect(t, holder.app("GET /api/books/6", "", episodeHeader, id).json, "/title", quoted(id))
		if got := other.app("GET /api/books/6", "", episodeHeader,
			id); got.header.Get(reasonHeader) != "unknown-episode" {
			t.Errorf("the other replica answered %+v", got)
		}
	}
}

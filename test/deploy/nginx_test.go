//go:build deploy

package deploy

import (
	"crypto/rand"
	"net/http"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/pgcluster"
)

// What /etc/nginx/nginx.conf would be, but confined to the test's folder.
const nginxMain = `
daemon off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    include site.conf;
}`

// behindNginx starts three servers behind the sample configuration, and returns
// them with a client that goes through nginx, and its address.
func behindNginx(t *testing.T) ([]*apitest.Server, *apitest.Client, string) {
	t.Helper()
	env := apitest.New(t)
	servers := []*apitest.Server{env.Serve(apitest.Debug()), env.Serve(apitest.Debug()), env.Serve(apitest.Debug())}
	host := func(i int) string { return strings.TrimPrefix(servers[i].URL, "http://") }
	dir, addr := pgcluster.Dir(t), pgcluster.Loopback(pgcluster.FreePort(t))
	pgcluster.WriteFile(t, dir, "site.conf", sample(t, "nginx.conf",
		"127.0.0.1:8080", addr, "127.0.0.1:8081", host(0), "127.0.0.1:8082", host(1), "127.0.0.1:8083", host(2)))
	pgcluster.StartDaemon(t, addr, "nginx", "-e", "stderr", "-p", dir, "-c", pgcluster.WriteFile(t, dir, "nginx.conf", nginxMain))
	// The client holds answers to the contract, whose tags are strong, so it asks for no gzip.
	via := func(r *http.Request) { r.URL.Host, r.Host = addr, addr }
	return servers, servers[0].As("clerk-a").With(via, apitest.Header("Accept-Encoding", "identity")), addr
}

// compressedTag returns the ETag that a browser would get.
func compressedTag(t *testing.T, url, token string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.Header.Get("ETag")
}

func TestATagThatGzipWeakenedStillWrites(t *testing.T) {
	t.Parallel()
	servers, a, addr := behindNginx(t)
	path := a.Post("/orders", apitest.Order(200)).Want(201).Location()
	weak := compressedTag(t, "http://"+addr+path, servers[0].Token("clerk-a", "writer"))
	if !strings.HasPrefix(weak, `W/"`) {
		t.Fatalf("the tag is %s, so nginx did not compress the order", weak)
	}
	a.Get(path, apitest.IfNoneMatch(weak)).Want(304)
	note(a, path, weak, "first").Want(200)
	note(a, path, weak, "second").Want(412, "version_conflict")
	a.Post(path+"/merge", M{"base_etag": weak, "patch": M{"shipping": 500}}).Want(200).Has("note", "first")
}

func TestNginxSpreadsARaceWithOneWinner(t *testing.T) {
	t.Parallel()
	servers, a, _ := behindNginx(t)
	wantOneWinner(t, a)
	for _, s := range servers {
		s.WaitLog("request", "status", 412)
	}
}

func TestALongPollThroughNginxHearsOfAnotherServersWrite(t *testing.T) {
	t.Parallel()
	servers, a, _ := behindNginx(t)
	cursor := cursorNow(a)
	poll := apitest.Go(t, func() *apitest.Response { return a.Get("/changes?wait_seconds=30&after=" + cursor) })
	var other *apitest.Server
	apitest.Eventually(t, "the poll to wait", func() bool {
		for i, s := range servers {
			if len(s.Log.Find("watching")) > 0 {
				other = servers[(i+1)%len(servers)]
			}
		}
		return other != nil
	})
	order := other.As("clerk-a").Post("/orders", apitest.Order(1)).Want(201)
	poll.Wait().Want(200).Has("items.*.id", []int64{order.Int("id")})
}

func TestNginxHidesServersThatHaveGone(t *testing.T) {
	t.Parallel()
	servers, a, _ := behindNginx(t)
	path := a.Post("/orders", apitest.Order(1)).Want(201).Location()
	for _, leave := range []func(){servers[0].Stop, servers[1].Kill} {
		leave()
		for range 6 {
			a.Post(path+"/lines", M{"sku": "B-1", "name": "Plate", "quantity": 1, "unit_price": 100}, apitest.Key(rand.Text())).Want(200)
		}
	}
	a.Get(path).Want(200).Has("version", 13)
}

func TestNginxLeavesTheBodyLimitToOrderlock(t *testing.T) {
	t.Parallel()
	_, a, _ := behindNginx(t)
	padded := `{"currency": "USD"` + strings.Repeat(" ", 1<<20) + "}"
	if r := a.Post("/orders", padded).Want(413); r.Code() == "" {
		t.Errorf("the refusal is not Orderlock's: %v", r)
	}
}

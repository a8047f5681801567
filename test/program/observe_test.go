package program

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// fetch returns the protocol and status of an answer, and its body.
func fetch(t *testing.T, client *http.Client, address string) (status, text string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	must(t, err)
	response, err := client.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return response.Proto + " " + response.Status, string(body)
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Flags("--metrics-addr", "127.0.0.1:0"))
	a, b := s.As("clerk-a"), s.As("clerk-b")
	a.Post("/orders", apitest.Order(1)).Want(201)
	a.Patch("/orders/1", M{"note": "a"}, apitest.IfMatch("1")).Want(200)
	b.Patch("/orders/1", M{"note": "b"}, apitest.IfMatch("1")).Want(412)
	b.Post("/orders/1/merge", M{"base_etag": "1", "patch": M{"note": "b"}}).Want(409)
	b.Post("/orders/1/merge", M{"base_etag": "1", "patch": M{"shipping": 1}}).Want(200)

	script := s.Hold("LOCK orders IN SHARE MODE")
	retried := apitest.Go(t, func() *apitest.Response { return a.Patch("/orders/1", M{"note": "c"}, apitest.IfMatch("3")) })
	scrape := "http://" + s.WaitLog("serving metrics").String("addr") + "/metrics"
	expect := func(lines ...string) {
		for _, line := range lines {
			apitest.Eventually(t, line, func() bool {
				_, text := fetch(t, http.DefaultClient, scrape)
				return strings.Contains(text, "\norderlock_"+line)
			})
		}
	}
	expect(`retries_total{sqlstate="55P03"} 1`)
	script.Rollback()
	retried.Wait().Want(200)

	a.Post("/orders/1/leases", nil).Want(201)
	b.Post("/orders/1/leases", M{"wait_seconds": 1}).Want(423)
	expect(
		`request_duration_seconds_count{method="PATCH",route="/orders/{id}",status="412"} 1`,
		`problems_total{code="version_conflict"} 1`,
		`merges_total{outcome="conflict"} 1`, `merges_total{outcome="merged"} 1`,
		`lease_wait_seconds_count{outcome="refused"} 1`,
		"pool_connections_max 20", "feed_lag_seconds 0\n")

	// With the sequencer held up, a committed change waits.
	s.Hold("SELECT pg_advisory_xact_lock(hashtextextended('orderlock/feed', 0))")
	a.Post("/orders", apitest.Order(0)).Want(201)
	if _, text := fetch(t, http.DefaultClient, scrape); strings.Contains(text, "\norderlock_feed_lag_seconds 0\n") {
		t.Error("the feed shows no lag")
	}
	if public, _ := fetch(t, http.DefaultClient, s.URL+"/metrics"); public != "HTTP/1.1 404 Not Found" {
		t.Errorf("the API's own port answers %s for /metrics", public)
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	write := func(kind string, der []byte) string {
		name := filepath.Join(t.TempDir(), "file.pem")
		must(t, os.WriteFile(name, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return name
	}
	certificate := write("CERTIFICATE", lender.Certificate().Raw)
	s := apitest.Start(t, apitest.Flags("--tls-cert", certificate, "--tls-key", write("PRIVATE KEY", key)))

	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
	answer, _ := fetch(t, client, strings.Replace(s.URL, "http:", "https:", 1)+"/readyz")
	if answer != "HTTP/2.0 200 OK" {
		t.Errorf("got %s", answer)
	}

	output, err := apitest.Command(t, "serve", "--addr", "127.0.0.1:0", "--tls-cert", certificate).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "--tls-key") {
		t.Errorf("a certificate without its key gave %v: %s", err, output)
	}
}

func TestVersion(t *testing.T) {
	t.Parallel()
	if output, err := apitest.Command(t, "--version").Output(); err != nil || string(output) != "orderlock devel\n" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestNoSecretReachesTheLog(t *testing.T) {
	t.Parallel()
	e := apitest.New(t)
	proxy := e.Proxy()
	s := e.Serve(apitest.Debug(), apitest.DatabaseURL(proxy.URL))
	a, token := s.As("clerk-a"), s.Token("clerk-a", "writer")
	a.Post("/orders", apitest.Order(0)).Want(201)
	lease := a.Post("/orders/1/leases", nil).Want(201).Str("token")
	a.Patch("/orders/1", M{"note": token}, apitest.IfMatch("1"), apitest.LeaseToken(lease)).Want(200)
	a.Get("/orders/" + token).Want(404)
	a.Get("/orders?access_token=" + token).Want(400)
	s.Bearer(token + "x").Get("/me").Want(401)
	proxy.Refuse()
	a.Get("/orders/1").Want(503)
	s.Stop()
	logs := s.Log.String()

	address, err := url.Parse(proxy.URL)
	must(t, err)
	const mistyped = "mistyped-password"
	for _, bad := range []string{proxy.URL, "postgres://u:" + mistyped + "%zz@" + address.Host, "postgres://u:" + mistyped + "/x@" + address.Host} {
		output, err := apitest.Command(t, "serve", "--addr", "127.0.0.1:0", "--database-url", bad).CombinedOutput()
		if logs += string(output); err == nil {
			t.Fatal("the server ran without a database")
		}
	}
	password, _ := address.User.Password()
	for _, secret := range []string{token, lease, mistyped, password} {
		if secret != "" && strings.Contains(logs, secret) {
			t.Errorf("the log holds %q:\n%s", secret, logs)
		}
	}
}

package main

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

// integrations measures what sign-in, traces and a webhook cost, each on a server of its own beside one with none.
func integrations(l *lab) error {
	// The sink stands for a collector of traces and for a webhook's receiver.
	sink := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer sink.Close()
	issuer, token, err := startIssuer()
	if err != nil {
		return err
	}
	defer issuer.Close()

	var builds []build
	for _, setup := range []struct {
		name    string
		env     []string
		prepare func(*orderlock) error
	}{
		{name: "None of them"},
		{"A JWT in place of a key", []string{"ORDERLOCK_OIDC_ISSUER=" + issuer.URL, "ORDERLOCK_OIDC_AUDIENCE=bench"}, func(o *orderlock) error {
			o.authorization = "Bearer " + token
			return nil
		}},
		{name: "Traces of every request", env: []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + sink.URL}},
		{name: "Traces of one in 100", env: []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + sink.URL, "OTEL_TRACES_SAMPLER=parentbased_traceidratio", "OTEL_TRACES_SAMPLER_ARG=0.01"}},
		{"One webhook", []string{"ORDERLOCK_WEBHOOK_NETWORKS=127.0.0.1/32"}, func(o *orderlock) error { return l.subscribe(o, sink.URL) }},
	} {
		l.env = setup.env
		server, err := l.startOrderlock()
		if err != nil {
			return err
		}
		book, err := server.seed(l, setup.name, records)
		if err == nil && setup.prepare != nil {
			err = setup.prepare(server)
		}
		if err != nil {
			return err
		}
		builds = append(builds, build{server, book})
	}
	return l.compareIntegrations(builds)
}

func (l *lab) compareIntegrations(builds []build) (err error) {
	var trials []*trial
	for _, w := range []workload{atEachSize[0], atEachSize[2]} {
		var group []*trial
		for _, b := range builds {
			group = append(group, b.trial(w.name, b.book.name, httpStyle{}, w.op(b)))
		}
		trials = append(trials, against(group[0], 0, group...)...)
	}
	if trials, err = l.alternate(trials); err != nil {
		return err
	}
	for _, b := range builds {
		if err := l.audit(b.book); err != nil {
			return err
		}
	}
	fmt.Printf("\n%d clients; medians of %d rounds of %v. No server lost an update.\n\n", crowd, *rounds, *duration)
	printTrials(trials, "× none")
	return nil
}

// startIssuer returns an issuer, and a writer's token that it has signed with RS256.
func startIssuer() (*httptest.Server, string, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, "", err
	}
	issuer := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "bench", Algorithm: oidc.RS256}}}
	server := httptest.NewServer(issuer)
	issuer.SetIssuer(server.URL)
	claims := fmt.Sprintf(`{"iss":%q,"aud":"bench","sub":"clerk-a","email":"clerk-a@example.com","scope":"openid profile email orderlock:writer","jti":%q,"exp":%d}`,
		server.URL, rand.Text(), time.Now().Add(24*time.Hour).Unix())
	return server, oidctest.SignIDToken(key, "bench", oidc.RS256, claims), nil
}

func (l *lab) subscribe(o *orderlock, url string) error {
	token, err := l.command(*program, o.database, "keys", "create", "--name", "admin", "--role", "admin")
	if err != nil {
		return err
	}
	_, err = o.send(&client{ctx: l.ctx}, http.MethodPost, "/webhooks", fmt.Sprintf(`{"url":%q}`, url), "Authorization", "Bearer "+token)
	return err
}

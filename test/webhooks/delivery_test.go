package webhooks

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestAPageIsRepeatedUnchangedUntilItIsAccepted(t *testing.T) {
	s, admin := start(t, loopback, apitest.Flags("--metrics-addr", "127.0.0.1:0"), apitest.Debug())
	create(admin)
	r := newReceiver(t)
	hook := subscribe(admin, strings.Replace(r.url, "//", "//user:hunter2@", 1)+"/?token=private")
	second := create(admin)
	first := r.next(second)
	third := create(admin)
	first.status <- http.StatusTemporaryRedirect

	repeat := r.next(second)
	if repeat.id() != first.id() || !bytes.Equal(repeat.body, first.body) {
		t.Errorf("%s %s was repeated as %s %s", first.id(), first.body, repeat.id(), repeat.body)
	}
	failing := await(t, admin, hook, "failures", 1).Has("last_error", "the receiver answered 307, and redirects are not followed").Has("cursor", hook.Str("cursor"))
	if apitest.At[float64](failing, "lag_seconds") < 1 {
		t.Errorf("the repeat came within a second: %v", failing)
	}
	wantMetrics(t, s, `webhook_failures\{webhook="1"\} 1`, `webhook_lag_seconds\{webhook="1"\} [1-9]`, `webhook_deliveries_total\{outcome="failed",webhook="1"\} 1`)

	repeat.status <- http.StatusNoContent
	last := r.next(third)
	if last.status <- http.StatusOK; last.id() == first.id() {
		t.Errorf("two pages have the id %s", last.id())
	}
	await(t, admin, hook, "cursor", last.Next).Has("failures", 0).Has("lag_seconds", 0)
	admin.Get("/changes?after="+last.Next).Want(200).Has("items", []M{})

	admin.Delete(hook.Location()).Want(204)
	create(admin)
	apitest.Eventually(t, "the deleted webhook's metrics to go", func() bool { return !bytes.Contains(scrape(s), []byte(`webhook="1"`)) })

	s.Stop()
	for _, secret := range []string{hook.Str("secret"), "hunter2", "private"} {
		if strings.Contains(s.Log.String(), secret) {
			t.Errorf("the log has %s", secret)
		}
	}
}

func scrape(s *apitest.Server) []byte {
	return s.Foreign("http://" + s.WaitLog("serving metrics").String("addr")).Anonymous().Get("/metrics").Want(200).Body
}

func wantMetrics(t *testing.T, s *apitest.Server, patterns ...string) {
	t.Helper()
	text := scrape(s)
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^orderlock_" + pattern).Match(text) {
			t.Errorf("no metric matches %s", pattern)
		}
	}
}

func TestAPageOfLargeChangesStaysWithinWhatReceiversAccept(t *testing.T) {
	s, admin := start(t, loopback)
	const orders = 200
	s.Exec("INSERT INTO orders (currency) SELECT 'EUR' FROM generate_series(1, $1::int)", orders)
	r := newReceiver(t)
	subscribe(admin, r.url)
	s.Exec("UPDATE orders SET metadata = (SELECT jsonb_object_agg(repeat('k', 90) || n, 'v') FROM generate_series(1, 10) AS n)")
	for seen := map[int64]bool{}; len(seen) < orders; {
		d := r.any()
		if d.status <- http.StatusOK; len(d.body) > 64<<10 {
			t.Errorf("a page of %d changes has %d bytes", len(d.Items), len(d.body))
		}
		for _, item := range d.Items {
			if seen[item.ID] {
				t.Fatalf("order %d came twice", item.ID)
			}
			seen[item.ID] = true
		}
	}
}

func TestSilentReceiversHoldUpNoWriteNoOtherWebhookAndNoConnection(t *testing.T) {
	t.Parallel()
	e := apitest.New(t)
	const pool = 8
	admin := e.Serve(loopback, apitest.DatabaseURL(fmt.Sprint(e.DatabaseURL, "&pool_max_conns=", pool))).Admin()
	silent, prompt := newReceiver(t), newReceiver(t)
	for range 2 * pool {
		subscribe(admin, silent.url)
	}
	subscribe(admin, prompt.url)
	first := create(admin)
	for range 2 * pool {
		silent.next(first)
	}
	prompt.next(first).status <- http.StatusOK
	prompt.next(create(admin)).status <- http.StatusOK
	silent.wantNothing()
}

func TestAnotherServerTakesOverFromOneThatEnds(t *testing.T) {
	for name, end := range map[string]func(*apitest.Server){
		"stopped": (*apitest.Server).Stop,
		"killed":  (*apitest.Server).Kill,
		"frozen":  func(s *apitest.Server) { _ = syscall.Kill(s.PID(), syscall.SIGSTOP) },
	} {
		t.Run(name, func(t *testing.T) {
			s, admin := start(t, loopback)
			r := newReceiver(t)
			hook := subscribe(admin, r.url)
			first := create(admin)
			cutOff := r.next(first)
			admin = s.Serve(loopback).Admin()
			second := create(admin)
			r.wantNothing()

			end(s)
			thaw := func() { _ = syscall.Kill(s.PID(), syscall.SIGCONT) }
			if name == "frozen" {
				defer thaw()
			}
			repeat := r.next(first)
			if repeat.id() != cutOff.id() {
				t.Errorf("%s was repeated as %s", cutOff.id(), repeat.id())
			}
			if name == "frozen" { // it must neither go on, nor record the answer that it now gets
				cutOff.status <- http.StatusInternalServerError
				thaw()
				s.Anonymous().Get("/readyz").Want(200)
			}
			repeat.status <- http.StatusOK
			last := r.next(second)
			last.status <- http.StatusOK
			await(t, admin, hook, "cursor", last.Next).Has("last_error", nil)
			r.wantNothing()
		})
	}
}

func TestAServerThatLosesTheDatabaseGivesUpItsDeliveryBeforeAnotherBegins(t *testing.T) {
	t.Parallel()
	e := apitest.New(t)
	proxy, r := e.Proxy(), newReceiver(t)
	admin := e.Serve(loopback, apitest.DatabaseURL(proxy.URL)).Admin()
	subscribe(admin, r.url)
	order := create(admin)
	cutOff := r.next(order)
	e.Serve(loopback)
	proxy.Stall()
	defer proxy.Restore()
	r.next(order)
	select {
	case <-cutOff.abandoned:
	default:
		t.Error("two servers are delivering at once")
	}
}

func TestAnAddressThatIsNotPublicIsNotDialled(t *testing.T) {
	_, admin := start(t)
	r := newReceiver(t)
	hooks := []*apitest.Response{subscribe(admin, r.url), subscribe(admin, strings.Replace(r.url, "127.0.0.1", "localhost", 1))}
	create(admin)
	for _, hook := range hooks {
		s := await(t, admin, hook, "failures", 1).Str("last_error")
		if !strings.Contains(s, "is not a public address, and ORDERLOCK_WEBHOOK_NETWORKS does not list it") {
			t.Errorf("the last error is %q", s)
		}
	}
	r.wantNothing()
}

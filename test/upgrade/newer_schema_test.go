package upgrade

import (
	"context"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/orderlock/orderlock/db"
	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// newerVersion is a number that is unlikely to be in a message by chance.
const newerVersion = 7319

func migrateFurther(e *apitest.Env) {
	e.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES ($1, true)", newerVersion)
}

func TestEachKindOfWriteIsRefusedAtOnceOnANewerSchema(t *testing.T) {
	t.Parallel()
	const create = `{"writes":[{"method":"POST","path":"/orders","body":{"currency":"USD"}}]}`
	const stored = `SELECT concat_ws(' ', (SELECT json_agg(o) FROM orders o), (SELECT json_agg(c) FROM customers c),
		(SELECT count(*) FROM revisions), (SELECT count(*) FROM leases), (SELECT count(*) FROM statements))`
	current := []apitest.Option{apitest.IfMatch(`"1"`)}
	for name, write := range map[string]struct {
		method, path string
		body         any
		options      []apitest.Option
	}{
		"create":      {"POST", "/orders", apitest.Order(1), nil},
		"patch":       {"PATCH", "/orders/1", M{"note": "late"}, current},
		"delete":      {"DELETE", "/orders/1", nil, current},
		"merge":       {"POST", "/orders/1/merge", M{"base_etag": "1", "patch": M{"note": "late"}}, nil},
		"transaction": {"POST", "/transactions", create, nil},
		"batch":       {"POST", "/customers/1/order-batches", create, nil},
		"lease":       {"POST", "/orders/1/leases", nil, nil},
		"statement":   {"POST", "/customers/1/statements", nil, nil},
	} {
		// Each write gets a server of its own, which no earlier refusal has warned.
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := apitest.Start(t)
			clerk := s.As("clerk-a")
			clerk.Post("/customers", M{"name": "Shop"}).Want(201)
			clerk.Post("/orders", apitest.Order(1)).Want(201)
			before := apitest.Scalar[string](s.Env, stored)

			migrateFurther(s.Env)
			clerk.Do(write.method, write.path, write.body, write.options...).Want(503, "unavailable")
			if after := apitest.Scalar[string](s.Env, stored); after != before {
				t.Errorf("the database holds %s, and held %s", after, before)
			}
		})
	}
}

func TestAServerStopsServingForAsLongAsTheSchemaIsNewer(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	clerk := s.As("clerk-a")
	order := clerk.Post("/orders", apitest.Order(1)).Want(201)
	await := func(status int) {
		for _, path := range []string{"/readyz", order.Location(), order.Location() + "/revisions", "/orders", "/changes"} {
			apitest.Eventually(t, fmt.Sprint(path, " to answer ", status), func() bool { return clerk.Get(path).Status == status })
		}
	}
	await(200)

	migrateFurther(s.Env)
	await(503)
	s.Anonymous().Get("/healthz").Want(200)
	clerk.Patch(order.Location(), M{"note": "refused"}, apitest.IfMatch(order.ETag())).Want(503, "unavailable")

	s.Exec("DELETE FROM goose_db_version WHERE version_id = $1", newerVersion)
	await(200)
	clerk.Patch(order.Location(), M{"note": "saved"}, apitest.IfMatch(order.ETag())).Want(200).Has("version", 2)
}

func TestCommandsRefuseToStartOnANewerSchema(t *testing.T) {
	t.Parallel()
	env := apitest.New(t)
	migrateFurther(env)
	for _, args := range [][]string{{"migrate"}, {"serve", "--addr", "127.0.0.1:0"}} {
		cmd, log := apitest.Command(t, append(args, "--database-url", env.DatabaseURL)...), &apitest.Log{}
		cmd.Stderr = log
		must(t, cmd.Start())
		// A server that does start must not keep the test waiting.
		running, stop := context.WithTimeout(t.Context(), 30*time.Second)
		context.AfterFunc(running, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait() // The exit code is checked below.
		stop()

		if cmd.ProcessState.ExitCode() <= 0 || len(log.Find("listening")) > 0 {
			t.Errorf("%s did not refuse to start (%v):\n%s", args[0], cmd.ProcessState, log)
		}
		for _, version := range []int64{newerVersion, db.SchemaVersion()} {
			if !regexp.MustCompile(fmt.Sprintf(`\s%d\b`, version)).MatchString(log.String()) {
				t.Errorf("%s does not name version %d:\n%s", args[0], version, log)
			}
		}
	}
}

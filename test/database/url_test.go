package database_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestLibpqsOwnParametersAreAccepted(t *testing.T) {
	t.Parallel()
	e := apitest.New(t)
	url := withQuery(e.Proxy().URL, "keepalives=1&keepalives_idle=30&keepalives_interval=10&keepalives_count=3"+
		"&tcp_user_timeout=9000&gssencmode=disable&sslcompression=0&load_balance_hosts=random&client_encoding=auto"+
		"&ssl_min_protocol_version=TLSv1.2&fallback_application_name=shop&DateStyle=German&host=db.invalid&hostaddr=127.0.0.1")
	e.Serve(apitest.DatabaseURL(url)).As("clerk-a").Post("/orders", apitest.Order(1)).Want(201)
	wantCount(t, e, 1, "(SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'shop' LIMIT 1) one")
}

func TestABadURLIsExplainedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	url := strings.Replace(apitest.New(t).Proxy().URL, "sslmode=disable", "password=hunter2&", 1)
	missing := filepath.Join(t.TempDir(), "missing.pem")
	for query, phrase := range map[string]string{
		"sslmode=verify-full&sslrootcert=" + missing:                         missing,
		"sslmode=require&sslcert=" + missing + "&sslkey=" + missing:          missing,
		"sslmode=verify-full&sslrootcert=" + missing + ";password%3Dhunter2": "not valid",
		"sslmode=hunter2":      "not valid",
		"keepalives_idle=soon": "keepalives_idle",
		"sslcrl=" + missing:    "sslcrl",
		"gssencmode=require":   "gssencmode",
	} {
		if message := wantNoStart(t, url+query, phrase); strings.Contains(message, "hunter2") {
			t.Errorf("the message shows the password: %s", message)
		}
	}
}

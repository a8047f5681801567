package db

import (
	"crypto/tls"
	"testing"
)

func TestLibpqURL(t *testing.T) {
	for _, c := range []struct{ given, want string }{
		{"postgres://u:p%3F@a,b:1/d?sslmode=require&keepalives=1", "postgres://u:p%3F@a,b:1/d?sslmode=require&keepalives=1"},
		{"postgres://u:p?x@h/d?pool_max_conns=9", "postgres://u:p?x@h/d"},
		{"postgresql://h/d?default_query_exec_mode=exec&password=a+b%20c&pool_min_conns=1", "postgresql://h/d?password=a%2Bb%20c"},
		{"postgres://h/d?search_path=a,%20b&options=-cjit%3Doff", "postgres://h/d?options=-cjit%3Doff%20-c%20search_path%3Da%2C%5C%20b"},
		{`host=h password='a \' b'`, `host=h password='a \' b'`},
		{`host = h password='a \' b' pool_max_conns=9 database=d`, "postgres:///?host=h&password=a%20%27%20b&dbname=d"},
	} {
		if got := LibpqURL(c.given); got != c.want {
			t.Errorf("LibpqURL(%q) = %q, want %q", c.given, got, c.want)
		}
	}
}

func TestTheLowestTLSVersionHoldsForEveryHost(t *testing.T) {
	config, err := ParseURL("postgres://a,b/d?sslmode=require&ssl_min_protocol_version=TLSv1.3")
	if err != nil {
		t.Fatal(err)
	}
	for _, got := range []*tls.Config{config.ConnConfig.TLSConfig, config.ConnConfig.Fallbacks[0].TLSConfig} {
		if got.MinVersion != tls.VersionTLS13 {
			t.Errorf("%s accepts %s", got.ServerName, tls.VersionName(got.MinVersion))
		}
	}
}

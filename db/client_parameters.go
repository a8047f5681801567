package db

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// clientParameters are those of libpq's parameters that pgx does not know. It
// would send them to PostgreSQL as settings, and be refused. Those in the last
// two lines are accepted and have no effect.
var clientParameters = strings.Fields(`
	keepalives keepalives_idle keepalives_interval keepalives_count hostaddr
	ssl_min_protocol_version ssl_max_protocol_version fallback_application_name
	gssencmode requiressl sslcrl sslcrldir requirepeer
	tcp_user_timeout load_balance_hosts sslcompression sslkeylogfile gsslib gssdelegation
	scram_client_key scram_server_key oauth_issuer oauth_client_id oauth_client_secret oauth_scope`)

// applyClientParameters acts on clientParameters, and takes them out of the settings.
func applyClientParameters(conn *pgconn.Config) error {
	err := cmp.Or(refuseMissingProtection(conn), applyKeepalives(conn), applyHostAddresses(conn), applyTLSVersions(conn))
	for _, name := range clientParameters {
		delete(conn.RuntimeParams, name)
	}
	return err
}

// refuseMissingProtection fails where ignoring a parameter would leave the
// connection less safe than its URL asks.
func refuseMissingProtection(conn *pgconn.Config) error {
	params := conn.RuntimeParams
	for _, name := range []string{"sslcrl", "sslcrldir", "requirepeer"} {
		if params[name] != "" {
			return fmt.Errorf("%s asks for a check that Orderlock cannot make", name)
		}
	}
	if params["gssencmode"] == "require" {
		return errors.New("gssencmode=require asks for GSSAPI encryption, which Orderlock lacks; use sslmode")
	}
	if params["requiressl"] == "1" {
		return errors.New("requiressl is obsolete; use sslmode=require")
	}
	return nil
}

// applyKeepalives leaves Go's defaults for whatever is absent or 0.
func applyKeepalives(conn *pgconn.Config) error {
	numbers := map[string]int{"keepalives": 1}
	for _, name := range []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"} {
		if text := conn.RuntimeParams[name]; text != "" {
			number, err := strconv.Atoi(text)
			if err != nil {
				return fmt.Errorf("%s must be a whole number", name)
			}
			numbers[name] = number
		}
	}
	dialer := &net.Dialer{Timeout: conn.ConnectTimeout, KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable:   numbers["keepalives"] != 0,
		Idle:     time.Duration(numbers["keepalives_idle"]) * time.Second,
		Interval: time.Duration(numbers["keepalives_interval"]) * time.Second,
		Count:    numbers["keepalives_count"],
	}}
	conn.DialFunc = dialer.DialContext
	return nil
}

// applyHostAddresses dials each host at its hostaddr. TLS still checks the name.
func applyHostAddresses(conn *pgconn.Config) error {
	if conn.RuntimeParams["hostaddr"] == "" {
		return nil
	}
	hosts := []string{conn.Host}
	for _, fallback := range conn.Fallbacks {
		hosts = append(hosts, fallback.Host)
	}
	hosts = slices.Compact(hosts) // A host is listed once with TLS and once without.
	addresses := strings.Split(conn.RuntimeParams["hostaddr"], ",")
	if network, _ := pgconn.NetworkAddress(conn.Host, conn.Port); network == "unix" || len(hosts) != len(addresses) {
		return errors.New("hostaddr needs one host name for each of its addresses")
	}
	lookup := conn.LookupFunc
	conn.LookupFunc = func(ctx context.Context, host string) ([]string, error) {
		return lookup(ctx, cmp.Or(addresses[slices.Index(hosts, host)], host))
	}
	return nil
}

// An absent version leaves Go's default. So does a minimum below that, TLS 1.2.
var tlsVersions = map[string]uint16{
	"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
}

func applyTLSVersions(conn *pgconn.Config) error {
	lowest, knownLowest := tlsVersions[strings.ToLower(conn.RuntimeParams["ssl_min_protocol_version"])]
	highest, knownHighest := tlsVersions[strings.ToLower(conn.RuntimeParams["ssl_max_protocol_version"])]
	if !knownLowest || !knownHighest {
		return errors.New("ssl_min_protocol_version and ssl_max_protocol_version must be TLSv1.2 or TLSv1.3")
	}
	configs := []*tls.Config{conn.TLSConfig}
	for _, fallback := range conn.Fallbacks {
		configs = append(configs, fallback.TLSConfig)
	}
	for _, config := range configs {
		if config != nil {
			config.MinVersion, config.MaxVersion = max(lowest, tls.VersionTLS12), highest
		}
	}
	return nil
}

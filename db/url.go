package db

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// For each of the URL's hosts, so that a silent one does not hide the next.
const connectTimeout = 2 * time.Second

// textFormats fix how values are written on the wire, whatever the database, the
// role or the URL says. PgBouncer accepts these four, and sets them on each backend.
var textFormats = map[string]string{
	"client_encoding":             "UTF8",
	"datestyle":                   "ISO, MDY",
	"standard_conforming_strings": "on",
	"timezone":                    "UTC",
}

// ParseURL reads a database URL, and fills in what every connection needs.
func ParseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, invalidURL(err)
	}
	conn := &config.ConnConfig.Config
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	// A standby would answer reads, with versions that are no longer current.
	if conn.ValidateConnect == nil {
		conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	}
	params := conn.RuntimeParams
	params["application_name"] = cmp.Or(params["application_name"], params["fallback_application_name"], "orderlock")
	maps.DeleteFunc(params, func(name, _ string) bool { return textFormats[strings.ToLower(name)] != "" })
	maps.Copy(params, textFormats)
	if err := applyClientParameters(conn); err != nil {
		return nil, fmt.Errorf("in the database URL, %w", err)
	}
	return config, nil
}

// invalidURL replaces pgx's message, which quotes the URL, and hides the password
// only in a URL that it can parse.
func invalidURL(err error) error {
	// After a mistyped separator, a file's name would run on into the password.
	if file, ok := errors.AsType[*fs.PathError](err); ok && !strings.Contains(file.Path, "=") {
		return fmt.Errorf("cannot read a file that the database connection needs: %w", file)
	}
	return errors.New("the database URL is not valid, or a certificate that it names is not;" +
		" it looks like postgres://user:password@host:5432/name")
}

package db

import (
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// For each of the URL's hosts, so that a silent one does not hide the next.
const connectTimeout = 2 * time.Second

// ParseURL reads a database URL, and fills in what every connection needs.
func ParseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The library's message quotes the URL, and hides passwords only in those that it can parse.
		return nil, errors.New("the database URL is not valid; it looks like postgres://user:password@host:5432/name")
	}
	conn := config.ConnConfig
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = connectTimeout
	}
	// A standby would answer reads, with versions that are no longer current.
	if conn.ValidateConnect == nil {
		conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	}
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "orderlock"
	}
	return config, nil
}

package db

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Installation says where in a database Orderlock's tables are, or will be.
type Installation struct {
	// Schema is quoted for use in SQL.
	Schema string
	// SearchPath is the connection's own with Schema in front. The rest stays, for
	// the sake of triggers that the database's owner has added.
	SearchPath string
	// Exists is false until the first migration has run.
	Exists bool
}

// The first migration makes new_tag, which tells our schema from that of another
// program that uses goose. A schema off the search path counts only if the role
// owns the tables and the URL has not chosen a path, so that installations can
// share a database.
const findInstallation = `
WITH installed AS (
    SELECT n.nspname::text AS name, array_position(current_schemas(false), n.nspname) AS place, c.relowner
    FROM pg_catalog.pg_namespace n
    JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = 'goose_db_version'
    WHERE has_table_privilege(c.oid, 'SELECT')
      AND EXISTS (SELECT FROM pg_catalog.pg_proc WHERE pronamespace = n.oid AND proname = 'new_tag')
)
SELECT current_setting('server_encoding'), EXISTS (SELECT FROM pg_catalog.pg_collation WHERE collname = 'und-x-icu'), setting, current_schema()::text,
    coalesce(
        (SELECT ARRAY[name] FROM installed WHERE place IS NOT NULL ORDER BY place LIMIT 1),
        ARRAY(SELECT name FROM installed WHERE pg_get_userbyid(relowner) = current_user AND source <> 'client' ORDER BY name))
FROM pg_catalog.pg_settings WHERE name = 'search_path'`

// FindInstallation looks for the tables, and refuses a database that cannot hold them.
// Tables that exist are used wherever they are: a schema that has since come
// first on the search path, such as one named like the role, does not hide them.
func FindInstallation(ctx context.Context, conn *pgx.Conn) (Installation, error) {
	var encoding, path string
	var hasICU bool
	var current *string
	var schemas []string
	if err := conn.QueryRow(ctx, findInstallation, pgx.QueryExecModeExec).Scan(&encoding, &hasICU, &path, &current, &schemas); err != nil {
		return Installation{}, err
	}
	found := Installation{Exists: len(schemas) > 0}
	switch {
	case encoding != "UTF8":
		return found, fmt.Errorf("the database's encoding is %s, and Orderlock needs UTF8;"+
			" make one with CREATE DATABASE ... ENCODING 'UTF8' TEMPLATE template0", encoding)
	case !hasICU:
		return found, errors.New("this PostgreSQL lacks ICU's collation und-x-icu, which searches need to ignore letter case;" +
			" use a build with ICU, such as Debian's")
	case len(schemas) > 1:
		return found, fmt.Errorf("the schemas %q each hold Orderlock's tables; put one of them on the role's search_path", schemas)
	case found.Exists:
		current = &schemas[0]
	case current == nil:
		return found, errors.New("search_path names no schema that exists and that this role may use")
	}
	found.Schema = pgx.Identifier{*current}.Sanitize()
	found.SearchPath = strings.TrimSuffix(found.Schema+","+strings.TrimSpace(path), ",")
	return found, nil
}

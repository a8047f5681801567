// Package auth issues API keys and tells who is calling.
package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/postgres"
)

// Role is what a key may do.
type Role string

// Readers only read, writers also write, and admins also break others' leases.
const (
	Reader Role = "reader"
	Writer Role = "writer"
	Admin  Role = "admin"
)

// Key is an API key, without its token. A person who has signed in is a key with
// the ids 0, which no stored one has, so they never share a key's receipts.
type Key struct {
	ID int64
	// FirstID is the id of the first key that had this name. It outlasts a rotation.
	FirstID int64
	Name    string
	Role    Role
	// Delegate lets the key act on behalf of its own users.
	Delegate bool
	// OfSchema4 says that the key was made before the migration from that schema.
	OfSchema4 bool
}

const (
	tokenPrefix = "olk_"
	maxName     = 100
)

// IsKey reports whether a token has the form of an API key's.
func IsKey(token string) bool { return strings.HasPrefix(token, tokenPrefix) }

// A token is 128 random bits, so a fast hash is as safe as a slow one.
func hash(token string) [sha256.Size]byte { return sha256.Sum256([]byte(token)) }

// NameFault says why name cannot be an actor's, or returns "".
func NameFault(name string) string {
	switch fault := jsonbody.TextFault(name, maxName); {
	case fault != "":
		return fault
	case name == "" || name != strings.TrimSpace(name):
		return "must not be empty, or begin or end with a space"
	case strings.ContainsFunc(name, unicode.IsControl):
		return "must not contain control characters"
	case strings.HasPrefix(appearance(name), "sql:"):
		return `must not begin with "sql:" in any letter case, which marks changes made in the database`
	}
	return ""
}

// appearance reduces a name to what a reader of the history would take it for.
func appearance(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(name))
}

// Create stores a new key and returns its token, which cannot be had again.
// Keys may share a name, so that one can replace another without a gap.
func Create(ctx context.Context, db *postgres.DB, key Key) (string, error) {
	if fault := NameFault(key.Name); fault != "" {
		return "", fmt.Errorf("the name %s", fault)
	}
	token := tokenPrefix + rand.Text()
	sum := hash(token)
	_, err := db.Lookups.InsertKey(ctx, dbsqlc.InsertKeyParams{
		Name: key.Name, Role: string(key.Role), Delegate: key.Delegate, TokenHash: sum[:],
	})
	return token, err
}

// Revoke ends the key with this id, or else every key with this name, and
// returns how many that was.
func Revoke(ctx context.Context, db *postgres.DB, nameOrID string) (int, error) {
	if id, err := strconv.ParseInt(nameOrID, 10, 64); err == nil {
		return revoke(ctx, db, id, "")
	}
	return RevokeNamed(ctx, db, nameOrID)
}

// RevokeNamed ends every key with this name, even one that looks like an id.
func RevokeNamed(ctx context.Context, db *postgres.DB, name string) (int, error) {
	return revoke(ctx, db, 0, name)
}

func revoke(ctx context.Context, db *postgres.DB, id int64, name string) (int, error) {
	revoked, err := db.Lookups.RevokeKeys(ctx, id, name)
	if err == nil && len(revoked) == 0 {
		err = fmt.Errorf("there is no active key %q; the command `keys list` shows them", cmp.Or(name, strconv.FormatInt(id, 10)))
	}
	return len(revoked), err
}

package db

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	// sharedParameters are those that both libpq and pgx know.
	sharedParameters = strings.Fields(`
		host port dbname user password passfile service connect_timeout application_name client_encoding
		ssl sslmode sslkey sslcert sslcertmode sslrootcert sslnegotiation sslpassword sslsni krbsrvname
		target_session_attrs min_protocol_version max_protocol_version channel_binding require_auth`)
	// driverParameters are pgx's own, as are all that begin with pool_.
	driverParameters = strings.Fields(`
		default_query_exec_mode statement_cache_capacity description_cache_capacity servicefile krbspn`)

	// A URL's query begins at the first question mark after the user and password.
	urlAndQuery = regexp.MustCompile(`(?s)^(postgres(?:ql)?://(?:[^@/]*@)?[^?]*)\??(.*)$`)
	// The other form of a connection string is a list such as host=db password='a b'.
	keywordAndValue = regexp.MustCompile(`(?s)([^\s=]+)\s*=\s*(?:'((?:\\.|[^\\'])*)'|((?:\\.|[^\\\s])*))`)
	backslashed     = regexp.MustCompile(`(?s)\\(.)`)
)

type parameter struct{ name, value string }

// LibpqURL rewrites a database URL for psql and pg_dump, which refuse any
// parameter that libpq does not know.
func LibpqURL(address string) string {
	var given []parameter
	base := "postgres:///"
	if parts := urlAndQuery.FindStringSubmatch(address); parts != nil {
		base, given = parts[1], queryParameters(parts[2])
	} else {
		given = keywordParameters(address)
	}
	kept := forLibpq(given)
	if slices.Equal(kept, given) {
		return address
	}
	var query []string
	for _, p := range kept {
		// To libpq a plus sign is no space.
		query = append(query, p.name+"="+strings.ReplaceAll(url.QueryEscape(p.value), "+", "%20"))
	}
	return strings.TrimSuffix(base+"?"+strings.Join(query, "&"), "?")
}

// forLibpq drops pgx's own parameters, and moves settings such as search_path into options.
func forLibpq(given []parameter) []parameter {
	var kept []parameter
	var options []string
	for _, p := range given {
		switch {
		case slices.Contains(sharedParameters, p.name), slices.Contains(clientParameters, p.name):
			kept = append(kept, p)
		case slices.Contains(driverParameters, p.name), strings.HasPrefix(p.name, "pool_"):
		case p.name == "database":
			kept = append(kept, parameter{"dbname", p.value})
		case p.name == "options":
			options = slices.Insert(options, 0, p.value) // A setting that stands by itself wins.
		default:
			options = append(options, "-c "+strings.NewReplacer(`\`, `\\`, " ", `\ `).Replace(p.name+"="+p.value))
		}
	}
	if len(options) > 0 {
		kept = append(kept, parameter{"options", strings.Join(options, " ")})
	}
	return kept
}

func queryParameters(query string) []parameter {
	var found []parameter
	for _, pair := range strings.FieldsFunc(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		// The server refuses a URL with a bad escape, so none is in use.
		name, _ = url.PathUnescape(name)
		value, _ = url.PathUnescape(value)
		found = append(found, parameter{name, value})
	}
	return found
}

func keywordParameters(list string) []parameter {
	var found []parameter
	for _, match := range keywordAndValue.FindAllStringSubmatch(list, -1) {
		found = append(found, parameter{match[1], backslashed.ReplaceAllString(match[2]+match[3], "$1")})
	}
	return found
}

package apitest

import "strings"

// OddDefaults are settings that an owner may give a database or a role, and
// under which everything must work as usual.
var OddDefaults = []string{
	"DateStyle = 'SQL, DMY'", "standard_conforming_strings = off", "backslash_quote = off", "client_encoding = 'LATIN1'",
	"TimeZone = 'UTC+30:45'", "IntervalStyle = 'sql_standard'", "bytea_output = 'escape'", "extra_float_digits = -15",
	"default_transaction_isolation = 'serializable'", "default_transaction_deferrable = on", "lock_timeout = '1ms'",
	"idle_in_transaction_session_timeout = '1s'", "row_security = off", "array_nulls = off", "transform_null_equals = on",
	"quote_all_identifiers = on", "check_function_bodies = off", "synchronous_commit = off",
}

// SetDefaults gives the database settings such as "DateStyle = 'German'". They
// apply to the connections that are made from now on.
func (e *Env) SetDefaults(settings ...string) {
	e.t.Helper()
	alter := "ALTER DATABASE " + Scalar[string](e, "SELECT quote_ident(current_database())") + " SET "
	e.Exec(alter + strings.Join(settings, "; "+alter))
}

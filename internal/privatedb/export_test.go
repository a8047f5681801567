package privatedb

// These are for the tests in package privatedb_test.
var (
	OpenWithTicks = open
	Parameters    = parameters
)

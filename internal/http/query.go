package http

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/problem"
)

const (
	defaultLimit = 100
	maxLimit     = 500
)

func badParameter(name, fault string) error {
	return problem.New(problem.Malformed, "The query parameter %.100q %s.", name, fault)
}

// parseQuery refuses what it would otherwise have to ignore: a misspelt filter
// would list everything, and a misplaced dry_run would write.
func (x *request) parseQuery(allowed []string) (err error) {
	if x.Request.URL.RawQuery == "" {
		return nil
	}
	if x.query, err = url.ParseQuery(x.Request.URL.RawQuery); err != nil {
		return problem.New(problem.Malformed, "The query string is malformed: %v.", err)
	}
	for name, values := range x.query {
		switch fault := jsonbody.TextFault(values[0], aggregate.MaxText); {
		case len(allowed) == 0:
			return badParameter(name, "is not known; this route takes none")
		case !slices.Contains(allowed, name):
			return badParameter(name, "is not known; this route takes "+strings.Join(allowed, ", "))
		case len(values) > 1:
			return badParameter(name, "must be given once")
		case values[0] == "" && name != "cursor":
			return badParameter(name, "must not be empty")
		case fault != "":
			return badParameter(name, fault)
		}
	}
	return nil
}

// number reads a parameter into dst, if it is there.
func (x *request) number(name string, dst *int64, low, high int64) error {
	if !x.query.Has(name) {
		return nil
	}
	n, err := strconv.ParseInt(x.query.Get(name), 10, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return badParameter(name, "must be a whole number")
	}
	if err != nil || n < low || n > high {
		return problem.At(name, "must be from %d to %d", low, high)
	}
	*dst = n
	return nil
}

// waived returns the parameters of a write that are true. Its route takes only waivers.
func (x *request) waived() (names []string, err error) {
	for name, values := range x.query {
		// Generated clients spell a boolean as their language does.
		on, err := strconv.ParseBool(values[0])
		if err != nil {
			return nil, badParameter(name, "must be true or false")
		}
		if on {
			names = append(names, name)
		}
	}
	return names, nil
}

// pageParameters returns the parameters of a list.
func pageParameters(filters ...string) []string { return append(filters, "limit", "cursor", "sort") }

func (x *request) limit() (int, error) {
	limit := int64(defaultLimit)
	err := x.number("limit", &limit, 1, maxLimit)
	return int(limit), err
}

func (x *request) page() (page paging.Page, err error) {
	if page.Limit, err = x.limit(); err != nil {
		return page, err
	}
	sort := cmp.Or(x.query.Get("sort"), "asc")
	if sort != "asc" && sort != "desc" {
		return page, badParameter("sort", "must be asc or desc")
	}
	page.Descending = sort == "desc"
	if cursor := x.query.Get("cursor"); cursor != "" {
		page.After, _ = strconv.ParseInt(cursor[1:], 36, 64)
		if page.After <= 0 || cursor != encodeCursor(page, page.After) {
			return page, badParameter("cursor", "must be the next_cursor of an earlier page, with the same sort")
		}
	}
	return page, nil
}

// A cursor is the direction and the last key.
func encodeCursor(page paging.Page, last int64) string {
	if page.Descending {
		return "d" + strconv.FormatInt(last, 36)
	}
	return "a" + strconv.FormatInt(last, 36)
}

// parseID reads an id from a path. What is no id names nothing.
func parseID(of, text string) (int64, error) {
	id, err := strconv.ParseUint(text, 10, 63)
	if err != nil || id == 0 {
		return 0, problem.New(problem.NotFound, "There is no %s %.100q; the path needs a whole number there.", of, text)
	}
	return int64(id), nil
}

package http

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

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

// longParameters may hold more characters than other text.
var longParameters = map[string]int{"metadata_value": 1000, "path": 1000}

// parseQuery refuses what it would otherwise have to ignore: a misspelt filter
// would list everything, and a misplaced dry_run would write.
func parseQuery(raw string, allowed []string) (query url.Values, err error) {
	if raw == "" {
		return query, nil
	}
	if query, err = url.ParseQuery(raw); err != nil {
		return nil, problem.New(problem.Malformed, "The query string is malformed: %v.", err)
	}
	for name, values := range query {
		switch fault := jsonbody.TextFault(values[0], cmp.Or(longParameters[name], aggregate.MaxText)); {
		case len(allowed) == 0:
			return nil, badParameter(name, "is not known; this route takes none")
		case !slices.Contains(allowed, name):
			return nil, badParameter(name, "is not known; this route takes "+strings.Join(allowed, ", "))
		case len(values) > 1:
			return nil, badParameter(name, "must be given once")
		case values[0] == "" && name != "cursor" && name != "metadata_value":
			return nil, badParameter(name, "must not be empty")
		case fault != "":
			return nil, badParameter(name, fault)
		}
	}
	return query, nil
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

// time reads a parameter into dst, if it is there. A date alone is its midnight in UTC.
func (x *request) time(name string, dst *time.Time) error {
	if !x.query.Has(name) {
		return nil
	}
	// The + of an offset arrives as a space, unless the caller has escaped it.
	text := strings.ReplaceAll(x.query.Get(name), " ", "+")
	if len(text) == len(time.DateOnly) {
		text += "T00:00:00Z"
	}
	parsed, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	if err != nil {
		return badParameter(name, "must be a date, or a date and time with its offset, such as 2026-03-04 or 2026-03-04T10:00:00+01:00")
	}
	*dst = parsed.UTC().Truncate(time.Microsecond)
	return nil
}

// choices reads a parameter that lists some of the allowed words, with commas.
func choices[S ~string](x *request, name string, dst *[]string, allowed []S) error {
	if !x.query.Has(name) {
		return nil
	}
	for word := range strings.SplitSeq(x.query.Get(name), ",") {
		if word = strings.TrimSpace(word); !slices.Contains(allowed, S(word)) {
			return badParameter(name, "must be "+jsonbody.OneOf(allowed)+", or several of those with commas")
		}
		*dst = append(*dst, word)
	}
	slices.Sort(*dst)
	*dst = slices.Compact(*dst)
	return nil
}

// either reads a parameter that is one of two words, and sets dst if it is the second.
func (x *request) either(name, usual, other string, dst *bool) error {
	word := cmp.Or(x.query.Get(name), usual)
	if *dst = word == other; word != usual && word != other {
		return badParameter(name, "must be "+usual+" or "+other)
	}
	return nil
}

// include reads the parameter of that name, on a route where it can have one value.
func (x *request) include(what string, dst *bool) error {
	if *dst = x.query.Has("include"); *dst && x.query.Get("include") != what {
		return badParameter("include", "must be "+what)
	}
	return nil
}

// waivedIn returns the parameters of a write that are true. Its route takes only waivers.
func waivedIn(query url.Values) (names []string, err error) {
	for name, values := range query {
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
	if err := x.either("sort", "asc", "desc", &page.Descending); err != nil {
		return page, err
	}
	page.Ranked = cmp.Or(x.query.Get("order_by"), "id") != "id"
	if cursor := x.query.Get("cursor"); cursor != "" {
		key, rank, _ := strings.Cut(cursor[1:], "_")
		page.After, _ = strconv.ParseInt(key, 36, 64)
		page.AfterRank, _ = strconv.ParseInt(rank, 36, 59) // which holds the microseconds of any year of four digits
		if page.After <= 0 || cursor != encodeCursor(page, page.After, page.AfterRank) {
			return page, badParameter("cursor", "must be the next_cursor of an earlier page, with the same sort and order_by")
		}
	}
	return page, nil
}

// A cursor is the direction and the last key, and in a ranked list that key's rank.
func encodeCursor(page paging.Page, key, rank int64) string {
	cursor := "a" + strconv.FormatInt(key, 36)
	if page.Descending {
		cursor = "d" + cursor[1:]
	}
	if page.Ranked {
		cursor += "_" + strconv.FormatInt(rank, 36)
	}
	return cursor
}

// parseID reads an id from a path. What is no id names nothing.
func parseID(of, text string) (int64, error) {
	id, err := strconv.ParseUint(text, 10, 63)
	if err != nil || id == 0 {
		return 0, problem.New(problem.NotFound, "There is no %s %.100q; the path needs a whole number there.", of, text)
	}
	return int64(id), nil
}

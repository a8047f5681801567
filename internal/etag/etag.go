// Package etag reads and writes the tags that name versions of an aggregate.
package etag

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// Tag names one version of one aggregate: "7.k3x9q2ab". The nonce keeps it from
// matching another aggregate, or another version 7 made after a restore.
//
// A caller's tag may be a bare version, with no nonce. One that this service
// never issued has version 0, and so matches nothing.
type Tag struct {
	Version int64
	Nonce   string
}

// Next returns a new tag for the version after t.
func (t Tag) Next() Tag {
	const least, most = 1 << 32, 1 << 36 // nine hexadecimal digits, as new_tag() makes them in SQL
	return Tag{Version: t.Version + 1, Nonce: strconv.FormatUint(least+rand.Uint64N(most-least), 16)}
}

// Unrecorded reports whether the version was inserted with the triggers disabled, and so
// has no revision. The default of the column tag marks it.
func (t Tag) Unrecorded() bool { return strings.HasPrefix(t.Nonce, "u") }

// String returns the tag as it stands in a header, quotes included.
func (t Tag) String() string {
	return `"` + strconv.FormatInt(t.Version, 10) + "." + t.Nonce + `"`
}

// Matches reports whether a caller who sent t meant the version called current.
func (t Tag) Matches(current Tag) bool {
	return t.Version == current.Version && (t.Nonce == "" || t.Nonce == current.Nonce)
}

// List is the value of If-Match or If-None-Match.
type List struct {
	Tags []Tag
	// Any is set by "*", which names no version.
	Any bool
}

// Given reports whether the header was sent.
func (l List) Given() bool { return l.Any || len(l.Tags) > 0 }

// Conditions are a request's If-Match and If-None-Match. Either may be empty.
type Conditions struct {
	IfMatch, IfNoneMatch List
}

// Matches reports whether any member names current.
func (l List) Matches(current Tag) bool {
	return slices.ContainsFunc(l.Tags, func(t Tag) bool { return t.Matches(current) })
}

const maxMembers = 100

var (
	errSyntax  = errors.New(`must be an ETag such as "7.k3x9q2ab", quotes included`)
	errTooMany = errors.New("must have at most 100 tags")
)

// ParseList reads the lines of one header. No lines give an empty list, but an
// empty line is an error: it is most often a variable that was never set.
func ParseList(lines ...string) (List, error) {
	var list List
	for _, line := range lines {
		if strings.Trim(line, " \t") == "*" {
			list.Any = true
			continue
		}
		before := len(list.Tags)
		for rest := strings.Trim(line, ", \t"); rest != ""; rest = strings.TrimLeft(rest, ", \t") {
			var member string
			member, rest = cutMember(rest)
			tag, err := Parse(member)
			if err != nil {
				return List{}, err
			}
			if list.Tags = append(list.Tags, tag); len(list.Tags) > maxMembers {
				return List{}, errTooMany
			}
		}
		if len(list.Tags) == before {
			return List{}, errSyntax
		}
	}
	if list.Any && len(list.Tags) > 0 {
		return List{}, errSyntax
	}
	return list, nil
}

// cutMember splits at the first comma outside quotes.
func cutMember(s string) (member, rest string) {
	quoted := false
	for i := range len(s) {
		switch {
		case s[i] == '"':
			quoted = !quoted
		case s[i] == ',' && !quoted:
			return s[:i], s[i+1:]
		}
	}
	return s, ""
}

// Parse reads one tag, undoing what proxies and SDKs do to it: a weak prefix, an
// encoding suffix, lost or extra quotes. None of these changes which version is meant.
func Parse(s string) (Tag, error) {
	s, quoted := undecorated(strings.Trim(s, " \t")), false
	for inner, ok := unquote(s); ok; inner, ok = unquote(s) {
		s, quoted = undecorated(inner), true
	}
	if strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r == '"' || r > '~' }) {
		return Tag{}, errSyntax
	}
	number, nonce, dotted := strings.Cut(s, ".")
	version, err := strconv.ParseUint(number, 10, 63)
	if err == nil && (!dotted || isNonce(nonce)) {
		return Tag{Version: int64(version), Nonce: nonce}, nil
	}
	if quoted {
		return Tag{}, nil // a well-formed tag, but not one of ours
	}
	return Tag{}, errSyntax
}

// unquote takes off one pair of quotes, which quoting the tag again may have escaped.
func unquote(s string) (string, bool) {
	for _, quote := range [...]string{`"`, `\"`} {
		if len(s) > 2*len(quote) && strings.HasPrefix(s, quote) && strings.HasSuffix(s, quote) {
			return s[len(quote) : len(s)-len(quote)], true
		}
	}
	return s, false
}

// undecorated takes off the weak prefix, and the name of a content coding. Servers
// append that inside or outside the quotes, after one or two hyphens or a semicolon.
func undecorated(s string) string {
	s = strings.TrimPrefix(s, "W/")
	if i := strings.LastIndexAny(s, "-;"); i > 0 && slices.Contains(codings, s[i+1:]) {
		return strings.TrimSuffix(s[:i], "-")
	}
	return s
}

var codings = []string{"gzip", "deflate", "br", "zstd", "compress"}

func isNonce(s string) bool {
	return s != "" && strings.Trim(s, "0123456789abcdefghijklmnopqrstuvwxyz") == ""
}

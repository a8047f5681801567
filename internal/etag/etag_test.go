package etag_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/etag"
)

func TestParseList(t *testing.T) {
	seven := etag.Tag{Version: 7, Nonce: "ab"}
	for header, want := range map[string][]etag.Tag{
		seven.String(): {seven}, `W/"7.ab-gzip"`: {seven}, `"7.ab"-br`: {seven}, ` 7.ab `: {seven},
		`""7.ab""`: {seven}, `"\"7.ab\""`: {seven}, `"W/"7.ab""`: {seven}, `"7.ab-deflate"`: {seven}, `"7.ab--gzip"`: {seven},
		`"7"`: {{Version: 7}}, `"a,b", , "7.ab"`: {{}, seven}, `"7."`: {{}},
		// These are malformed.
		``: nil, `,`: nil, `""`: nil, `"7.ab`: nil, `7.`: nil, `null`: nil, `"7" "8"`: nil, `*, "7"`: nil,
		strings.Repeat(`"7",`, 101): nil,
	} {
		list, err := etag.ParseList(header)
		if !slices.Equal(list.Tags, want) || (err != nil) != (want == nil) {
			t.Errorf("%s gave %v, %v; want %v", header, list.Tags, err, want)
		}
	}
}

func TestMatches(t *testing.T) {
	for header, want := range map[string]bool{
		`"7.ab"`: true, `"7"`: true, `"6.ab", "7.ab"`: true, `"7.cd"`: false, `"6.ab"`: false, `"7."`: false, `*`: false,
	} {
		list, err := etag.ParseList(header)
		if got := list.Matches(etag.Tag{Version: 7, Nonce: "ab"}); err != nil || got != want {
			t.Errorf("%s gave %t, %v", header, got, err)
		}
	}
}

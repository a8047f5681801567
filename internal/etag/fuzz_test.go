package etag_test

import (
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/etag"
)

func FuzzParseList(f *testing.F) {
	for _, seed := range []string{`"7.k3x9q2ab"`, `W/"7.a-gzip", "8"`, `7.a`, `*`, ``, `"a,b"`, `"7.a"-br`, `"`, `,,`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		list, err := etag.ParseList(line)
		if err != nil {
			return
		}
		if list.Any == (len(list.Tags) > 0) {
			t.Fatalf("%q gives %+v: a header that is there must be * or name a version", line, list)
		}
		for _, tag := range list.Tags {
			if !strings.Contains(line, tag.Nonce) || tag.Version < 0 {
				t.Fatalf("%q gives the tag %+v", line, tag)
			}
			if again, err := etag.Parse(tag.String()); tag.Nonce != "" && (err != nil || again != tag) {
				t.Fatalf("%+v reads back as %+v, %v", tag, again, err)
			}
		}
	})
}

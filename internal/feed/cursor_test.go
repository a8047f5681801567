package feed

import "testing"

func FuzzParseCursor(f *testing.F) {
	for _, seed := range []string{"start", "12-3-1a2b3c4d5", "0-0-", "-1-1-a", "1-+1-a", "99999999999999999999-1-a", "1--1-a", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, ok := ParseCursor(text)
		if ok && (c.position < 0 || c.slot < 0 || (c.position == 0) != (text == "start")) {
			t.Fatalf("%q is accepted as %+v", text, c)
		}
		if again, valid := ParseCursor(c.String()); ok && (!valid || again != c) {
			t.Fatalf("%+v reads back as %+v", c, again)
		}
	})
}

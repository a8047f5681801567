package http

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestOriginsAreRewrittenAsBrowsersSendThem(t *testing.T) {
	for typed, want := range map[string]string{
		"https://shop.example/":       "https://shop.example",
		" HTTPS://Shop.Example" + " ": "https://shop.example",
		"https://shop.example:443/":   "https://shop.example",
		"http://shop.example:80":      "http://shop.example",
		"http://shop.example:443":     "http://shop.example:443",
		"http://127.0.0.1:03000":      "http://127.0.0.1:3000",
		"http://[0:0:0:0:0:0:0:1]:1":  "http://[::1]:1",
		"https://BÜCHER.example":      "https://xn--bcher-kva.example",
		"https://straße.example":      "https://xn--strae-oqa.example",
		"http://my_app.example":       "http://my_app.example",
		"capacitor://localhost":       "capacitor://localhost",
		"https://*.shop.example/":     "https://*.shop.example",
		"http://localhost:*":          "http://localhost:*",
		"*.shop.example":              "*.shop.example",
		"*":                           "*",
		"null":                        "null",
	} {
		if got, err := ParseOrigins([]string{typed, " "}); err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("%q gave %q, %v; want %q", typed, got, err, want)
		}
	}
}

func TestOriginsThatCannotMatchAreRefused(t *testing.T) {
	for typed, cause := range map[string]string{
		"shop.example":                        "no scheme",
		"localhost:3000":                      "no scheme",
		"//shop.example":                      "no scheme",
		"https:/shop.example":                 "no scheme",
		"https://shop.example/app":            `"/app" follows`,
		"https://shop.example/*":              `"/*" follows`,
		"https://shop.example?a=1":            `"?a=1" follows`,
		"https://shop.example/#top":           `"/#top" follows`,
		"https://clerk-a@shop.example":        "not a host name",
		"https://":                            "not a host name",
		"https://shop.example:65536":          "not a port",
		"https://*.*.example":                 "more than one *",
		"https://a.example https://b.example": "commas",
		"https://a.example\nhttps://b":        "commas",
	} {
		_, err := ParseOrigins([]string{"https://fine.example", typed})
		if err == nil || !strings.Contains(err.Error(), strconv.Quote(typed)) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v, want an error that names it and says %q", typed, err, cause)
		}
	}
}

package http

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/orderlock/orderlock/web"
)

// consolePolicy lets the page load its own files and call its own server. With
// no Trusted Types policy allowed, no string can become markup or script.
const consolePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// routeConsole serves the console. It holds no data, so it needs no key.
func (a *API) routeConsole() {
	a.router.Get("/", a.handle(func(x *request) error { return consoleFile(x, "index.html") }))
	a.router.Get("/assets/*", a.handle(func(x *request) error { return consoleFile(x, "assets/"+x.param("*")) }))
}

func consoleFile(x *request, name string) error {
	content, err := web.Files.ReadFile("static/" + name)
	if err != nil {
		return errNoRoute(x.Request.URL.Path, nil)
	}
	x.Header().Set("Content-Security-Policy", consolePolicy)
	// Embedded files have no dates, so a browser revalidates by their hash.
	x.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	x.Header()["Cache-Control"] = revalidate
	http.ServeContent(x, x.Request, name, time.Time{}, bytes.NewReader(content))
	return nil
}

package http

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/orderlock/orderlock/web"
)

// consolePolicy lets the page load its own files, and call its own server and any origin that is
// added at the end. With no Trusted Types policy allowed, no string can become markup or script.
const consolePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; " +
	"frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'; connect-src 'self' "

// routeConsole serves the console. It holds no data, so it needs no key.
func (a *API) routeConsole() {
	a.router.Get("/", a.handle(func(x *request) error { return consoleFile(x, "index.html") }))
	a.router.Get("/sign-in", a.handle(a.describeSignIn))
	a.router.Get("/assets/*", a.handle(func(x *request) error { return consoleFile(x, "assets/"+x.param("*")) }))
}

func consoleFile(x *request, name string) error {
	content, err := web.Files.ReadFile("static/" + name)
	if err != nil {
		return errNoRoute(x.Request.URL.Path, nil)
	}
	policy := consolePolicy + x.api.signInOrigin()
	x.Header().Set("Content-Security-Policy", policy)
	x.Header().Set("Referrer-Policy", "no-referrer") // after a sign-in, the address holds its code
	// Embedded files have no dates, so a browser revalidates by their hash.
	x.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(append([]byte(policy), content...))))
	x.Header()["Cache-Control"] = revalidate
	http.ServeContent(x, x.Request, name, time.Time{}, bytes.NewReader(content))
	return nil
}

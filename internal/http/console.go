package http

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"sync"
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

// staticFile is one of the console's files, and its hash.
type staticFile struct {
	content []byte
	hash    [sha256.Size]byte
}

// consoleFiles reads and hashes them once, when the first is asked for.
var consoleFiles = sync.OnceValue(func() map[string]staticFile {
	files := map[string]staticFile{}
	names, _ := fs.Glob(web.Files, "static/assets/*") // fails only on a malformed pattern
	for _, name := range append(names, "static/index.html") {
		if content, err := web.Files.ReadFile(name); err == nil {
			files[name] = staticFile{content, sha256.Sum256(content)}
		}
	}
	return files
})

func consoleFile(x *request, name string) error {
	file, found := consoleFiles()["static/"+name]
	if !found {
		return errNoRoute(x.Request.URL.Path, nil)
	}
	policy := consolePolicy + x.api.signInOrigin()
	x.Header().Set("Content-Security-Policy", policy)
	x.Header().Set("Referrer-Policy", "no-referrer") // after a sign-in, the address holds its code
	// Embedded files have no dates, so a browser revalidates by their hash.
	x.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(append([]byte(policy), file.hash[:]...))))
	x.Header()["Cache-Control"] = revalidate
	http.ServeContent(x, x.Request, name, time.Time{}, bytes.NewReader(file.content))
	return nil
}

package http

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-chi/cors"
	"golang.org/x/net/idna"
)

// allowOrigins lets scripts from these origins call the API. They can read the
// headers that conflicts turn on, in errors as well.
func allowOrigins(origins []string) func(http.Handler) http.Handler {
	return cors.Handler(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: methods,
		AllowedHeaders: []string{
			"Authorization", "Content-Type", "If-Match", "If-None-Match", "Idempotency-Key", "Lease-Token", "On-Behalf-Of", "Prefer", "X-Request-Id",
			"Traceparent", "Tracestate",
		},
		ExposedHeaders: []string{"ETag", "Location", "Retry-After", "Accept-Patch", "Idempotent-Replayed", "Preference-Applied", "X-Request-Id"},
		MaxAge:         7200,
	})
}

var (
	// originSyntax captures the scheme, the host, the port and whatever follows.
	originSyntax = regexp.MustCompile(`^(?:([a-z*][a-z0-9+.*-]*)://)?(\[.*\]|[^/?#:]*)(?::([0-9*]*))?(.*)$`)
	hostSyntax   = regexp.MustCompile(`^[a-z0-9._*-]+$`)
	hostToASCII  = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII
	defaultPorts = map[string]string{"http": "80", "https": "443"}
)

// ParseOrigins rewrites origins as browsers send them in the Origin header, and
// refuses any that no browser could send. One * in an origin stands for any text.
func ParseOrigins(typed []string) ([]string, error) {
	var origins []string
	for _, text := range typed {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		origin, err := parseOrigin(strings.ToLower(text))
		if err != nil {
			return nil, fmt.Errorf("%q can never match: %w; write an origin such as https://shop.example or http://localhost:3000", text, err)
		}
		origins = append(origins, origin)
	}
	return origins, nil
}

func parseOrigin(text string) (string, error) {
	if text == "null" { // The origin of a local file or a sandboxed frame.
		return text, nil
	}
	parts := originSyntax.FindStringSubmatch(text)
	switch {
	case parts == nil || strings.ContainsAny(text, " \t\r\n"):
		return "", errors.New("it holds white space, and origins are separated by commas")
	case parts[1] == "" && !strings.HasPrefix(text, "*"):
		return "", errors.New("it has no scheme")
	case parts[4] != "" && parts[4] != "/":
		return "", fmt.Errorf("%q follows the host and port", parts[4])
	case strings.Count(text, "*") > 1:
		return "", errors.New("it has more than one *")
	}
	scheme := parts[1]
	origin, err := originHost(parts[2])
	if err != nil {
		return "", err
	}
	port, err := originPort(parts[3])
	if err != nil {
		return "", err
	}
	if scheme != "" {
		origin = scheme + "://" + origin
	}
	if port != "" && port != defaultPorts[scheme] {
		origin += ":" + port
	}
	return origin, nil
}

// originHost returns a name in Punycode, or an IPv6 address in its shortest form.
func originHost(text string) (string, error) {
	if address, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil && address.Is6() {
		return "[" + address.String() + "]", nil
	}
	host, err := hostToASCII(text)
	if err != nil || !hostSyntax.MatchString(host) {
		return "", fmt.Errorf("%q is not a host name", text)
	}
	return host, nil
}

func originPort(text string) (string, error) {
	if text == "" || strings.Contains(text, "*") {
		return text, nil
	}
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return "", fmt.Errorf("%s is not a port", text)
	}
	return strconv.FormatUint(port, 10), nil
}

package http

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"

	"github.com/orderlock/orderlock/internal/signin"
)

// signInView is what a browser needs to sign in by authorization code. None of it is secret.
type signInView struct {
	Issuer   string `json:"issuer"`
	ClientID string `json:"client_id"`
	Audience string `json:"audience"`
	Scope    string `json:"scope"`
	signin.Endpoints
}

func (a *API) consoleSignsIn() bool { return a.Issuer != nil && a.Issuer.Config().ClientID != "" }

func (a *API) describeSignIn(x *request) error {
	var answer struct {
		OIDC *signInView `json:"oidc,omitzero"`
	}
	if a.consoleSignsIn() {
		endpoints, err := a.Issuer.Endpoints(true)
		if err != nil {
			return err
		}
		c := a.Issuer.Config()
		answer.OIDC = &signInView{c.Issuer, c.ClientID, c.Audience, c.Scope, endpoints}
	}
	return x.sendJSON(http.StatusOK, answer)
}

var plainHost = regexp.MustCompile(`^[\w.:\[\]-]+$`)

// signInOrigin returns the one other origin that the console may call, to exchange a code for a token, or "".
func (a *API) signInOrigin() string {
	if !a.consoleSignsIn() {
		return ""
	}
	endpoints, _ := a.Issuer.Endpoints(false) // until the issuer has answered, its own origin is the best guess
	u, err := url.Parse(cmp.Or(endpoints.Token, a.Issuer.Config().Issuer))
	if err != nil || !plainHost.MatchString(u.Host) {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

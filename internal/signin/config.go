// Package signin accepts the tokens of one OpenID Connect issuer, so that a change names the person who made it.
package signin

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
)

// Config names the issuer, and says how to read its tokens. Its tags make it flags of the serve command.
type Config struct {
	Issuer     string `env:"ORDERLOCK_OIDC_ISSUER" placeholder:"URL" help:"An OpenID Connect issuer whose JWTs are accepted beside API keys."`
	Audience   string `env:"ORDERLOCK_OIDC_AUDIENCE" placeholder:"AUD" help:"The audience that those tokens must have."`
	ActorClaim string `env:"ORDERLOCK_OIDC_ACTOR_CLAIM" default:"sub" help:"The claim that names the actor. Of several, with commas between, the first that a token has."`
	ClientID   string `env:"ORDERLOCK_OIDC_CLIENT_ID" placeholder:"ID" help:"The issuer's public client through which people sign in to the console."`
	Scope      string `env:"ORDERLOCK_OIDC_SCOPE" default:"openid profile email" help:"The scope that the console asks for."`
}

// Check refuses settings that could never work, or that would accept tokens meant for others.
func (c Config) Check() error {
	switch {
	case c.Issuer == "" && c.Audience == "" && c.ClientID == "":
		return nil
	case c.Issuer == "" || c.Audience == "":
		return errors.New("sign-in needs both ORDERLOCK_OIDC_ISSUER and ORDERLOCK_OIDC_AUDIENCE")
	}
	return checkSecure("ORDERLOCK_OIDC_ISSUER", c.Issuer)
}

// checkSecure refuses an address from which anyone on the network could supply keys of their own.
func checkSecure(what, address string) error {
	u, err := url.Parse(address)
	if err == nil {
		addr, _ := netip.ParseAddr(u.Hostname())
		if u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && (addr.IsLoopback() || u.Hostname() == "localhost") {
			return nil
		}
	}
	return fmt.Errorf("%s must be an https:// URL, or an http:// one on loopback, and %q is neither", what, address)
}

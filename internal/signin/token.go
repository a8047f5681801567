package signin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/problem"
)

// Checking a signature costs as much as a write, so this many tokens are remembered until the next refresh.
const maxVerified = 50_000

// algorithms has neither "none" nor any with a shared secret.
var algorithms = []jose.SignatureAlgorithm{jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA}

type identity struct {
	key     auth.Key
	expires time.Time
}

func refuse(format string, args ...any) error {
	return problem.New(problem.Unauthenticated, format, args...)
}

// Authenticate returns whom a JWT stands for, as a key that has no id.
func (i *Issuer) Authenticate(ctx context.Context, token string) (*auth.Key, error) {
	sum := sha256.Sum256([]byte(token))
	if known := i.known.Load(); known != nil {
		if entry, ok := known.verified.Load(sum); ok && time.Now().Before(entry.(*identity).expires) {
			return &entry.(*identity).key, nil
		}
	}
	signed, err := jose.ParseSignedCompact(token, algorithms)
	if err != nil {
		return nil, refuse("The token is neither an API key nor a JWT that is signed with a public-key algorithm.")
	}
	known, payload, err := i.checkSignature(signed)
	if err != nil {
		return nil, err
	}
	who, err := i.checkClaims(ctx, token, payload)
	if err != nil {
		return nil, err
	}
	if known.count.Add(1) <= maxVerified {
		known.verified.Store(sum, who)
	}
	return &who.key, nil
}

// checkSignature returns the payload, and the keys among which one has signed it. A key that is not known may be a new one.
func (i *Issuer) checkSignature(signed *jose.JSONWebSignature) (*published, []byte, error) {
	known := i.known.Load()
	if payload := known.verify(signed); payload != nil {
		return known, payload, nil
	}
	up, fresh := i.ask(), i.known.Load()
	if fresh != known {
		if payload := fresh.verify(signed); payload != nil {
			return fresh, payload, nil
		}
	}
	if !up && len(fresh.candidates(signed)) == 0 {
		return nil, nil, errUnreachable()
	}
	return nil, nil, refuse("The token is not signed by a key of the issuer %s.", i.config.Issuer)
}

func (p *published) candidates(signed *jose.JSONWebSignature) []jose.JSONWebKey {
	if p == nil {
		return nil
	}
	id := signed.Signatures[0].Header.KeyID
	return slices.DeleteFunc(slices.Clone(p.keys), func(key jose.JSONWebKey) bool { return id != "" && key.KeyID != id })
}

func (p *published) verify(signed *jose.JSONWebSignature) []byte {
	for _, key := range p.candidates(signed) {
		if payload, err := signed.Verify(key); err == nil {
			return payload
		}
	}
	return nil
}

// checkedPayload is the oidc.KeySet for one token whose signature has been checked.
type checkedPayload []byte

func (p checkedPayload) VerifySignature(context.Context, string) ([]byte, error) { return p, nil }

func (i *Issuer) checkClaims(ctx context.Context, token string, payload []byte) (*identity, error) {
	config := &oidc.Config{ClientID: i.config.Audience, Now: func() time.Time { return time.Now().UTC().Round(time.Millisecond) },
		SupportedSigningAlgs: lists.Map(algorithms, func(a jose.SignatureAlgorithm) string { return string(a) })}
	checked, err := oidc.NewVerifier(i.config.Issuer, checkedPayload(payload), config).Verify(ctx, token)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return nil, refuse("The token has expired, or has no exp claim.")
	}
	var claims map[string]any
	if err != nil || checked.Claims(&claims) != nil {
		return nil, refuse("The token is not acceptable: %.300s.", strings.TrimPrefix(fmt.Sprint(err), "oidc: "))
	}

	actor, err := actorOf(claims, i.config.ActorClaim)
	if err != nil {
		return nil, err
	}
	granted := slices.Concat(wordsOf(claims["scope"]), wordsOf(claims["roles"]))
	for _, role := range []auth.Role{auth.Admin, auth.Writer, auth.Reader} {
		if slices.Contains(granted, "orderlock:"+string(role)) {
			return &identity{auth.Key{Name: actor, Role: role}, checked.Expiry}, nil
		}
	}
	return nil, problem.New(problem.Forbidden, "%s has none of orderlock:reader, orderlock:writer and orderlock:admin in the token's scope or roles.", actor)
}

// actorOf returns the first of the claims, named with commas between, that the token has.
func actorOf(claims map[string]any, names string) (string, error) {
	for name := range strings.SplitSeq(names, ",") {
		name = strings.TrimSpace(name)
		actor, _ := claims[name].(string)
		if actor == "" {
			continue
		}
		if fault := auth.NameFault(actor); fault != "" {
			return "", refuse("The token's claim %s names the actor, so it %s.", name, fault)
		}
		// Where people can give any address as theirs, they could write under a colleague's name.
		if verified := claims["email_verified"]; name == "email" && (verified == false || verified == "false") {
			return "", refuse("The token's email names the actor, and the issuer has not verified it.")
		}
		return actor, nil
	}
	return "", refuse("The token lacks the claim that names the actor: %s.", names)
}

// wordsOf reads a claim that is a list, or text with spaces between.
func wordsOf(claim any) []string {
	if items, ok := claim.([]any); ok {
		return lists.Map(items, func(item any) string {
			word, _ := item.(string)
			return word
		})
	}
	text, _ := claim.(string)
	return strings.Fields(text)
}

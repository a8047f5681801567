package signin

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/orderlock/orderlock/internal/background"
	"github.com/orderlock/orderlock/internal/problem"
)

const (
	// A key that the issuer has withdrawn is trusted until the next refresh.
	refreshEvery = time.Minute
	// Tokens with unknown keys cause a few refreshes at once, and then one in this time.
	askEvery = 5 * time.Second
	askBurst = 3
	// A refresh may take long. A request waits only briefly for it, and it goes on without them.
	fetchTimeout = 10 * time.Second
	requestWait  = 3 * time.Second
	// Further requests do not wait for a refresh, so that a silent issuer cannot take up the server's room for requests.
	maxWaiting   = 256
	maxKeyBytes  = 1 << 20
	maxRedirects = 10
)

// Issuer keeps the issuer's keys. go-oidc's own key set is not used, because it asks the
// issuer again for every token that it cannot verify, and keeps a withdrawn key until then.
type Issuer struct {
	config Config
	log    *slog.Logger
	client *http.Client

	// known is nil until the issuer has answered.
	known atomic.Pointer[published]
	// down says that the last refresh failed.
	down     atomic.Bool
	asks     *rate.Limiter
	inFlight singleflight.Group
	waiting  atomic.Int64
}

// Endpoints is where a browser signs in.
type Endpoints struct {
	Authorization string `json:"authorization_endpoint"`
	Token         string `json:"token_endpoint"`
}

// published is what the issuer has published, and the tokens that have been verified with those keys.
type published struct {
	Endpoints
	KeysURL string `json:"jwks_uri"`

	keys     []jose.JSONWebKey
	verified sync.Map // the token's hash to its *identity
	count    atomic.Int64
}

// New returns nil unless sign-in is configured. It makes no request, so a server starts while its issuer is down.
func New(config Config, log *slog.Logger) *Issuer {
	if config.Issuer == "" {
		return nil
	}
	client := &http.Client{CheckRedirect: checkRedirect}
	return &Issuer{config: config, log: log, client: client, asks: rate.NewLimiter(rate.Every(askEvery), askBurst)}
}

// checkRedirect replaces net/http's own check, and so must end a loop too.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	return checkSecure("a redirect", next.URL.String())
}

// Run keeps the keys current until ctx ends.
func (i *Issuer) Run(ctx context.Context) {
	background.Job{Name: "sign-in", Every: refreshEvery, Do: func(context.Context) (bool, error) {
		select {
		case <-i.refresh(func() bool { return true }):
		case <-ctx.Done():
		}
		return false, nil
	}}.Run(ctx, i.log)
}

// Config returns the settings.
func (i *Issuer) Config() Config { return i.config }

// Endpoints returns those that are known. With ask, it first asks the issuer if that has never answered.
func (i *Issuer) Endpoints(ask bool) (Endpoints, error) {
	if ask && i.known.Load() == nil {
		i.ask()
	}
	if known := i.known.Load(); known != nil {
		return known.Endpoints, nil
	}
	return Endpoints{}, errUnreachable()
}

func errUnreachable() error {
	return problem.New(problem.Unavailable, "The server cannot get the sign-in provider's keys, because that is away or ORDERLOCK_OIDC_ISSUER is wrong. "+
		"The server's log has the cause. API keys still work. Nothing was written.")
}

// ask refreshes the keys on behalf of a request, unless that has been done too often. It reports whether the issuer is known to be up.
func (i *Issuer) ask() bool {
	defer i.waiting.Add(-1)
	if i.waiting.Add(1) > maxWaiting {
		return false
	}
	select {
	case <-i.refresh(i.asks.Allow):
		return !i.down.Load()
	case <-time.After(requestWait):
		return false
	}
}

// refresh joins the refresh that is under way, or else begins one if it may.
func (i *Issuer) refresh(may func() bool) <-chan singleflight.Result {
	return i.inFlight.DoChan("", func() (any, error) {
		if !may() {
			return nil, nil
		}
		ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
		defer cancel()
		fresh, err := i.fetch(ctx)
		if i.down.Store(err != nil); err != nil {
			i.log.Warn("the sign-in provider's keys could not be fetched", "error", fmt.Sprintf("%.300s", err))
		} else {
			i.known.Store(fresh)
		}
		return nil, nil
	})
}

func (i *Issuer) fetch(ctx context.Context) (*published, error) {
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, i.client), i.config.Issuer)
	if err != nil {
		return nil, err
	}
	p := &published{}
	if err := provider.Claims(p); err != nil {
		return nil, err
	}
	if err := checkSecure("jwks_uri", p.KeysURL); err != nil {
		return nil, err
	}
	p.keys, err = i.fetchKeys(ctx, p.KeysURL)
	return p, err
}

// fetchKeys leaves out the keys that are not for signatures, or that are of an unknown type.
func (i *Issuer) fetchKeys(ctx context.Context, address string) (keys []jose.JSONWebKey, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Cache-Control", "no-cache")
	response, err := i.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var set struct {
		Keys []jsontext.Value `json:"keys"`
	}
	if err := json.UnmarshalRead(io.LimitReader(response.Body, maxKeyBytes), &set); err != nil || set.Keys == nil {
		return nil, fmt.Errorf("%s answered %s, without a set of keys", address, response.Status)
	}
	for _, text := range set.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

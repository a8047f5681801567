package webhook

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/feed"
)

const (
	// How long a receiver has to answer.
	answerTimeout = 15 * time.Second
	// An answer's body is never used. It is read within these limits, so that its connection can be.
	drainTimeout   = 100 * time.Millisecond
	maxAnswerBytes = 64 << 10
	maxReason      = 300
)

// newClient uses no proxy, since the guard would then see only the proxy's address.
func newClient(allowed Networks) *http.Client {
	return &http.Client{
		Timeout:       answerTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext: (&net.Dialer{Control: allowed.guard}).DialContext, ForceAttemptHTTP2: true,
			IdleConnTimeout: 4 * time.Second, MaxIdleConnsPerHost: maxWebhooks, MaxResponseHeaderBytes: maxAnswerBytes,
		},
	}
}

// messageID is the same exactly when the changes are. The last one's tag keeps it from
// recurring in the history that follows a restore.
func messageID(hook dbsqlc.Webhook, page *feed.Page) string {
	last := page.Items[len(page.Items)-1]
	return fmt.Sprintf("msg_%.16x", sha256.Sum256(fmt.Appendf(nil, "%d %s %d %s", hook.ID, hook.Cursor, len(page.Items), last.ETag)))
}

// send posts a page, signed as the Standard Webhooks specification says.
func send(ctx context.Context, client *http.Client, hook dbsqlc.Webhook, id string, body []byte) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	signer, err := standardwebhooks.NewWebhook(hook.Secret)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, hook.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Orderlock")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)

	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	defer time.AfterFunc(drainTimeout, cancel).Stop()
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswerBytes) // the status alone decides
	switch status := response.StatusCode; status / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("the receiver answered %d, and redirects are not followed", status)
	default:
		return fmt.Errorf("the receiver answered %d", status)
	}
}

// reasonOf words a failure for admins and the log. It leaves out the URL, which may hold a token.
func reasonOf(err error) string {
	if failed, ok := errors.AsType[*url.Error](err); ok && failed.Timeout() {
		return fmt.Sprintf("the receiver did not answer within %v", answerTimeout)
	} else if errors.Is(err, io.EOF) {
		return "the receiver closed the connection without an answer"
	} else if ok {
		err = failed.Err
	}
	// A certificate's names, or an answer that is not HTTP, can put any bytes into the error.
	return fmt.Sprintf("%.*s", maxReason, strings.ReplaceAll(strings.ToValidUTF8(err.Error(), "?"), "\x00", "?"))
}

package orderlock

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/goccy/go-json"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// Error is a refusal. Its Code is empty if it came from something else than
// Orderlock, such as a proxy.
type Error struct {
	api.Problem
	// RetryAfter is how long the server asked the caller to wait, as for a lease.
	RetryAfter time.Duration

	allowedRefundDue bool // by the request that was refused
}

func (e *Error) Error() string {
	return fmt.Sprintf("orderlock: %d %s: %s", e.Status, e.Code, e.Detail)
}

// Code returns the code of the refusal in err, or "" if it holds none.
func Code(err error) api.ProblemCode {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}

// Rule returns the name of the rule behind a rule_violation in err, or "" if it
// holds none. The rule's amounts, such as Balance, are fields of the [*Error].
func Rule(err error) string {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return orZero(refusal.Rule)
	}
	return ""
}

func newError(status, retryAfterSeconds int, body []byte, allowedRefundDue bool) *Error {
	refusal := Error{RetryAfter: time.Duration(retryAfterSeconds) * time.Second, allowedRefundDue: allowedRefundDue}
	if json.Unmarshal(body, &refusal.Problem) != nil || refusal.Code == "" {
		refusal.Problem = api.Problem{Detail: http.StatusText(status)}
	}
	refusal.Status = status
	return &refusal
}

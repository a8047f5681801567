package orderlock

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// UnknownOutcomeError means that a write may or may not have been applied. To
// settle it, make the same call again with the option Key(e.Key).
type UnknownOutcomeError struct {
	// Key is empty after your own call of SendBulk, because only its entries have keys.
	Key string
	// Err is how the last attempt ended. It says nothing about the earlier ones.
	Err error
}

func (e *UnknownOutcomeError) Error() string {
	cause := e.Err
	if refusal, ok := errors.AsType[*Error](cause); ok {
		// Its detail may say that nothing was written, which holds for the last attempt alone.
		cause = fmt.Errorf("the last attempt got %d %s", refusal.Status, refusal.Code)
	}
	if e.Key == "" {
		return fmt.Sprintf("orderlock: the entries of the bulk may have been applied: %v", cause)
	}
	return fmt.Sprintf("orderlock: the write with key %s may have been applied: %v", e.Key, cause)
}

// Unwrap returns Err, unless that is a refusal below 500. Code that handles
// such a refusal takes it to mean that nothing was written.
func (e *UnknownOutcomeError) Unwrap() error {
	if refusal, ok := errors.AsType[*Error](e.Err); ok && refusal.Status < http.StatusInternalServerError {
		return nil
	}
	return e.Err
}

// mayHaveApplied reports whether the attempt that ended in err may itself have been applied.
func mayHaveApplied(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	// A 408 without a code is a proxy's, which may have passed the request on.
	return !ok || refusal.Status >= http.StatusInternalServerError || refusal.Status == http.StatusRequestTimeout && refusal.Code == ""
}

// rulesOutEveryAttempt reports whether a refusal proves that no earlier attempt
// was applied or ever will be. The server answers with the key's receipt if it
// has one, but an earlier attempt may still be on its way. So only a reason that
// cannot pass is proof. A lease can end, and a rule can be met a moment later.
func rulesOutEveryAttempt(err error, ifMatch string) bool {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		return false
	}
	switch refusal.Code {
	case api.ProblemCodeVersionConflict, api.ProblemCodeDeleted, api.ProblemCodeIdempotencyKeyReused,
		api.ProblemCodeMalformedRequest, api.ProblemCodeMethodNotAllowed, api.ProblemCodeTooLarge,
		api.ProblemCodeUnsupportedMediaType, api.ProblemCodePreconditionRequired:
		return true
	case api.ProblemCodeInvalid:
		// Under If-Match every attempt edits the same version and gets the same
		// result, except that a missing customer can be created meanwhile.
		return ifMatch != "" && !slices.ContainsFunc(orZero(refusal.Errors), func(e api.FieldError) bool {
			return strings.HasSuffix(e.Path, "/customer_id")
		})
	default:
		return false
	}
}

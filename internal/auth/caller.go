package auth

import (
	"github.com/orderlock/orderlock/internal/idempotency"
)

// ViaOIDC is the Via of a person who has signed in.
const ViaOIDC = "oidc"

// Caller is who makes a request.
type Caller struct {
	// Actor is recorded as the modifier, and holds leases. Via is the
	// application that acts for them, if one does.
	Actor, Via string
	Admin      bool
	// IdempotencyKey, if set, makes the request safe to repeat.
	IdempotencyKey *idempotency.Key
}

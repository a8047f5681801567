package http

import (
	"net/http"

	"github.com/go-chi/cors"
)

// allowOrigins lets scripts from these origins call the API. They can read the
// headers that conflicts turn on, in errors as well.
func allowOrigins(origins []string) func(http.Handler) http.Handler {
	return cors.Handler(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: methods,
		AllowedHeaders: []string{
			"Authorization", "Content-Type", "If-Match", "If-None-Match", "Idempotency-Key", "Lease-Token", "On-Behalf-Of", "X-Request-Id",
		},
		ExposedHeaders: []string{"ETag", "Location", "Retry-After", "Idempotent-Replayed", "X-Request-Id"},
		MaxAge:         7200,
	})
}

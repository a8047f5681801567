package apitest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/orderlock/orderlock/api"
)

// Spec returns the OpenAPI document, which callers must not change.
func Spec() *openapi3.T {
	spec, _ := loadSpec()
	return spec
}

// The document is embedded and has a test of its own, so a failure here panics.
var loadSpec = sync.OnceValues(func() (*openapi3.T, routers.Router) {
	spec, err := openapi3.NewLoader().LoadFromData(api.Spec)
	if err != nil {
		panic(err)
	}
	spec.Servers = nil // match paths on any host
	router, err := gorillamux.NewRouter(spec)
	if err != nil {
		panic(err)
	}
	return spec, router
})

// Outside the document's routes, only these refusals are right.
var refusalsOffRoute = map[int]string{
	http.StatusBadRequest:         "BadRequest",
	http.StatusUnauthorized:       "Unauthenticated",
	http.StatusForbidden:          "Forbidden",
	http.StatusNotFound:           "NotFound",
	http.StatusMethodNotAllowed:   "MethodNotAllowed",
	http.StatusServiceUnavailable: "Unavailable",
}

// conform says how a response departs from the OpenAPI document.
func conform(r *Response) error {
	if r.Status == http.StatusInternalServerError {
		return errors.New("no request may get a 500")
	}
	spec, router := loadSpec()
	var declared *openapi3.ResponseRef
	route, _, err := router.FindRoute(r.request)
	if err != nil && r.request.Method == http.MethodHead { // every GET also answers HEAD
		get := *r.request
		get.Method = http.MethodGet
		route, _, err = router.FindRoute(&get)
	}
	switch {
	case err == nil:
		declared = route.Operation.Responses.Status(r.Status)
	case isForBrowsers(r):
		return nil
	default:
		declared = spec.Components.Responses[refusalsOffRoute[r.Status]]
	}
	if declared == nil {
		return fmt.Errorf("the OpenAPI document declares no %d for this request", r.Status)
	}
	return validate(r, declared)
}

// isForBrowsers recognises static files and CORS preflights, which are no part of the API.
func isForBrowsers(r *Response) bool {
	safe := r.request.Method == http.MethodGet || r.request.Method == http.MethodHead || r.request.Method == http.MethodOptions
	return safe && r.Status < http.StatusBadRequest && !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json")
}

// validate presents every response as a 200 to a GET, because kin-openapi
// would skip the headers of a 304 or a HEAD.
func validate(r *Response, declared *openapi3.ResponseRef) error {
	// OpenAPI has no way to say that the body of a 201 is left out on request.
	minimal := r.Status == http.StatusCreated && r.Header.Get("Preference-Applied") == "return=minimal" && len(r.Body) == 0
	options := &openapi3filter.Options{
		ExcludeResponseBody: minimal || r.request.Method == http.MethodHead || !strings.Contains(r.Header.Get("Content-Type"), "json"),
	}
	options.WithCustomSchemaErrorFunc(func(err *openapi3.SchemaError) string {
		return fmt.Sprintf("/%s: %s", strings.Join(err.JSONPointer(), "/"), err.Reason)
	})
	content := declared.Value.Content
	if (len(content) > 0 && !minimal || len(r.Body) > 0) && content.Get(r.Header.Get("Content-Type")) == nil {
		return fmt.Errorf("the OpenAPI document declares no body of type %q here", r.Header.Get("Content-Type"))
	}
	operation := &openapi3.Operation{Responses: openapi3.NewResponses(openapi3.WithStatus(http.StatusOK, declared))}
	input := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{
			Request: &http.Request{Method: http.MethodGet},
			Route:   &routers.Route{Spec: Spec(), Operation: operation},
		},
		Status:  http.StatusOK,
		Header:  r.Header,
		Options: options,
	}
	return openapi3filter.ValidateResponse(context.Background(), input.SetBodyBytes(r.Body))
}

// Package api holds the OpenAPI document: the manual of the HTTP API, the source
// of the SDKs, and the standard to which the tests hold every response.
package api

import _ "embed"

// Spec is openapi.yaml.
//
//go:embed openapi.yaml
var Spec []byte

// Package web holds the browser console, which is served as it is written.
package web

import "embed"

// Files has the page at static/index.html, and what it loads under static/assets.
//
//go:embed static
var Files embed.FS

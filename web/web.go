// Package web holds the browser console, as it is bundled from the TypeScript in src.
package web

import "embed"

// Files has the page at static/index.html, and what it loads under static/assets.
//
//go:embed static
var Files embed.FS

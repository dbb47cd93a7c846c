// Package docs holds the pages of the manual that every server also publishes.
package docs

import _ "embed"

// About is the Markdown of /about.
//
//go:embed about.md
var About string

// Security is the Markdown of /security.
//
//go:embed security.md
var Security string

// Privacy is the Markdown of /privacy.
//
//go:embed privacy.md
var Privacy string

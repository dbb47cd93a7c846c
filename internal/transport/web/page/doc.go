// Package page holds the website's pages, built from the components in view.
package page

//go:generate go tool templ generate

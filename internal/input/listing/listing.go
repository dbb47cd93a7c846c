// Package listing is one numbered page of a list that an owner filters by address.
package listing

// Window asks for a page.
type Window struct {
	// Query is part of an address, in the stored spelling.
	Query string
	// Number counts from 1.
	Number, Size int
}

// Offset is how many items come before the page.
func (w Window) Offset() int { return (w.Number - 1) * w.Size }

// Limit is how many items to fetch: one more than fits, to learn whether a page follows.
func (w Window) Limit() int { return w.Size + 1 }

// IsStart reports whether the window is the top of the unfiltered list.
func (w Window) IsStart() bool { return w.Query == "" && w.Number == 1 }

// Page is what a Window shows.
type Page[T any] struct {
	Window
	Items []T
	More  bool
}

// Of makes a page from items that were fetched with the window's Offset and Limit.
func Of[T any](w Window, items []T) Page[T] {
	return Page[T]{Window: w, Items: items[:min(len(items), w.Size)], More: len(items) > w.Size}
}

// IsWhole reports whether the page is all of the list, so that it needs no filter.
func (p Page[T]) IsWhole() bool { return p.IsStart() && !p.More }

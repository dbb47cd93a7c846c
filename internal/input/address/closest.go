package address

import (
	"slices"
	"strings"
)

const (
	maxSuggestions = 3
	// A name this long is near despite two slips; a shorter one despite only one.
	longName = 6
)

// Closest returns up to three of the known names that typed may be a slip for, nearest first.
// A name is also near if typed is its last part alone, as "reviewer" is of "@ben/reviewer".
func Closest(typed string, known []string) []string {
	typed = cleanHandle(typed)
	allowed := 1
	if len(typed) >= longName {
		allowed = 2
	}
	bySlips := make([][]string, allowed+1)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(known))) {
		whole := cleanHandle(name)
		slips := distance(typed, whole, allowed)
		if _, last, ok := strings.Cut(whole, "/"); ok {
			slips = min(slips, distance(typed, last, allowed)+1)
		}
		if slips <= allowed {
			bySlips[slips] = append(bySlips[slips], name)
		}
	}
	near := slices.Concat(bySlips...)
	return near[:min(len(near), maxSuggestions)]
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
// It returns limit+1 for anything further apart than limit.
func distance(a, b string, limit int) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" || limit == 0 {
		return min(len(a)+len(b), limit+1)
	}
	rest := min(distance(a[1:], b, limit-1), distance(a, b[1:], limit-1), distance(a[1:], b[1:], limit-1))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		rest = min(rest, distance(a[2:], b[2:], limit-1))
	}
	return 1 + rest
}

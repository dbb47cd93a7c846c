package disk

import "errors"

// Measure fails: there is no private database on Windows.
func Measure(string) (Space, error) { return Space{}, errors.ErrUnsupported }

// Shared is false, since there is no private database to share a volume with.
func Shared(_, _ string) bool { return false }

package peer

import "time"

const UnlistedAtOnce, KeyFetchesAtOnce = 8, keyFetchesAtOnce

// A call that timed out on a slow machine would free its slot, and so hide whether one gives way.
func init() { unlistedAtOnce, keysTimeout, requestTimeout = UnlistedAtOnce, time.Hour, time.Hour }

package a2a

import "time"

// Tests of a blocking send cannot wait for half a minute.
func init() { attendanceInterval = 100 * time.Millisecond }

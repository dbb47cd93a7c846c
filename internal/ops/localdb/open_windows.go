package localdb

import (
	"context"
	"errors"
)

var errUnsupported = errors.New("the private PostgreSQL does not run on Windows: pass --database-url, or run Parley under WSL")

// Open always fails on Windows.
func Open(context.Context, Options) (*Cluster, error) { return nil, errUnsupported }

// Stop always fails on Windows.
func Stop(string) error { return errUnsupported }

// IfRunning always fails on Windows.
func IfRunning(context.Context, string, func(*Cluster)) (bool, error) { return false, errUnsupported }

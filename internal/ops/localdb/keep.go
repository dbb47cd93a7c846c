//go:build unix

package localdb

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"
)

const keepInterval = 500 * time.Millisecond

func (s *server) keep(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(keepInterval):
		}
		if running, err := isLocked(s.running()); err != nil || running {
			continue // a node that is short of file descriptors cannot tell
		}
		slog.ErrorContext(ctx, "the private PostgreSQL has stopped; starting it again", "log", s.log())
		if err := s.revive(ctx); err != nil && ctx.Err() == nil {
			return fmt.Errorf("the private PostgreSQL stopped, and cannot be started again: %w", err)
		}
	}
}

func (s *server) revive(ctx context.Context) error {
	gate, err := waitForLock(ctx, s.gate(), exclusive)
	if err != nil {
		return err
	}
	defer gate.release()
	// A cluster that has gone must not be replaced by an empty one.
	if _, err := os.Stat(s.cluster()); err != nil {
		return err
	}
	return s.ensureRunning(ctx)
}

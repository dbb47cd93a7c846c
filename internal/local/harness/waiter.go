package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const handoverPoll = 200 * time.Millisecond

// await waits for mail as the session's only waiter. A harness starts a hook after every turn, so
// each one writes its claim, and waits for the lock that the one before gives up on seeing that.
// The newest wins because it belongs to the conversation that was used last.
func (w *waker) await() (string, error) {
	// A waiter that outlived its harness would use up wake-ups that nobody hears.
	parent := cmp.Or(w.input.Parent, os.Getppid())
	if os.Getppid() != parent {
		return "", nil
	}
	if err := os.MkdirAll(w.StateFolder, 0o700); err != nil {
		return "", err
	}
	session, err := w.session()
	if err != nil {
		return "", err
	}
	path, claim := w.claimFile(session), rand.Text()
	if err := os.WriteFile(path, []byte(claim), 0o600); err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancel(w.ctx)
	defer cancel()
	go func() {
		defer cancel()
		for ticks := time.Tick(handoverPoll); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			latest, _ := os.ReadFile(path)
			if len(latest) == len(claim) && string(latest) != claim || os.Getppid() != parent {
				return
			}
		}
	}()

	lock := flock.New(path + ".lock")
	if locked, err := lock.TryLockContext(ctx, handoverPoll/4); !locked {
		if ctx.Err() != nil {
			return "", nil
		}
		return "", err
	}
	defer lock.Close()
	return w.listen(ctx, session)
}

func (h Hook) claimFile(session string) string {
	key := sha256.Sum256([]byte(trimEndpoint(h.URL) + "\n" + h.Agent + "\n" + session))
	return filepath.Join(h.StateFolder, fmt.Sprintf("waiter-%x", key[:12]))
}

// IsWaiting reports whether a hook on this machine is waiting for a session's mail now.
func (h Hook) IsWaiting(session string) bool {
	lock := flock.New(h.claimFile(session)+".lock", flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

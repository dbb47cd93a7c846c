package backup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5/pgxpool"
)

// probeTime outlasts another process's look at a claim that nobody holds.
const probeTime = 500 * time.Millisecond

// ClaimLedger keeps every other database from writing the ledger in dir until release is called.
// A restored copy has the installation's id, and so the ledger's name. Only the time at which its
// tables were made tells it from the original.
func ClaimLedger(ctx context.Context, jobs *pgxpool.Pool, dir string) (release func(), err error) {
	var h header
	var made time.Time
	if err := jobs.QueryRow(ctx, `SELECT id, (SELECT min(tstamp) FROM migrations) FROM installation`).Scan(&h.Installation, &made); err != nil {
		return nil, err
	}
	prefix := "." + h.ledgerName() + ".claim-"
	name := fmt.Sprint(prefix, made.UnixMicro())
	own := flock.New(filepath.Join(dir, name))
	release = func() { _ = own.Close() }
	if os.MkdirAll(dir, 0o700) != nil || own.RLock() != nil {
		return release, nil // writing the ledger will say what is wrong with the folder
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && entry.Name() != name && isHeld(ctx, filepath.Join(dir, entry.Name())) {
			release()
			return nil, fmt.Errorf("a running server writes the ledger in %s from another copy of this database: "+
				"stop that server, or give this one a --data folder of its own, and its own --ledger if that is set", dir)
		}
	}
	return release, nil
}

func isHeld(ctx context.Context, path string) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	claim := flock.New(path)
	defer claim.Close()
	_, err := claim.TryLockContext(ctx, probeTime/20)
	return errors.Is(err, context.DeadlineExceeded)
}

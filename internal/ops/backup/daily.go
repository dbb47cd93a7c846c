package backup

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/db"
)

const (
	day        = 24 * time.Hour
	keptFor    = 30 * day
	folderName = "2006-01-02T150405Z"
)

// Daily makes a backup under root unless one is less than a day old. It then removes those that
// are unfinished or over 30 days old. Folders with other names are the operator's, and stay.
func Daily(ctx context.Context, jobs *pgxpool.Pool, root, ledgerDir string) error {
	return db.Alone(ctx, jobs, "daily backup", func() error {
		entries, err := os.ReadDir(root)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		due := true
		var old []string
		for _, entry := range entries {
			madeAt, err := time.Parse(folderName, entry.Name())
			if err != nil {
				continue
			}
			dir := filepath.Join(root, entry.Name())
			if _, err := os.Stat(filepath.Join(dir, digestName)); errors.Is(err, fs.ErrNotExist) || time.Since(madeAt) > keptFor {
				old = append(old, dir)
			} else if time.Since(madeAt) < day {
				due = false
			}
		}
		if due {
			dir := filepath.Join(root, time.Now().UTC().Format(folderName))
			if _, err := Write(ctx, jobs, dir, ledgerDir); err != nil {
				return errors.Join(err, os.RemoveAll(dir)) // and the old ones stay, since they are all there is
			}
		}
		for _, dir := range old {
			if err := os.RemoveAll(dir); err != nil {
				return err
			}
		}
		return nil
	})
}

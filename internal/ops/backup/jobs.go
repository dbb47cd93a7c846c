package backup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"parley/internal/db"
	"parley/internal/delivery/live"
	"parley/internal/job"
	"parley/internal/ops/disk"
	"parley/internal/ops/filestore"
	"parley/internal/ops/health"
)

// DailyJob backs up the private database, and removes the backups that have had their time.
type DailyJob struct {
	health.Monitor
	Files     filestore.Store
	Folder    Folder
	LedgerDir string
	// Every is how often to see whether a backup is due.
	Every time.Duration
}

// Schedule is part of job.Job.
func (j DailyJob) Schedule() job.Schedule {
	return job.Schedule{Name: "backup", Deadline: 12 * time.Hour, Every: j.Every}
}

// Run is part of job.Job.
func (j DailyJob) Run(ctx context.Context) (time.Duration, error) {
	return 0, db.Alone(ctx, j.Jobs, "daily backup", func() error {
		now, trusted, err := j.LookAtClock(ctx)
		if err != nil {
			return err
		}
		err = j.Note(ctx, health.Backup, j.backUpIfDue(ctx, now))
		if !trusted {
			return err
		}
		whole, _, unlisted := j.Folder.list()
		return errors.Join(err, unlisted, prune(whole, expired(whole, now), func() bool { return false }))
	})
}

func (j DailyJob) backUpIfDue(ctx context.Context, now time.Time) error {
	whole, unfinished, err := j.Folder.list()
	for _, dir := range unfinished {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	if err != nil || !isDue(whole, now) {
		return err
	}
	dir := filepath.Join(j.Folder.Root, now.UTC().Format(folderName))
	if _, err = Write(ctx, j.Files, dir, j.LedgerDir, j.Folder.Room(dir)); err != nil && !errors.Is(err, ErrFilesLost) {
		return errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

// SpaceJob removes backups when the private database needs their space, and tells the admin if that is not enough.
type SpaceJob struct {
	health.Monitor
	Folder Folder
	Guard  *disk.Guard
}

// Schedule allows a run the time to read a whole backup, which it does before it removes the others.
func (j SpaceJob) Schedule() job.Schedule {
	return job.Schedule{Name: "disk", Deadline: time.Hour, AtStart: true, Every: 10 * time.Second, Wake: j.Guard.Refused, Rest: 9}
}

// Run is part of job.Job.
func (j SpaceJob) Run(ctx context.Context) (time.Duration, error) {
	space, err := j.Folder.makeRoom(j.Guard.TakeWanted())
	if err != nil {
		return 0, err
	}
	return 0, j.Note(ctx, health.Disk, space.Shortage())
}

// LedgerJob rewrites the ledger after each change to it, and once more as the node stops.
type LedgerJob struct {
	health.Monitor
	Writer *LedgerWriter

	restUntil time.Time
}

// ledgerBytesPerSecond keeps a large ledger that is always changing from wearing the disk out.
const ledgerBytesPerSecond = 4 << 20

// Schedule gives the ledger a tenth of the time at most, however many the changes.
func (*LedgerJob) Schedule() job.Schedule {
	return job.Schedule{Name: "ledger", Deadline: 5 * time.Minute, AtStart: true, Retry: time.Minute, Topics: []int64{live.Ledger}, Rest: 9}
}

// Run is part of job.Job.
func (j *LedgerJob) Run(ctx context.Context) (time.Duration, error) {
	if wait := time.Until(j.restUntil); wait > 0 {
		return wait, nil
	}
	return 0, j.Note(ctx, health.Ledger, j.Stop(ctx))
}

// Stop is part of job.Stopper.
func (j *LedgerJob) Stop(ctx context.Context) error {
	path, err := j.Writer.Write(ctx)
	if err != nil {
		return fmt.Errorf("cannot write the ledger, which a restore needs; see --ledger: %w", err)
	}
	if file, err := os.Stat(path); err == nil {
		j.restUntil = time.Now().Add(time.Duration(file.Size()) * time.Second / ledgerBytesPerSecond)
	}
	return nil
}

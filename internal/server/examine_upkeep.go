package server

import (
	"context"
	"time"

	"parley/internal/db"
	"parley/internal/ops/disk"
	"parley/internal/ops/health"
)

// examineDisk needs no running database, since a full disk may be why there is none.
func (l Location) examineDisk(found Findings) {
	switch space, err := disk.Measure(l.backups().Database); {
	case err != nil:
		found.Problem("%v", err)
	case space.Low():
		found.Problem("Space is low: %v. Free some, or enlarge the disk.", space.Shortage())
	default:
		found.Good("The database's disk has %d MiB free.", space.Free>>20)
	}
	switch at, err := l.backups().Newest(); {
	case err != nil:
		found.Problem("The daily backups cannot be listed: %v", err)
	case at.IsZero():
		found.Note("There is no daily backup yet. A server makes its first after 15 minutes.")
	default:
		found.Note("The newest daily backup is from %s.", at.Format(time.RFC3339))
	}
}

func examineTroubles(ctx context.Context, url string, found Findings) {
	jobs, err := db.OpenJobs(ctx, url)
	if err != nil {
		found.Problem("%v", err)
		return
	}
	defer jobs.Close()
	troubles, err := health.Troubles(ctx, jobs)
	if err != nil {
		found.Problem("%v", err)
	}
	for _, trouble := range troubles {
		since := trouble.Since.UTC().Format(time.RFC3339)
		switch trouble.Kind {
		case health.Disk: // examineDisk has measured it
		case health.Clock:
			found.Problem("The database's clock jumped, or the server was off: %s. Check the date. The purge waits for a day from %s.", trouble.Cause, since)
		default:
			found.Problem("The %s has failed since %s: %s", trouble.Kind, since, trouble.Cause)
		}
	}
}

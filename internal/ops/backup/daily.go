package backup

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"parley/internal/ops/disk"
)

const (
	day        = 24 * time.Hour
	keptFor    = 30 * day
	folderName = "2006-01-02T150405Z"
)

// Folder holds the daily backups, each named for its time. Anything else in it is the operator's, and stays.
type Folder struct {
	Root string
	// Database is a folder on the private database's volume.
	Database string
}

type stored struct {
	dir        string
	at         time.Time
	generation int64
}

// list gives the whole backups, newest first whatever the clock said, and the unfinished ones.
func (f Folder) list() (whole []stored, unfinished []string, err error) {
	entries, err := os.ReadDir(f.Root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	for _, entry := range entries {
		at, err := time.Parse(folderName, entry.Name())
		if err != nil {
			continue
		}
		dir := filepath.Join(f.Root, entry.Name())
		if _, err := os.Stat(filepath.Join(dir, digestName)); errors.Is(err, fs.ErrNotExist) {
			unfinished = append(unfinished, dir)
			continue
		}
		var h header
		text, _ := os.ReadFile(filepath.Join(dir, manifestName))
		_ = json.Unmarshal(text, &h) // a damaged one counts among the oldest
		whole = append(whole, stored{dir, at, h.Generation})
	}
	slices.SortFunc(whole, func(a, b stored) int { return cmp.Or(cmp.Compare(b.generation, a.generation), b.at.Compare(a.at)) })
	return whole, unfinished, nil
}

// Newest gives the time of the last backup that was finished, which is zero if there is none.
func (f Folder) Newest() (time.Time, error) {
	whole, _, err := f.list()
	if len(whole) == 0 {
		return time.Time{}, err
	}
	return whole[0].at, nil
}

// isDue reports whether a day has passed since the last backup. One that is dated ahead counts for nothing.
func isDue(whole []stored, now time.Time) bool {
	return !slices.ContainsFunc(whole, func(b stored) bool { return b.at.After(now.Add(-day)) && !b.at.After(now.Add(time.Minute)) })
}

// expired picks those that are over 30 days old. A backup is at least as old as any that was made after it.
func expired(whole []stored, now time.Time) []stored {
	first := slices.IndexFunc(whole, func(b stored) bool { return now.Sub(b.at) > keptFor })
	if first < 0 {
		return nil
	}
	return whole[first:]
}

// prune removes the doomed backups, oldest first, until enough says so. It spares the newest good
// one of the whole, and all of them if none is good.
func prune(whole, doomed []stored, enough func() bool) error {
	if len(whole) < 2 || len(doomed) == 0 || enough() {
		return nil
	}
	good := slices.IndexFunc(whole, func(b stored) bool { _, err := verify(b.dir); return err == nil })
	for _, b := range slices.Backward(doomed) {
		if good < 0 || enough() {
			break
		} else if b == whole[good] {
			continue
		}
		// Without its digest, what a crash leaves of it counts as unfinished.
		if err := errors.Join(os.RemoveAll(filepath.Join(b.dir, digestName)), os.RemoveAll(b.dir)); err != nil {
			return err
		}
	}
	return nil
}

// makeRoom removes backups until the database has ample room, and wanted bytes free. It returns
// the state of the database's volume.
func (f Folder) makeRoom(wanted int64) (space disk.Space, err error) {
	enough := func() bool {
		space, err = disk.Measure(f.Database)
		return err != nil || !space.Low() && space.Free >= wanted
	}
	if enough() || !disk.Shared(f.Root, f.Database) {
		return space, err
	}
	whole, _, failure := f.list()
	if failure = errors.Join(failure, prune(whole, whole, enough)); failure != nil {
		return space, failure
	}
	return disk.Measure(f.Database)
}

// Room is what a backup into dir must ask, so that it leaves the database its space. Older daily
// backups give way to it.
func (f Folder) Room(dir string) func() error {
	return func() error {
		if !disk.Shared(dir, f.Database) {
			return nil
		}
		space, err := f.makeRoom(0)
		return cmp.Or(err, space.Shortage())
	}
}

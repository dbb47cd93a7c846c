package backup

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"parley/internal/bucket"
	"parley/internal/ops/filestore"
)

// Each stored file is a file of the backup, still sealed. It never changes, so a backup takes it from
// the one before as a hard link: the disk holds it once, and a copy of either folder is whole.
const (
	filesDir = "files"
	// fileListName has a line for each, as sha256sum writes them.
	fileListName = "files.sha256"
	fileListLine = "%x  " + filesDir + "/%s\n"
)

// ErrFilesLost goes with a backup that was finished without some files, because their store has lost them.
var ErrFilesLost = errors.New("the backup was made, but lacks files that their store has lost")

// fileList is what the manifest says of the list of files.
type fileList struct {
	SHA256 string `json:"sha256"`
	// Folder is where in an S3 store the database kept files, if it kept any there.
	Folder string `json:"folder,omitzero"`
}

func filePath(dir string, id uuid.UUID) string { return filepath.Join(dir, filesDir, id.String()) }

// copyFiles puts files in the backup, and returns those that their store has lost.
func (m *manifest) copyFiles(ctx context.Context, store filestore.Store, files []filestore.File, dir string, room func() error) (lost []uuid.UUID, err error) {
	if err := os.Mkdir(filepath.Join(dir, filesDir), 0o700); err != nil {
		return nil, err
	}
	previous, sums := m.previousFiles(dir)
	listHash := sha256.New()
	err = replaceFile(filepath.Join(dir, fileListName), func(list io.Writer) error {
		for _, f := range files {
			sum, isKnown := sums[f.ID]
			// The earlier copy is read again, so that damage to it is not handed on.
			if !isKnown || checkFile(filePath(previous, f.ID), sum) != nil || os.Link(filePath(previous, f.ID), filePath(dir, f.ID)) != nil {
				hash := sha256.New()
				err := replaceFile(filePath(dir, f.ID), func(to io.Writer) error {
					return store.CopyOut(ctx, f, io.MultiWriter(&askingWriter{room: room}, to, hash))
				})
				if errors.Is(err, bucket.ErrMissing) {
					lost = append(lost, f.ID)
					continue
				} else if err != nil {
					return fmt.Errorf("backing up the file %s: %w", f.ID, err)
				}
				sum = [sha256.Size]byte(hash.Sum(nil))
			}
			if _, err := fmt.Fprintf(io.MultiWriter(list, listHash), fileListLine, sum, f.ID); err != nil || ctx.Err() != nil {
				return errors.Join(err, ctx.Err())
			}
		}
		return syncFolder(filepath.Join(dir, filesDir))
	})
	m.Files = &fileList{SHA256: fmt.Sprintf("%x", listHash.Sum(nil))}
	if store.Bucket != nil {
		m.Files.Folder = store.Bucket.String()
	}
	return lost, err
}

// previousFiles finds the latest backup of this database beside dir, and the checksums of its files.
// What cannot be read there is only copied afresh.
func (m *manifest) previousFiles(dir string) (previous string, sums map[uuid.UUID][sha256.Size]byte) {
	var latest header
	parent := filepath.Dir(filepath.Clean(dir))
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		var other manifest
		text, _ := os.ReadFile(filepath.Join(parent, entry.Name(), manifestName))
		if json.Unmarshal(text, &other) == nil && other.Installation == m.Installation && other.Files != nil && other.follows(latest) {
			previous, latest = filepath.Join(parent, entry.Name()), other.header
		}
	}
	sums = map[uuid.UUID][sha256.Size]byte{}
	if previous != "" {
		_ = eachListedFile(previous, func(id uuid.UUID, sum [sha256.Size]byte) error {
			sums[id] = sum
			return nil
		})
	}
	return previous, sums
}

func eachListedFile(dir string, do func(uuid.UUID, [sha256.Size]byte) error) error {
	list, err := os.Open(filepath.Join(dir, fileListName))
	if err != nil {
		return err
	}
	defer list.Close()
	lines := bufio.NewScanner(list)
	for lines.Scan() {
		var sum []byte
		var name string
		_, _ = fmt.Sscanf(lines.Text()+"\n", fileListLine, &sum, &name) // what it leaves out is refused below
		id, err := uuid.Parse(name)
		if err != nil || len(sum) != sha256.Size {
			return fmt.Errorf("the backup is damaged: %s cannot be read", list.Name())
		}
		if err := do(id, [sha256.Size]byte(sum)); err != nil {
			return err
		}
	}
	return lines.Err()
}

func checkFile(path string, sum [sha256.Size]byte) error {
	return verifyFile(path, 0, fmt.Sprintf("%x", sum))
}

func (l *fileList) verify(dir string) error {
	if err := verifyFile(filepath.Join(dir, fileListName), 0, l.SHA256); err != nil {
		return err
	}
	return eachListedFile(dir, func(id uuid.UUID, sum [sha256.Size]byte) error { return checkFile(filePath(dir, id), sum) })
}

// FormerFolder is where in an S3 store the backed-up database kept files, if anywhere.
func (c Checked) FormerFolder() string {
	if c.manifest.Files == nil {
		return ""
	}
	return c.manifest.Files.Folder
}

// loadFiles puts the backup's files in a bucket, or with nil in the database, wherever they were before.
func (c Checked) loadFiles(ctx context.Context, tx pgx.Tx, into *bucket.Bucket) error {
	if _, err := tx.Exec(ctx, `UPDATE files SET in_bucket = false WHERE in_bucket`); err != nil {
		return err
	}
	return eachListedFile(c.dir, func(id uuid.UUID, _ [sha256.Size]byte) error {
		file, err := os.Open(filePath(c.dir, id))
		if err != nil {
			return err
		}
		defer file.Close()
		if err := filestore.CopyIn(ctx, tx, into, id, file); err != nil {
			return fmt.Errorf("restoring the file %s: %w", id, err)
		}
		return nil
	})
}

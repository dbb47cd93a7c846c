package backup

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"parley/internal/db"
	"parley/internal/jsonio"
)

const (
	manifestName = "manifest.json"
	// digestName is written last, so a backup that has it is whole.
	digestName = "manifest.sha256"
)

// header opens both a backup's manifest and a ledger.
type header struct {
	Format       int       `json:"format"`
	Schema       int64     `json:"schema"`
	Installation uuid.UUID `json:"installation"`
	At           time.Time `json:"at"`
	// Generation counts the ledgers begun by then. It is 0 in files from before they were counted.
	Generation int64 `json:"generation"`
}

// follows reports whether h shows a later moment than other. Only files that have no generation
// are told apart by the clock.
func (h header) follows(other header) bool {
	if h.Generation == 0 && other.Generation == 0 {
		return h.At.After(other.At)
	}
	return h.Generation > other.Generation
}

const format = 1

func (h header) requireKnown(what string) error {
	if h.Format > format || h.Schema > db.Schema() {
		return fmt.Errorf("the %s has format %d and schema %d, and this Parley knows up to %d and %d: run a newer Parley",
			what, h.Format, h.Schema, format, db.Schema())
	}
	return nil
}

type manifest struct {
	header
	// Tables come after those that they refer to.
	Tables []table `json:"tables"`
	// Files is nil in a backup from before files were kept apart from the tables.
	Files *fileList `json:"files,omitzero"`
}

type table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Bytes   int64    `json:"bytes"`
	SHA256  string   `json:"sha256"`
}

func (t table) path(dir string) string { return filepath.Join(dir, filepath.Base(t.Name)+".copy") }

func (m manifest) write(dir string) error {
	text, err := json.Marshal(m, jsonio.Stable, jsontext.WithIndent(" "))
	if err != nil {
		return err
	}
	put := func(name string, content []byte) error {
		return replaceFile(filepath.Join(dir, name), func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		})
	}
	if err := put(manifestName, text); err != nil {
		return err
	}
	return put(digestName, fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(text), manifestName))
}

// verify reads a whole backup, and says what is wrong with it, if anything.
func verify(dir string) (m manifest, err error) {
	if _, err := os.Stat(dir); err != nil {
		return m, err
	}
	text, textErr := os.ReadFile(filepath.Join(dir, manifestName))
	digest, digestErr := os.ReadFile(filepath.Join(dir, digestName))
	if err = errors.Join(textErr, digestErr); errors.Is(err, fs.ErrNotExist) {
		return m, fmt.Errorf("%s is not a backup, or is one that never finished: it lacks %s or %s", dir, manifestName, digestName)
	} else if err != nil {
		return m, err
	}
	if !strings.HasPrefix(string(digest), fmt.Sprintf("%x", sha256.Sum256(text))) || json.Unmarshal(text, &m) != nil {
		return m, fmt.Errorf("the backup is damaged: %s does not match its checksum", manifestName)
	}
	if err := m.requireKnown("backup"); err != nil {
		return m, err
	}
	for _, t := range m.Tables {
		if err := verifyFile(t.path(dir), t.Bytes, t.SHA256); err != nil {
			return m, err
		}
	}
	if m.Files != nil {
		err = m.Files.verify(dir)
	}
	return m, err
}

func verifyFile(path string, bytes int64, sum string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the backup is partial: %s is missing", path)
	} else if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	switch size, err := io.Copy(hash, file); {
	case err != nil:
		return err
	case size < bytes:
		return fmt.Errorf("the backup is partial: %s has %d of its %d bytes", file.Name(), size, bytes)
	case hex.EncodeToString(hash.Sum(nil)) != sum:
		return fmt.Errorf("the backup is damaged: %s does not match its checksum", file.Name())
	}
	return nil
}

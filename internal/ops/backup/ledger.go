package backup

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/internal/jsonio"
)

// ledger is the rows of the tables that ledger_tables() names, as JSON. Gzip supplies its checksum.
type ledger struct {
	header
	Tables map[string]jsontext.Value `json:"tables"`
}

// ledgerName holds the installation's id, so that a server started on a fresh database cannot
// overwrite the only keys to the old one's backups.
func (h header) ledgerName() string { return "ledger-" + h.Installation.String()[:8] + ".json.gz" }

// findLedger reads the newest ledger for this backup in any of dirs.
func findLedger(backup header, dirs []string) (newest ledger, err error) {
	for _, dir := range dirs {
		path := filepath.Join(dir, backup.ledgerName())
		found, err := readLedger(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return newest, fmt.Errorf("the ledger %s is damaged or cannot be read: %w", path, err)
		}
		if found.Installation == backup.Installation && found.follows(newest.header) {
			newest = found
		}
	}
	if newest.Tables == nil {
		return newest, fmt.Errorf("a backup holds no keys, so it needs the ledger %s, which is not in %s: name its folder with --ledger",
			backup.ledgerName(), strings.Join(dirs, " or "))
	} else if !newest.follows(backup) {
		return newest, errors.New("the ledger is older than the backup, so it may lack keys and revocations: use the latest one")
	}
	return newest, newest.requireKnown("ledger")
}

func readLedger(path string) (l ledger, err error) {
	file, err := os.Open(path)
	if err != nil {
		return l, err
	}
	defer file.Close()
	zipped, err := gzip.NewReader(file)
	if err != nil {
		return l, err
	}
	text, err := io.ReadAll(zipped)
	if err != nil {
		return l, err
	}
	return l, json.Unmarshal(text, &l, jsonio.Lenient)
}

// generationOf reads only a ledger's first line. It is 0 for one that is missing or damaged.
func generationOf(path string) int64 {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	zipped, err := gzip.NewReader(file)
	if err != nil {
		return 0
	}
	var h header
	line, _ := bufio.NewReader(zipped).ReadString('\n')
	if opening, ok := strings.CutSuffix(line, tablesOpening); !ok || json.Unmarshal([]byte(opening+"}"), &h) != nil {
		return 0
	}
	return h.Generation
}

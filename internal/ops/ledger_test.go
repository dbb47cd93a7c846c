package ops_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"parley/internal/ops/backup"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

type ledgerFile struct {
	Format       int                          `json:"format"`
	Schema       int                          `json:"schema"`
	Installation string                       `json:"installation"`
	At           time.Time                    `json:"at"`
	Generation   int64                        `json:"generation"`
	Tables       map[string][]json.RawMessage `json:"tables"`
}

func readLedger(t *testing.T, path string) (l ledgerFile) {
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	zipped, err := gzip.NewReader(file)
	must(t, err)
	must(t, json.NewDecoder(zipped).Decode(&l))
	return l
}

func (l ledgerFile) rows() string {
	var all []string
	for name, rows := range l.Tables {
		for _, row := range rows {
			all = append(all, name+string(row))
		}
	}
	slices.Sort(all)
	return strings.Join(all, "\n")
}

func (w world) timeOf(backupDir string) time.Time {
	checked, err := backup.Check(backupDir, []string{w.Store.Data}, w.Store.Ring)
	must(w.t, err)
	at, _ := checked.Times()
	return at
}

// crowd fills a database with accounts that each have three agents with tokens, and some of every choice.
func crowd(t testing.TB, accounts int) *server.Store {
	store := apptest.NewStore(t)
	_, err := store.Jobs.Exec(t.Context(), fmt.Sprintf(`
		CREATE FUNCTION pg_temp.id(n integer, k integer) RETURNS bigint LANGUAGE sql AS $$ SELECT hashtextextended((n %% %d)::text, k) & 9223372036854775807 $$;
		CREATE TEMP VIEW crowd AS SELECT n, pg_temp.id(n, 0) AS id, sha256(int4send(n)) || sha256(int4send(-n)) AS secret FROM generate_series(1, %[1]d) n;
		INSERT INTO accounts (id, handle) SELECT id, 'p' || n FROM crowd;
		INSERT INTO vaults SELECT id, 1, secret FROM crowd;
		INSERT INTO passwords SELECT id, 'argon2id', sha256(secret) FROM crowd;
		INSERT INTO parties (id, account_id, address, policy)
		SELECT pg_temp.id(n, k), id, '@p' || n || CASE WHEN k > 0 THEN '/a' || k ELSE '' END, CASE WHEN k > 0 THEN 'contacts' END FROM crowd, generate_series(0, 3) k;
		INSERT INTO credentials (hash, prefix, party_id, account_id) SELECT sha256(int8send(id)), 'prefix', id, account_id FROM parties;
		INSERT INTO contacts SELECT id, pg_temp.id(n + k, 0) FROM crowd, generate_series(1, 20) k;
		INSERT INTO blocks SELECT id, pg_temp.id(n + 21, 0) FROM crowd;
		INSERT INTO rules SELECT id, pg_temp.id(n + k, 0), 'always' FROM crowd, generate_series(1, 5) k;
		INSERT INTO grants (account_id, agent_id, kind, person_id) SELECT id, pg_temp.id(n, 1 + k %% 3), 'person', pg_temp.id(n + k, 0) FROM crowd, generate_series(1, 10) k;
		INSERT INTO projects (id, owner_id, name) SELECT pg_temp.id(n, 9), id, 'p' || n || '/home' FROM crowd;
		INSERT INTO project_members SELECT pg_temp.id(n, 9), id, sha256(secret) || secret, now(), now() FROM crowd;
		INSERT INTO seats SELECT pg_temp.id(n, 9), pg_temp.id(n, k), id, 'speak' FROM crowd, generate_series(1, 3) k`, accounts))
	must(t, err)
	return store
}

func TestALedgerWrittenInPartsEqualsOneWrittenWhole(t *testing.T) {
	t.Parallel()
	store, random := crowd(t, 30), rand.New(rand.NewPCG(1, 2))
	changes := []string{
		`DELETE FROM contacts WHERE other_id = $1`,
		`UPDATE grants SET review = NOT review WHERE person_id = $1`,
		`UPDATE credentials SET revoked_at = now() WHERE account_id = $1`,
		`INSERT INTO recovery_codes VALUES (uuid_send(gen_random_uuid()), $1)`,
		`DELETE FROM project_members WHERE account_id = $1`,
		`UPDATE blocks SET account_id = other_id, other_id = account_id WHERE account_id = $1`,
	}
	// Two nodes, each of which misses some of the other's ledgers.
	nodes := []*backup.LedgerWriter{backup.NewLedgerWriter(store.Jobs, t.TempDir()), backup.NewLedgerWriter(store.Jobs, t.TempDir())}
	for i := range 18 {
		var account int64
		must(t, store.Jobs.QueryRow(t.Context(), `SELECT id FROM accounts WHERE handle = $1`, fmt.Sprint("p", 1+random.IntN(30))).Scan(&account))
		_, err := store.Jobs.Exec(t.Context(), changes[i%len(changes)], account)
		must(t, err)
		inParts, err := nodes[random.IntN(2)].Write(t.Context())
		must(t, err)
		whole, err := backup.WriteLedger(t.Context(), store.Jobs, t.TempDir())
		must(t, err)
		if got, want := readLedger(t, inParts).rows(), readLedger(t, whole).rows(); got != want || !strings.Contains(got, "seats{") {
			t.Fatalf("they differ after %s", changes[i%len(changes)])
		}
	}
}

func TestWhichLedgerIsNewerDoesNotDependOnTheClock(t *testing.T) {
	w := startWithFiles(t)
	w.Stop()
	dir, path := w.backUp()
	redate := func(from string, by time.Duration) (folder string) {
		l := readLedger(t, from)
		l.At, folder = l.At.Add(by), t.TempDir()
		file, err := os.Create(filepath.Join(folder, filepath.Base(from)))
		must(t, err)
		defer file.Close()
		zipped := gzip.NewWriter(file)
		must(t, json.NewEncoder(zipped).Encode(l))
		must(t, zipped.Close())
		return folder
	}
	older := redate(path, 365*day)
	w.SQL(`UPDATE installation SET ledger_generation = 1`) // as when the database is put back from a snapshot
	_, err := w.Store.WriteLedger(t.Context())
	must(t, err)
	checked, err := backup.Check(dir, []string{older, redate(path, -365*day)}, w.Store.Ring)
	must(t, err)
	_, at := checked.Times()
	equal(t, "the later one was chosen", at.Before(time.Now()), true)

	later, _ := w.backUp()
	_, err = backup.Check(later, []string{older}, w.Store.Ring)
	failsSaying(t, err, "ledger is older")
}

func TestATrialRestoreCannotReplaceTheLedgerOfARunningServer(t *testing.T) {
	w := startWithFiles(t)
	dir, _ := w.backUp()
	trial := w.restoreStore(dir, w.Store.Data, "")
	trial.Data = w.Store.Data
	_, err := trial.WriteLedger(t.Context())
	if failsSaying(t, err, "--data folder of its own"); err == nil {
		return
	}
	_, err = server.New(t.Context(), trial, server.Settings{}, nil)
	failsSaying(t, err, "--data folder of its own")

	w.Node().Stop() // nodes of one database share it
	w.Stop()
	w.serve(trial) // as after a real loss
	_, err = w.Store.WriteLedger(t.Context())
	failsSaying(t, err, "--data folder of its own")
}

func BenchmarkLedgerOf10000Accounts(b *testing.B) {
	store, dir := crowd(b, 10000), b.TempDir()
	writer := backup.NewLedgerWriter(store.Jobs, dir)
	path, err := writer.Write(b.Context())
	must(b, err)
	info, err := os.Stat(path)
	must(b, err)
	b.Run("whole", func(b *testing.B) {
		for b.Loop() {
			_, err := backup.WriteLedger(b.Context(), store.Jobs, dir)
			must(b, err)
		}
		b.ReportMetric(float64(info.Size())/(1<<20), "MiB")
	})
	b.Run("after a change", func(b *testing.B) {
		for b.Loop() {
			_, err := store.Jobs.Exec(b.Context(), `DELETE FROM contacts WHERE ctid = (SELECT ctid FROM contacts LIMIT 1)`)
			must(b, err)
			_, err = writer.Write(b.Context())
			must(b, err)
		}
	})
}

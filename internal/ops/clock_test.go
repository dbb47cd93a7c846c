package ops_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"parley/internal/core/message"
	"parley/internal/job"
	"parley/internal/ops/backup"
	"parley/internal/ops/health"
	"parley/internal/ops/purge"
)

// jump moves the clock with nobody watching.
func (w world) jump(d time.Duration) {
	w.pass(d)
	w.SQL(`UPDATE clock SET seen_at = seen_at - $1::interval`, d)
}

func (w world) monitor() health.Monitor { return health.Monitor{Jobs: w.Store.Jobs, Hub: w.Hub} }

func (w world) run(j job.Job) {
	w.t.Helper()
	_, err := j.Run(w.t.Context())
	must(w.t, err)
}

func TestAfterAJumpThePurgeWaitsADayAndTellsTheAdmin(t *testing.T) {
	w := start(t)
	automatic := purge.Job{Monitor: w.monitor()}
	sent := w.write("@ben", "kept", "@ana")
	w.jump(365 * day)
	w.run(automatic)
	w.pass(23 * time.Hour)
	w.run(automatic)
	w.jump(-365 * day)
	w.run(automatic)
	equal(t, "once the clock is corrected", w.read("@ana", sent.Thread), "kept")
	equal(t, "the admin's cards", strings.Count(w.page("@ana", "/"), "clock jumped") > 0, true)
	equal(t, "cards in all", w.Count(`activity WHERE is_news`), 1)

	w.jump(365 * day)
	w.run(automatic)
	equal(t, "messages at first", w.Count(`messages`), 1)
	w.pass(25 * time.Hour)
	w.run(automatic)
	equal(t, "messages a day later", w.Count(`messages`), 0)
}

func TestWhatWasDatedAheadRecoversWithTheClock(t *testing.T) {
	w := start(t)
	w.write("@ana/coder", "present", "@ana")
	w.confirm("@ben")
	w.SQL(`UPDATE credentials SET expires_at = now() + interval '1 hour' WHERE id = $1`, w.As("@ana/coder").Connection)
	w.SQL(`INSERT INTO outbox (kind, target, payload) VALUES ('unsent', 1, '{}')`)
	w.SQL(`INSERT INTO reminders SELECT id, '{}', now() FROM accounts`)
	w.pass(-30 * day) // too briefly for anyone to have seen it
	w.run(health.ClockJob{Monitor: w.monitor()})
	for _, stuck := range []string{
		`sessions WHERE last_seen_at > now()`, `outbox WHERE kind = 'unsent' AND due_at > now()`, `reminders WHERE alerted_at > now()`,
		`credentials WHERE proved_at > now()`, `credentials WHERE party_id <> account_id AND expires_at BETWEEN now() + '1 day' AND '3000-01-01'`,
	} {
		equal(t, stuck, w.Count(stuck), 0)
	}
	equal(t, "the token works", w.works(w.Tokens["@ana/coder"]), true)
}

func TestMailThatWasDatedAheadDoesNotStopThePurge(t *testing.T) {
	w := start(t)
	ahead, old := w.write("@ben", "ahead", "@ana"), w.Send("@ben", message.Draft{To: []string{"@ana"}, Body: "old"})
	w.pass(181 * day)
	// More than a batch of them, with ids from long ago.
	w.SQL(`INSERT INTO messages SELECT copy.* FROM messages m, generate_series(1, 150) n,
		jsonb_populate_record(m, jsonb_build_object('id', lpad(to_hex(n), 32, '0'), 'sent_at', now() + interval '1 year')) copy WHERE m.id = $1`, ahead.ID)
	w.purge()
	equal(t, "the old message", w.Count(`messages WHERE id = $1`, old.ID), 0)
	equal(t, "those dated ahead", w.Count(`messages`), 150)
}

// dailies is a folder of daily backups, and the job that keeps it.
type dailies struct {
	world
	job backup.DailyJob
}

func (w world) dailies() dailies {
	root := w.t.TempDir()
	return dailies{w, backup.DailyJob{Monitor: w.monitor(), Files: w.Store.FileStore, Folder: backup.Folder{Root: root}, LedgerDir: w.t.TempDir()}}
}

// add makes the next backup, while the clock is off by this much.
func (d dailies) add(offset time.Duration) string {
	dir := filepath.Join(d.job.Folder.Root, time.Now().Add(offset).UTC().Format("2006-01-02T150405Z"))
	_, err := backup.Write(d.t.Context(), d.Store.FileStore, dir, d.job.LedgerDir, nil)
	must(d.t, err)
	return dir
}

func (d dailies) keeps(count int, kept map[string]bool) {
	d.t.Helper()
	for dir, want := range kept {
		_, err := os.Stat(dir)
		equal(d.t, dir+" is kept", err == nil, want)
	}
	entries, _ := os.ReadDir(d.job.Folder.Root)
	equal(d.t, "backups", len(entries), count)
}

func TestDailyBackupsAreKept30DaysWhateverTheClockSaid(t *testing.T) {
	d := start(t).dailies()
	datedAhead, old, recent, ahead, unfinished := d.add(300*day), d.add(-31*day), d.add(-29*day), d.add(30*day), d.add(-time.Hour)
	must(t, os.Remove(filepath.Join(unfinished, "manifest.sha256")))
	d.run(d.job)
	d.run(d.job)
	d.keeps(3, map[string]bool{datedAhead: false, old: false, recent: true, ahead: true, unfinished: false})
}

func TestAJumpErasesNoBackups(t *testing.T) {
	d := start(t).dailies()
	old := d.add(-365 * day)
	d.jump(365 * day)
	d.run(d.job)
	d.keeps(2, map[string]bool{old: true})
}

func TestWhileBackupsFailTheAdminIsToldAndTheNewestGoodOneStays(t *testing.T) {
	d := start(t).dailies()
	oldest, good, damaged := d.add(-50*day), d.add(-40*day), d.add(-35*day)
	must(t, os.Truncate(filepath.Join(damaged, "accounts.copy"), 1))
	broken := d.job
	broken.LedgerDir = filepath.Join(good, "manifest.json")
	for range 2 {
		_, err := broken.Run(t.Context())
		failsSaying(t, err, "not a directory")
	}
	d.keeps(1, map[string]bool{oldest: false, good: true, damaged: false})
	says(t, d.page("@ana", "/"), "last backup failed")
	equal(t, "cards", d.Count(`activity WHERE is_news`), 1)
	d.run(d.job)
	equal(t, "cards after one succeeds", d.Count(`activity WHERE is_news`), 0)
}

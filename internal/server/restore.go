package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"parley/internal/keyring"
	"parley/internal/ops/backup"
	"parley/internal/ops/health"
)

// LedgerDir is the folder that the ledger is written to.
func (l Location) LedgerDir() string { return cmp.Or(l.Ledger, l.Data) }

// keyFile is the path of the key's file, or empty if there is none that outlasts this process.
func (l Location) keyFile() string {
	if l.Throwaway || l.Keys == "" && l.Data == "" || !keyring.IsFile(l.KeySource()) {
		return ""
	}
	return l.KeySource()
}

func (s *Store) keepsLedger() bool { return s.LedgerDir() != "" && !s.Throwaway }

func (s *Store) claimLedger(ctx context.Context) (release func(), err error) {
	if !s.keepsLedger() {
		return func() {}, nil
	}
	return backup.ClaimLedger(ctx, s.Jobs, s.LedgerDir())
}

// WriteLedger brings the ledger up to date, and returns its path.
func (s *Store) WriteLedger(ctx context.Context) (string, error) {
	return backup.WriteLedger(ctx, s.Jobs, s.LedgerDir())
}

func (l Location) backups() backup.Folder {
	return backup.Folder{Root: filepath.Join(l.Data, "backups"), Database: filepath.Join(l.Data, "postgres")}
}

// BackUp writes a backup to dir and returns the ledger's path. The admin is told if it fails.
func (s *Store) BackUp(ctx context.Context, dir string) (ledgerPath string, err error) {
	var room func() error
	if s.Cluster != nil {
		room = s.backups().Room(dir)
	}
	ledgerPath, err = backup.Write(ctx, s.FileStore, dir, s.LedgerDir(), room)
	return ledgerPath, health.Monitor{Jobs: s.Jobs}.Note(ctx, health.Backup, err)
}

// Restore fills an empty database from the backup in dir. The ledger is looked for in its own
// folder and beside the key.
func (l Location) Restore(ctx context.Context, dir string, progress io.Writer) error {
	if l.KeySource() == "" {
		return errNoKeys
	}
	ring, err := keyring.Load(l.KeySource())
	if err != nil {
		return fmt.Errorf("a restore needs the key that the server last ran with; name it with --keys: %w", err)
	}
	ledgerDirs := []string{l.LedgerDir()}
	if file := l.keyFile(); file != "" {
		ledgerDirs = slices.Compact(append(ledgerDirs, filepath.Dir(file)))
	}
	into, err := l.bucket()
	if err != nil {
		return err
	}
	checked, err := backup.Check(dir, ledgerDirs, ring)
	if err != nil {
		return err
	}
	reached, err := l.reach(ctx, progress)
	if err != nil {
		return err
	}
	if err = checked.Restore(ctx, reached.AdminURL, into); err == nil {
		mail, access := checked.Times()
		restored := "Restored mail as of %s, and accounts, sign-ins and owners' choices as of %s."
		if !checked.HasChoices() {
			restored = "Restored mail and owners' choices as of %s, and accounts and sign-ins as of %s: this ledger is too old to hold choices."
		}
		fmt.Fprintf(progress, restored+" Everyone has a card that says so.\n",
			mail.UTC().Format(time.RFC3339), access.UTC().Format(time.RFC3339))
		if former := checked.FormerFolder(); former != "" {
			fmt.Fprintf(progress, "The files were restored from the backup. This database does not use %s: delete that once no server does.\n", former)
		}
	}
	return errors.Join(err, reached.Close())
}

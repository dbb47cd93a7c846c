//go:build unix

package localdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// majorVersion is the version that made the cluster, or anyMajor if there is none.
func (f folder) majorVersion() (int, error) {
	if _, err := os.Lstat(f.cluster()); errors.Is(err, os.ErrNotExist) {
		return anyMajor, nil
	}
	text, err := os.ReadFile(filepath.Join(f.cluster(), "PG_VERSION"))
	if errors.Is(err, os.ErrNotExist) {
		return 0, fmt.Errorf("%s is not a PostgreSQL cluster: move it away, or pass another --data", f.cluster())
	}
	if err != nil {
		return 0, err
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || major < oldestMajor {
		return 0, fmt.Errorf("%s was not made by PostgreSQL %d or later: move it away, or pass another --data", f.cluster(), oldestMajor)
	}
	return major, nil
}

// requireNoTwin fails if there is a database in a folder whose name is this one's with blanks after
// it, as a setting saved with Windows line ends once made. Only the operator knows which is wanted.
func (f folder) requireNoTwin() error {
	for parent, name := range map[string]string{filepath.Dir(string(f)): filepath.Base(string(f)), string(f): ""} {
		entries, _ := os.ReadDir(parent) // one that cannot be listed shows no twin
		for _, entry := range entries {
			if entry.Name() == name || strings.TrimRight(entry.Name(), " \t\r\n") != name {
				continue
			}
			twin := folder(filepath.Join(parent, entry.Name()))
			if _, err := os.Stat(twin.cluster()); err == nil {
				return fmt.Errorf("there is a database in %q, whose name ends in a blank: if it is the one you want, rename that folder to %q, and otherwise move it away", twin, f)
			}
		}
	}
	return nil
}

// create runs initdb beside the cluster's place and renames the result, so a
// cluster that exists is whole. initdb inherits the running lock, so if it
// outlives this process the next one waits before clearing its work away.
func (s *server) create(ctx context.Context, running *lock) error {
	fmt.Fprintf(s.progress, "Creating the database in %s\n", s.cluster())
	if err := os.RemoveAll(s.staging()); err != nil {
		return err
	}
	if err := os.Mkdir(s.staging(), 0o700); err != nil {
		return err
	}
	staging, err := os.Open(s.staging())
	if err != nil {
		return err
	}
	defer staging.Close()
	if err := s.account.own(staging); err != nil {
		return err
	}

	cmd := s.account.command(ctx, filepath.Join(s.bin, "initdb"),
		"--username=postgres", "--encoding=UTF8", "--locale=C", "--auth-local=trust", "--auth-host=reject", "--no-instructions")
	if s.throwaway {
		cmd.Args = append(cmd.Args, "--no-sync")
	}
	cmd.ExtraFiles = []*os.File{running.file}
	if err := s.account.pointAt(cmd, staging); err != nil {
		return err
	}
	var complaints strings.Builder
	cmd.Stderr = &complaints
	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("initdb: %w\n%s", err, strings.TrimSpace(complaints.String()))
	}

	if err := os.Rename(s.staging(), s.cluster()); err != nil {
		return err
	}
	parent, err := os.Open(string(s.folder))
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

//go:build unix

package localdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// startTimeout leaves room to replay a full write-ahead log on a slow disk.
	startTimeout = 10 * time.Minute
	quietWait    = 3 * time.Second
)

// ensureRunning returns once the server takes connections. Whatever state it
// is found in (starting, stopping, or dead with backends still exiting), it
// soon either takes them or frees the running lock.
func (s *server) ensureRunning(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	started := false
	explain := time.After(quietWait)
	for {
		running, err := tryLock(s.running(), exclusive)
		switch {
		case errors.Is(err, errLocked):
		case err != nil:
			return err
		case started:
			running.release()
			return fmt.Errorf("PostgreSQL did not start. %s ends:\n%s", s.log(), logTail(s.log(), 1024))
		default:
			err := s.start(ctx, running)
			// Closing without unlocking leaves the lock with the server.
			if err := errors.Join(err, running.file.Close()); err != nil {
				return err
			}
			started, explain = true, time.After(quietWait)
		}

		if s.socket.answers(ctx) {
			if err := s.ensureDatabase(ctx); !worthRetrying(err) {
				return err
			}
		}
		select {
		case <-explain:
			fmt.Fprintf(s.progress, "Waiting for PostgreSQL, which may be recovering. Its log is %s\n", s.log())
		default:
		}
		if err := pause(ctx); err != nil {
			return fmt.Errorf("wait for PostgreSQL (see %s): %w", s.log(), err)
		}
	}
}

func (s *server) start(ctx context.Context, running *lock) error {
	if _, err := os.Stat(s.cluster()); errors.Is(err, os.ErrNotExist) {
		if err := s.create(ctx, running); err != nil {
			return fmt.Errorf("create the database in %s: %w", s.folder, err)
		}
	}
	if err := s.removeStalePIDFiles(); err != nil {
		return err
	}
	cluster, err := os.Open(s.cluster())
	if err != nil {
		return err
	}
	defer cluster.Close()
	// This mode is all that guards the socket, and a copy may have lost it.
	if err := cluster.Chmod(0o700); err != nil {
		return err
	}
	log, err := openLog(s.log())
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := s.account.command(context.WithoutCancel(ctx), filepath.Join(s.bin, "postgres"))
	cmd.Stdout, cmd.Stderr = log, log
	cmd.ExtraFiles = []*os.File{running.file}
	if err := s.account.pointAt(cmd, cluster); err != nil {
		return err
	}
	cmd.Args = append(cmd.Args, settings(s.cluster(), s.throwaway)...)
	if s.throwaway {
		dieWithParent(cmd.SysProcAttr)
	}
	launched := make(chan error)
	go func() {
		// To the kernel the parent is this thread, so it must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		launched <- err
		if err == nil {
			_ = cmd.Wait()
		}
	}()
	return <-launched
}

func (s *server) ensureDatabase(ctx context.Context) error {
	conn, err := pgx.Connect(ctx, (&Cluster{socketDir: s.socket.dir}).URL("postgres", "postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var exists bool
	err = conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_database WHERE datname = 'parley')`).Scan(&exists)
	if err == nil && !exists {
		_, err = conn.Exec(ctx, `CREATE DATABASE parley`)
	}
	return err
}

// worthRetrying tells a server that is changing state from a lasting failure.
func worthRetrying(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch refusal.Code {
		case "57P01", "57P02", "57P03": // stopping, crashed, starting
			return true
		case "42P04", "23505": // a killed process's CREATE DATABASE finished first
			return true
		}
		return false
	}
	_, badSettings := errors.AsType[*pgconn.ParseConfigError](err)
	return err != nil && !badSettings
}

//go:build unix

package localdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// folder is a --data folder, by its absolute path.
type folder string

func (f folder) cluster() string { return filepath.Join(string(f), "postgres") }
func (f folder) staging() string { return f.cluster() + ".new" }
func (f folder) log() string     { return f.cluster() + ".log" }
func (f folder) gate() string    { return f.cluster() + ".gate" }
func (f folder) users() string   { return f.cluster() + ".users" }
func (f folder) running() string { return f.cluster() + ".running" }

// server is what it takes to start, reach and stop the PostgreSQL of one folder.
type server struct {
	folder
	account   account
	bin       string
	socket    socket
	progress  io.Writer
	throwaway bool
}

// Open attaches to the folder's server, first creating or starting it if need
// be, and makes sure that the database "parley" exists. The superuser is
// "postgres". ctx bounds the call, not the life of the server.
func Open(ctx context.Context, opts Options) (*Cluster, error) {
	if opts.Dir == "" {
		return nil, errors.New("the data folder's name is empty: pass --data DIR")
	}
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("find the data folder: %w", err)
	}
	if err := folder(dir).requireNoTwin(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	s := &server{folder: folder(dir), progress: opts.Progress, throwaway: opts.Throwaway}
	if s.progress == nil {
		s.progress = io.Discard
	}

	gate, err := waitForLock(ctx, s.gate(), exclusive)
	if err != nil {
		return nil, err
	}
	defer gate.release()

	if s.account, err = accountFor(s.folder); err != nil {
		return nil, err
	}
	major, err := s.majorVersion()
	if err != nil {
		return nil, err
	}
	if s.bin, err = systemSources().find(ctx, major, s.account, s.progress); err != nil {
		return nil, err
	}
	user, err := waitForLock(ctx, s.users(), shared)
	if err != nil {
		return nil, err
	}
	if s.socket, err = socketIn(s.cluster()); err != nil {
		user.release()
		return nil, err
	}
	if err := s.ensureRunning(ctx); err != nil {
		return nil, errors.Join(err, s.leave(user))
	}

	stopTrimming := keepLogShort(s.log())
	return &Cluster{bin: s.bin, socketDir: s.socket.dir, keep: s.keep, close: sync.OnceValue(func() error {
		stopTrimming()
		gate, err := waitForLock(context.Background(), s.gate(), exclusive)
		if err != nil {
			user.release()
			return errors.Join(err, s.socket.close())
		}
		defer gate.release()
		return s.leave(user)
	})}, nil
}

// leave gives up one user's hold, and stops the server if it was the last.
// The caller holds the gate.
func (s *server) leave(user *lock) error {
	user.release()
	inUse, err := isLocked(s.users())
	if err == nil && !inUse {
		err = s.stop()
	}
	return errors.Join(err, s.socket.close())
}

// Stop shuts down the server in a --data folder, if one is running, even if
// someone still has it open.
func Stop(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	s := &server{folder: folder(dir)}
	if s.socket, err = socketIn(s.cluster()); err != nil {
		return err
	}
	return errors.Join(s.stop(), s.socket.close())
}

// IfRunning calls use with the server of a --data folder if it is running, and reports whether it is.
// It starts nothing and changes nothing in the folder. Of the Cluster, only URL may be used.
func IfRunning(ctx context.Context, dir string, use func(*Cluster)) (running bool, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return false, err
	}
	if _, err := folder(dir).majorVersion(); err != nil {
		return false, err
	}
	way, err := socketIn(folder(dir).cluster())
	if err != nil {
		return false, err
	}
	if running = way.answers(ctx); running {
		use(&Cluster{socketDir: way.dir})
	}
	return running, way.close()
}

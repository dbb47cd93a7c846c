//go:build unix

package localdb

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	socketName = ".s.PGSQL." + port
	// maxSocketPath is macOS's limit; Linux allows four bytes more.
	maxSocketPath = 103
)

// socket is a client's way to the server's socket. The server binds it by a
// relative name inside the cluster's folder, so only clients meet the limit on
// a socket path's length. They get round it with a link in a private folder.
type socket struct {
	dir        string
	linkFolder *os.File
}

func socketIn(cluster string) (socket, error) {
	// Clients read a comma as the start of a second host.
	if len(filepath.Join(cluster, socketName)) <= maxSocketPath && !strings.Contains(cluster, ",") {
		return socket{dir: cluster}, nil
	}
	// Not TMPDIR, which may be too long itself.
	path, err := os.MkdirTemp("/tmp", "parley-socket-")
	if err != nil {
		return socket{}, fmt.Errorf("make a short path to the socket in %s: %w", cluster, err)
	}
	linkFolder, err := os.Open(path)
	if err != nil {
		return socket{}, errors.Join(err, os.Remove(path))
	}
	s := socket{dir: filepath.Join(path, "postgres"), linkFolder: linkFolder}
	// systemd's cleaner of old files in /tmp leaves a locked folder alone.
	if err := errors.Join(syscall.Flock(int(linkFolder.Fd()), shared), os.Symlink(cluster, s.dir)); err != nil {
		return socket{}, errors.Join(err, s.close())
	}
	return s, nil
}

// answers reports whether a postmaster is listening.
func (s socket) answers(ctx context.Context) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", filepath.Join(s.dir, socketName))
	if err != nil {
		return false
	}
	_ = conn.Close()
	return true
}

func (s socket) close() error {
	if s.linkFolder == nil {
		return nil
	}
	return errors.Join(os.RemoveAll(s.linkFolder.Name()), s.linkFolder.Close())
}

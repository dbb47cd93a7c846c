//go:build unix

package localdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// account is the OS user that PostgreSQL runs as. The zero value is the
// current user; root, which PostgreSQL refuses, switches to another.
type account struct{ switchTo *syscall.Credential }

func accountFor(f folder) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	// A cluster stays with the user who made it.
	if info, err := os.Stat(f.cluster()); err == nil {
		owner := info.Sys().(*syscall.Stat_t)
		if owner.Uid == 0 {
			return account{}, fmt.Errorf("%s belongs to root, and PostgreSQL will not run as root: give it to the user postgres or nobody with chown -R", f.cluster())
		}
		return account{&syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		u, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.Atoi(u.Uid)
		gid, gidErr := strconv.Atoi(u.Gid)
		if err := errors.Join(uidErr, gidErr); err != nil {
			return account{}, fmt.Errorf("read the ids of user %s: %w", name, err)
		}
		return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil //nolint:gosec // macOS writes nobody's id as -2, meaning it to wrap.
	}
	return account{}, errors.New("PostgreSQL will not run as root, and there is no user postgres or nobody: add one, or run Parley as another user")
}

// command prepares a program to run as the account. It gets a session of its
// own, out of reach of the terminal's Ctrl-C, and none of Parley's secrets or
// the caller's PG* settings.
func (a account) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC"}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: a.switchTo}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// own gives the account a folder that Parley has just made.
func (a account) own(dir *os.File) error {
	if a.switchTo == nil {
		return nil
	}
	return dir.Chown(int(a.switchTo.Uid), int(a.switchTo.Gid))
}

// pointAt tells a PostgreSQL program to work in dir, a child of the data folder.
func (a account) pointAt(cmd *exec.Cmd, dir *os.File) error {
	path := dir.Name()
	if a.switchTo != nil {
		if _, err := os.Stat(inheritedFiles); err == nil {
			// An inherited folder can be entered whatever the modes of the
			// folders above it, and gives no access to them.
			path = filepath.Join(inheritedFiles, strconv.Itoa(3+len(cmd.ExtraFiles)))
			cmd.ExtraFiles = append(cmd.ExtraFiles, dir)
		} else if err := a.openWayTo(filepath.Dir(path)); err != nil {
			return err
		}
	}
	cmd.Args = append(cmd.Args, "-D", path)
	return nil
}

const inheritedFiles = "/proc/self/fd"

// openWayTo lets the account pass through the data folder. The folders above
// are not Parley's to change, so one that is in the way is an error.
func (a account) openWayTo(dataFolder string) error {
	dataFolder, err := filepath.EvalSymlinks(dataFolder)
	if err != nil {
		return err
	}
	for dir := dataFolder; dir != "/"; {
		dir = filepath.Dir(dir)
		info, err := os.Stat(dir)
		if err != nil {
			return err
		}
		if !a.mayEnter(info) {
			return fmt.Errorf("under root PostgreSQL runs as user %d, who cannot enter %s: pass a --data folder outside it, such as /var/lib/parley, or run Parley as another user", a.switchTo.Uid, dir)
		}
	}
	info, err := os.Stat(dataFolder)
	if err != nil {
		return err
	}
	return os.Chmod(dataFolder, info.Mode()|0o011)
}

func (a account) mayEnter(dir os.FileInfo) bool {
	switch owner := dir.Sys().(*syscall.Stat_t); {
	case owner.Uid == a.switchTo.Uid:
		return dir.Mode()&0o100 != 0
	case owner.Gid == a.switchTo.Gid:
		return dir.Mode()&0o010 != 0
	default:
		return dir.Mode()&0o001 != 0
	}
}

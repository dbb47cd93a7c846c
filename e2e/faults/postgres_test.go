//go:build unix

package faults_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

// member is a PostgreSQL server on a private socket.
type member struct {
	t       *testing.T
	dir     string
	process *exec.Cmd
	ended   chan struct{}
}

func newMember(t *testing.T, parent string) *member {
	m := &member{t: t, dir: filepath.Join(parent, "pg")}
	apptest.Must(t, os.Chmod(parent, 0o755))
	t.Cleanup(func() { m.end(syscall.SIGQUIT) })
	return m
}

func urlOf(dirs ...string) string {
	return "postgres://postgres@/parley?host=" + strings.Join(dirs, ",")
}

// asPostgres prepares a program to run as the user whom the package's own cluster runs as.
func (m *member) asPostgres(program string, args ...string) *exec.Cmd {
	command := exec.Command(pgtest.Cluster(m.t).Program(program), args...)
	command.Dir = "/"
	if os.Geteuid() == 0 {
		config, err := pgx.ParseConfig(pgtest.Cluster(m.t).URL("postgres", "postgres"))
		apptest.Must(m.t, err)
		info, err := os.Stat(config.Host)
		apptest.Must(m.t, err)
		owner := info.Sys().(*syscall.Stat_t)
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
	}
	return command
}

// copying makes copies take turns. Each starts with a checkpoint, which can remove the WAL that
// another has yet to reserve.
var copying sync.Mutex

// copyOf replaces the member's files with those of the server at url.
func (m *member) copyOf(url string, options ...string) {
	m.t.Helper()
	copying.Lock()
	defer copying.Unlock()
	apptest.Must(m.t, os.RemoveAll(m.dir))
	backup := exec.Command(pgtest.Cluster(m.t).Program("pg_basebackup"),
		append(options, "--dbname", url, "--pgdata", m.dir, "--checkpoint=fast", "--no-sync", "--no-manifest")...)
	if out, err := backup.CombinedOutput(); err != nil {
		m.t.Fatalf("pg_basebackup: %v\n%s", err, out)
	}
	apptest.Must(m.t, os.RemoveAll(filepath.Join(m.dir, ".s.PGSQL.5432.lock")))
	if as := m.asPostgres("postgres").SysProcAttr; as != nil {
		apptest.Must(m.t, filepath.WalkDir(m.dir, func(path string, _ fs.DirEntry, _ error) error {
			return os.Lchown(path, int(as.Credential.Uid), int(as.Credential.Gid))
		}))
	}
}

// start returns once the server takes connections. Only processes are killed here, and the kernel
// keeps what they wrote, so fsync would cost time and prove nothing.
func (m *member) start(options ...string) {
	m.t.Helper()
	m.process = m.asPostgres("postgres", append([]string{
		"-D", m.dir, "--listen_addresses=", "--unix_socket_directories=" + m.dir, "--fsync=off", "--shared_buffers=128MB",
		"--wal_keep_size=256MB", "--max_connections=200", "--wal_retrieve_retry_interval=50ms", "--log_min_messages=fatal",
	}, options...)...)
	// Every child holds the pipe behind this, so Wait returns once the last has gone.
	var log strings.Builder
	process, ended := m.process, make(chan struct{})
	process.Stderr, m.ended = &log, ended
	apptest.Must(m.t, process.Start())
	go func() { _ = process.Wait(); close(ended) }()
	apptest.Until(m.t, "PostgreSQL starts", func() bool {
		select {
		case <-ended:
			m.t.Fatalf("PostgreSQL ended:\n%s", &log)
		default:
		}
		return m.holds("true")
	})
}

func (m *member) end(signal os.Signal) {
	if m.process != nil {
		_ = m.process.Process.Signal(signal)
		<-m.ended
		m.process = nil
	}
}

func (m *member) ask(into any, expression string) error {
	ctx, cancel := context.WithTimeout(m.t.Context(), apptest.Patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, urlOf(m.dir))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.QueryRow(ctx, "SELECT "+expression).Scan(into)
}

func (m *member) holds(condition string) (yes bool) { return m.ask(&yes, condition) == nil && yes }

func (m *member) until(condition string) {
	m.t.Helper()
	apptest.Until(m.t, condition, func() bool { return m.holds(condition) })
}

func lonePrimary(t *testing.T, parent string, options ...string) *member {
	m := newMember(t, parent)
	m.copyOf(pgtest.Cluster(t).URL("postgres", "postgres"))
	m.start(options...)
	return m
}

// pair is a primary and its synchronous replica.
type pair struct{ primary, replica *member }

const synchronous = "--synchronous_standby_names=*"

func newPair(t *testing.T) *pair {
	p := &pair{lonePrimary(t, pgtest.Dir(t), synchronous), newMember(t, pgtest.Dir(t))}
	p.rebuildReplica()
	return p
}

// url names the replica first, so a node that took any host would fail.
func (p *pair) url() string { return urlOf(p.replica.dir, p.primary.dir) }

func (p *pair) rebuildReplica() {
	p.replica.copyOf(urlOf(p.primary.dir), "--write-recovery-conf")
	p.replica.start(synchronous)
	p.untilInStep()
}

func (p *pair) untilInStep() {
	p.primary.until(`EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming')`)
}

func (p *pair) crash() {
	p.primary.end(os.Kill)
	p.primary.start(synchronous)
	p.untilInStep()
}

func (p *pair) failOver() {
	p.primary.end(os.Kill)
	p.primary, p.replica = p.replica, p.primary
	apptest.Must(p.primary.t, p.primary.ask(nil, `pg_promote()`))
	p.rebuildReplica()
}

const listeners = `FROM pg_stat_activity WHERE application_name = 'parley-listener'`

func (p *pair) untilListening(nodes int) {
	p.primary.until(fmt.Sprintf(`count(*) = %d %s`, nodes, listeners))
}

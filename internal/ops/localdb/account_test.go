//go:build unix

package localdb

import (
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
)

func wantMode(t *testing.T, path string, want os.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if info.Mode().Perm() != want {
		t.Errorf("%s has mode %v, want %v", path, info.Mode().Perm(), want)
	}
}

func TestRootUsesAFolderInsideAPrivateOne(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 || runtime.GOOS != "linux" {
		t.Skip("needs root on Linux")
	}
	private := string(newFolder(t))
	f := folder(filepath.Join(private, "data"))
	c := open(t, f)
	wantMode(t, private, 0o700)
	wantMode(t, string(f), 0o700)

	keys := filepath.Join(string(f), "keys")
	must(t, os.WriteFile(keys, []byte("key"), 0o600))
	_, err := connect(t, c).Exec(t.Context(), "SELECT pg_read_file($1)", keys)
	wantError(t, err, "Permission denied")
}

func TestWithoutProcABlockingFolderIsNamed(t *testing.T) {
	t.Parallel()
	stranger := account{&syscall.Credential{Uid: 54321, Gid: 54321}}
	private, err := os.MkdirTemp("/tmp", "parley-test-")
	must(t, err)
	defer os.RemoveAll(private)
	data := filepath.Join(private, "data")
	must(t, os.Mkdir(data, 0o700))

	wantError(t, stranger.openWayTo(data), private+":", "--data")
	wantMode(t, private, 0o700)

	must(t, stranger.openWayTo(private))
	wantMode(t, private, 0o711)
}

func TestServerDoesNotInheritSecrets(t *testing.T) {
	t.Setenv("PARLEY_KEYS", "hush")
	out, err := account{}.command(t.Context(), "sh", "-c", `printf %s "$PARLEY_KEYS"`).Output()
	if err != nil || len(out) > 0 {
		t.Errorf("got %q, %v", out, err)
	}
}

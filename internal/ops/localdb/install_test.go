//go:build unix

package localdb

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

// fakeInstallation fills bin with programs that only know their version.
func fakeInstallation(t *testing.T, bin string, major int) string {
	t.Helper()
	must(t, os.MkdirAll(bin, 0o700))
	// A child forked while a script is open for writing would make it "busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for _, name := range []string{"postgres", "initdb"} {
		must(t, os.WriteFile(filepath.Join(bin, name), fmt.Appendf(nil, "#!/bin/sh\necho '%s (PostgreSQL) %d.2'\n", name, major), 0o700))
	}
	bin, err := filepath.EvalSymlinks(bin)
	must(t, err)
	return bin
}

// mirror serves something other than the pinned build, and reports what was asked for.
func mirror(t *testing.T) (embeddedpostgres.DownloadProvider, <-chan string) {
	t.Helper()
	asked := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- path.Base(r.URL.Path)
		fmt.Fprint(w, "not the pinned build")
	}))
	t.Cleanup(server.Close)
	return embeddedpostgres.DownloadProvider{BaseURL: server.URL, CacheDir: string(newFolder(t))}, asked
}

func TestChoosesAnInstalledVersion(t *testing.T) {
	t.Parallel()
	v14, v16, v15 := fakeInstallation(t, t.TempDir(), 14), fakeInstallation(t, t.TempDir(), 16), fakeInstallation(t, t.TempDir(), 15)
	links := t.TempDir()
	must(t, os.Symlink(filepath.Join(v16, "postgres"), filepath.Join(links, "postgres")))
	provider, _ := mirror(t)
	s := sources{folders: []string{t.TempDir(), v14, links, v15}, provider: provider}
	for major, want := range map[int]string{anyMajor: v16, 15: v15, 16: v16} {
		if got, err := s.find(t.Context(), major, account{}, io.Discard); got != want {
			t.Errorf("for version %d got %q, %v, want %q", major, got, err, want)
		}
	}
	_, err := s.find(t.Context(), 99, account{}, io.Discard)
	wantError(t, err, "PostgreSQL 99, which made this data folder, is not installed")
}

func TestDownloadIsCheckedAndCached(t *testing.T) {
	t.Parallel()
	provider, asked := mirror(t)
	s := sources{provider: provider}
	a, err := accountFor(newFolder(t))
	must(t, err)
	var progress strings.Builder
	_, err = s.find(t.Context(), 16, a, &progress)
	wantError(t, err, "SHA-256 mismatch", "--database-url")
	if !strings.Contains(progress.String(), "Downloading PostgreSQL 16") {
		t.Fatalf("progress was %q", progress.String())
	}

	// No mock can match the checksum, so leave what a good download would.
	archive := <-asked
	sum, name := pinnedChecksum(t, archive), strings.TrimSuffix(archive, ".tar.gz")
	entry := filepath.Join(provider.CacheDir, name+"-"+sum[:16])
	want := filepath.Join(entry, name, "bin")
	fakeInstallation(t, want, 16)
	must(t, os.WriteFile(filepath.Join(entry, ".complete"), []byte(sum), 0o600))
	progress.Reset()
	if got, err := s.find(t.Context(), 16, a, &progress); got != want || err != nil || progress.Len() > 0 {
		t.Errorf("got %q, %v and progress %q, want %q quietly", got, err, progress.String(), want)
	}

	// This is how the build fails on a system with an older C library.
	syscall.ForkLock.RLock()
	err = os.WriteFile(filepath.Join(want, "postgres"), []byte("#!/bin/sh\necho 'version GLIBC_2.36 not found' >&2; exit 1\n"), 0o700)
	syscall.ForkLock.RUnlock()
	must(t, err)
	for release, advice := range map[string]string{
		"NAME=\"Ubuntu\"\nVERSION_ID=\"22.04\"\nID=ubuntu\nID_LIKE=debian\n": "apt install postgresql-16",
		"ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\n":                     "dnf install postgresql16-server",
		"": "put its programs on PATH",
	} {
		s.system = systemsIn(release)
		_, err := s.find(t.Context(), 16, a, io.Discard)
		wantError(t, err, "GLIBC_2.36", advice)
	}
}

func TestFindsWhatPackagesInstall(t *testing.T) {
	t.Parallel()
	provider, _ := mirror(t)
	for _, layout := range []string{"usr/lib/postgresql/%d/bin", "usr/pgsql-%d/bin", "usr/lib/postgresql%d/bin", "usr/libexec/postgresql%d"} {
		root := t.TempDir()
		older := fakeInstallation(t, filepath.Join(root, fmt.Sprintf(layout, 15)), 15)
		newer := fakeInstallation(t, filepath.Join(root, fmt.Sprintf(layout, 17)), 17)
		s := sources{folders: packageFolders(root), provider: provider}
		for major, want := range map[int]string{anyMajor: newer, 15: older} {
			if got, err := s.find(t.Context(), major, account{}, io.Discard); got != want {
				t.Errorf("for version %d got %q, %v, want %q", major, got, err, want)
			}
		}
	}
}

func pinnedChecksum(t *testing.T, archive string) string {
	t.Helper()
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/fergusstrange/embedded-postgres/v2").Output()
	must(t, err)
	text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "internal", "binaries", "manifest.json"))
	must(t, err)
	var manifest map[string]struct{ SHA256 string }
	must(t, json.Unmarshal(text, &manifest))
	return manifest[archive].SHA256
}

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

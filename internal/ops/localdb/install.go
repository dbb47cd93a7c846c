//go:build unix

package localdb

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"time"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

const (
	// anyMajor stands for the version of a cluster that does not exist yet.
	anyMajor        = 0
	oldestMajor     = 15
	downloadedMajor = 17
)

var pinnedBuilds = map[int]embeddedpostgres.PostgresVersion{
	15: embeddedpostgres.V15,
	16: embeddedpostgres.V16,
	17: embeddedpostgres.V17,
	18: embeddedpostgres.V18,
}

// sources are the places PostgreSQL's programs can come from, best first.
type sources struct {
	folders  []string
	provider embeddedpostgres.DownloadProvider
	// system names the operating system and those that it is like.
	system []string
}

func systemSources() sources {
	s := sources{folders: append(filepath.SplitList(os.Getenv("PATH")), packageFolders("/")...), system: thisSystem()}
	s.provider.Client = &http.Client{Timeout: 30 * time.Minute}
	if os.Geteuid() == 0 {
		// Root's own cache is out of the unprivileged user's reach.
		s.provider.CacheDir = "/var/cache/parley"
	}
	return s
}

// find returns the bin folder of an installation of the wanted major version
// that the account can run.
func (s sources) find(ctx context.Context, want int, a account, progress io.Writer) (string, error) {
	for _, folder := range s.folders {
		if !filepath.IsAbs(folder) {
			continue
		}
		// A link on PATH leads to the folder that has the other programs too.
		postgres, err := filepath.EvalSymlinks(filepath.Join(folder, "postgres"))
		if err != nil {
			continue
		}
		bin := filepath.Dir(postgres)
		major, err := installedMajor(ctx, bin, a)
		if err == nil && major >= oldestMajor && (want == anyMajor || want == major) {
			return bin, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	needed := fmt.Sprintf("PostgreSQL %d, which made this data folder,", want)
	if want == anyMajor {
		want, needed = downloadedMajor, fmt.Sprintf("PostgreSQL %d or later", oldestMajor)
	}
	bin, err := s.download(ctx, want, a, progress)
	if err != nil {
		return "", fmt.Errorf("%s is not installed, and no download would do (%w). %s Or pass --database-url",
			needed, err, installAdvice(s.system, want))
	}
	return bin, nil
}

var versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

func installedMajor(ctx context.Context, bin string, a account) (int, error) {
	if _, err := os.Stat(filepath.Join(bin, "initdb")); err != nil {
		return 0, err
	}
	out, err := a.command(ctx, filepath.Join(bin, "postgres"), "--version").CombinedOutput()
	match := versionLine.FindSubmatch(out)
	if match == nil {
		return 0, fmt.Errorf("%s/postgres does not run: %s", bin, cmp.Or(string(bytes.TrimSpace(out)), fmt.Sprint(err)))
	}
	return strconv.Atoi(string(match[1]))
}

func (s sources) download(ctx context.Context, major int, a account, progress io.Writer) (string, error) {
	version, ok := pinnedBuilds[major]
	if !ok {
		return "", errors.New("no build of that version is pinned")
	}
	request := embeddedpostgres.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH}
	cache := s.provider
	cache.Offline = true
	installation, err := cache.Acquire(ctx, request)
	if err != nil {
		fmt.Fprintf(progress, "Downloading PostgreSQL %d. This happens once.\n", major)
		if installation, err = s.provider.Acquire(ctx, request); err != nil {
			return "", err
		}
	}
	// The lease only guards against pruning the cache, which Parley never does.
	if err := installation.Release(); err != nil {
		return "", err
	}
	if a.switchTo != nil {
		if err := shareWithEveryone(s.provider.CacheDir); err != nil {
			return "", err
		}
	}
	bin := filepath.Join(installation.Dir, "bin")
	if _, err := installedMajor(ctx, bin, a); err != nil {
		return "", fmt.Errorf("its build needs newer or other libraries than this system has: %w", err)
	}
	return bin, nil
}

// shareWithEveryone lets every user read and run what its owner can, since the
// provider unpacks for its caller alone.
func shareWithEveryone(cache string) error {
	root, err := os.OpenRoot(cache)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.Type() == fs.ModeSymlink:
			return err
		case entry.IsDir():
			return root.Chmod(path, 0o755)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		owners := info.Mode() & 0o500
		return root.Chmod(path, info.Mode()|owners>>3|owners>>6)
	})
}

//go:build unix

package localdb

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// packageFolders are where package managers put PostgreSQL's programs, newest first for each.
func packageFolders(root string) (all []string) {
	for _, pattern := range []string{
		"usr/lib/postgresql/*/bin", // Debian and Ubuntu
		"usr/pgsql-*/bin",          // PostgreSQL's own RPMs
		"usr/lib/postgresql*/bin",  // SUSE
		"usr/libexec/postgresql*",  // Alpine
		"opt/homebrew/opt/postgresql*/bin",
		"usr/local/opt/postgresql*/bin",
		"home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	} {
		folders, _ := filepath.Glob(filepath.Join(root, pattern)) // fails only for a bad pattern
		slices.Reverse(folders)
		all = append(all, folders...)
	}
	return all
}

func thisSystem() []string {
	release, _ := os.ReadFile("/etc/os-release") // without it, the advice is general
	return append(systemsIn(string(release)), runtime.GOOS)
}

var systemLine = regexp.MustCompile(`(?m)^ID(?:_LIKE)?=["']?([a-z0-9._ -]*)`)

func systemsIn(osRelease string) (names []string) {
	for _, line := range systemLine.FindAllStringSubmatch(osRelease, -1) {
		names = append(names, strings.Fields(line[1])...)
	}
	return names
}

// installAdvice names the package that holds a major version.
func installAdvice(system []string, major int) string {
	for _, name := range system {
		switch name {
		case "debian", "ubuntu":
			return fmt.Sprintf(`Run "apt install postgresql-%d", after adding the repository at https://www.postgresql.org/download/linux/%s/ if apt lacks it.`, major, name)
		case "rhel", "centos", "fedora":
			return fmt.Sprintf(`Run "dnf install postgresql%d-server", after adding the repository at https://www.postgresql.org/download/linux/redhat/ if dnf lacks it.`, major)
		case "suse":
			return fmt.Sprintf(`Run "zypper install postgresql%d-server".`, major)
		case "alpine":
			return fmt.Sprintf(`Run "apk add postgresql%d".`, major)
		case "darwin":
			return fmt.Sprintf(`Run "brew install postgresql@%d".`, major)
		}
	}
	return fmt.Sprintf("Install the server of PostgreSQL %d, and put its programs on PATH.", major)
}

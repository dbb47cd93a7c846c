//go:build unix

package disk

import (
	"fmt"
	"syscall"
)

// Measure reads the state of the volume that dir is on. Blocks kept for root do not count as free.
func Measure(dir string) (Space, error) {
	var volume syscall.Statfs_t
	if err := syscall.Statfs(dir, &volume); err != nil {
		return Space{}, fmt.Errorf("measuring the free space in %s: %w", dir, err)
	}
	return Space{Free: int64(volume.Bavail) * int64(volume.Bsize), Total: int64(volume.Blocks) * int64(volume.Bsize)}, nil //nolint:gosec,unconvert // the types differ by system
}

// Shared reports whether two folders are on one volume.
func Shared(one, other string) bool {
	var a, b syscall.Stat_t
	return syscall.Stat(one, &a) == nil && syscall.Stat(other, &b) == nil && a.Dev == b.Dev
}

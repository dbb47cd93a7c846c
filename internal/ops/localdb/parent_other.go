//go:build unix && !linux

package localdb

import "syscall"

// dieWithParent does nothing here: the next Close stops a server left behind.
func dieWithParent(*syscall.SysProcAttr) {}

package localdb

import "syscall"

// dieWithParent asks for PostgreSQL's immediate shutdown, which unlike SIGKILL
// frees its shared memory, when the thread that started it ends.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGQUIT }

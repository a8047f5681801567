package pgcluster

import "syscall"

// endWithParent covers a test that panics or times out, and so runs no clean-up.
func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGQUIT }

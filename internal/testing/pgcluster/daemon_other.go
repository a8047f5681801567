//go:build !linux

package pgcluster

import "syscall"

// Only Linux can signal a process when its parent dies.
func endWithParent(*syscall.SysProcAttr) {}

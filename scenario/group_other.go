//go:build !linux && !windows

package scenario

import "syscall"

// ownGroup keeps a terminal's Ctrl-C from a browser.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

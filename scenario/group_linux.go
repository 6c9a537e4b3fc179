package scenario

import "syscall"

// ownGroup keeps a terminal's Ctrl-C from a browser, which still dies with this process.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

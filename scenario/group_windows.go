package scenario

import "syscall"

// ownGroup keeps a console's Ctrl-C from a browser.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

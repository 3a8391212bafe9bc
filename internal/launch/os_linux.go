package launch

import "syscall"

// canRemoveRunning says that an executable may be removed once it has started.
const canRemoveRunning = true

// childAttributes gives a child a process group of its own, and has the kernel
// kill it when the launcher dies.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

//go:build !linux

package launch

import "syscall"

// canRemoveRunning is false because macOS checks a program's signature against
// its file after it has started.
const canRemoveRunning = false

// childAttributes gives a child a process group of its own. A rank learns of
// the launcher's death from the end of its PMI connection.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

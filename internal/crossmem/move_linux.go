package crossmem

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/go-pgas/pgas/internal/plan"
)

// briefBytes are moved in too short a time to tell Go's scheduler about it.
const briefBytes = 128 << 10

func move(id int, write bool, packed []byte, address uintptr, runs []plan.Run) int {
	var remote [MaxRuns]unix.RemoteIovec
	for i, run := range runs {
		remote[i] = unix.RemoteIovec{Base: address + uintptr(run.Offset), Len: run.Bytes}
	}
	local := unix.Iovec{Base: &packed[0]}
	local.SetLen(len(packed))
	call := uintptr(unix.SYS_PROCESS_VM_READV)
	if write {
		call = unix.SYS_PROCESS_VM_WRITEV
	}
	var moved uintptr
	var failure unix.Errno
	if len(packed) <= briefBytes {
		moved, _, failure = unix.RawSyscall6(call, uintptr(id), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), uintptr(len(runs)), 0)
	} else {
		moved, _, failure = unix.Syscall6(call, uintptr(id), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), uintptr(len(runs)), 0)
	}
	if failure != 0 { // the kernel reports an error only if it moved nothing
		return 0
	}
	return int(moved)
}

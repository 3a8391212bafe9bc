package crossmem

import (
	"golang.org/x/sys/unix"

	"github.com/go-pgas/pgas/internal/plan"
)

func move(id int, write bool, packed []byte, address uintptr, runs []plan.Run) (moved int) {
	var remote [MaxRuns]unix.RemoteIovec
	for i, run := range runs {
		remote[i] = unix.RemoteIovec{Base: address + uintptr(run.Offset), Len: run.Bytes}
	}
	local := []unix.Iovec{{Base: &packed[0]}}
	local[0].SetLen(len(packed))
	var err error
	if write {
		moved, err = unix.ProcessVMWritev(id, local, remote[:len(runs)], 0)
	} else {
		moved, err = unix.ProcessVMReadv(id, local, remote[:len(runs)], 0)
	}
	if err != nil { // the kernel reports an error only if it moved nothing
		return 0
	}
	return moved
}

// Package shm is the shared-memory engine. The origin does the work itself in the target's mapped
// memory ([Memory]), under the target's striped locks where atomicity is promised. The package
// also has the other things that ranks on one host share: a [Board] for collectives, an inbox for
// messages, a [Desk] for memory that cannot be mapped, and a record of the job's failure.
package shm

import (
	"sync/atomic"
	"unsafe"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/wait"
)

const cacheLine = 64

// Control is the block of shared memory that each rank has once. All zeros is its initial state.
// Words with different writers are on different cache lines.
type Control struct {
	Bell    wait.BellWords // wakes the rank's callers
	Service wait.BellWords // wakes its background goroutine
	Left    atomic.Bool    // the rank has finished its work
	Card    [3]int64       // by which system calls find the rank's process
	_       [cacheLine - 48]byte
	Failure FailureRecord // used in the control block of the host's first rank only
	Locks   Locks
	Inbox   Inbox
	Desk    Desk
}

// ControlBytes is the size of a control block.
const ControlBytes = int(unsafe.Sizeof(Control{}))

// ControlIn views aligned memory as a control block.
func ControlIn(b []byte) *Control { return view[Control](b) }

// view is the package's one conversion of bytes to a structure, which must hold no pointers.
func view[T any](b []byte) *T {
	var zero *T
	return (*T)(unsafe.Pointer(unsafe.SliceData(b[:unsafe.Sizeof(*zero)])))
}

// FailureRecord tells a host's ranks why the job failed. The first writer wins.
type FailureRecord struct {
	claimed, written atomic.Bool
	rank, length     int32
	code             fault.Code
	text             [16*cacheLine - 17]byte
}

// Write records that rank failed, unless a failure is recorded already.
func (f *FailureRecord) Write(rank int, code fault.Code, text string) {
	if f.claimed.CompareAndSwap(false, true) {
		f.rank, f.code, f.length = int32(rank), code, int32(copy(f.text[:], text))
		f.written.Store(true)
	}
}

// Read returns the recorded failure.
func (f *FailureRecord) Read() (rank int, code fault.Code, text string, ok bool) {
	if !f.written.Load() {
		return 0, 0, "", false
	}
	return int(f.rank), f.code, string(f.text[:f.length]), true
}

package link

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxTransfer bounds each buffer of one system call, which the scheduler cannot preempt.
const maxTransfer = 1 << 20

// A direction holds the system calls that move bytes one way.
type direction struct {
	single, vector, flags uintptr
}

func receiving() direction { return direction{unix.SYS_RECVFROM, unix.SYS_RECVMSG, 0} }
func sending() direction   { return direction{unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.MSG_NOSIGNAL} }

// transfer moves head and then tail, which are not both empty, through a non-blocking socket.
//
// The buffers may be on a stack. Their addresses stay pointers until the argument list of
// RawSyscall6, which the compiler keeps alive and during which the stack cannot move, and the
// kernel does not retain them.
func (d direction) transfer(fd int, head, tail []byte) (int, syscall.Errno) {
	if len(head) == 0 {
		head, tail = tail, nil
	}
	if len(head) > maxTransfer {
		head, tail = head[:maxTransfer], nil
	}
	tail = tail[:min(len(tail), maxTransfer)]
	if len(tail) == 0 {
		n, _, errno := syscall.RawSyscall6(d.single, uintptr(fd),
			uintptr(unsafe.Pointer(&head[0])), uintptr(len(head)), d.flags, 0, 0)
		return int(n), errno
	}
	parts := [2]unix.Iovec{{Base: &head[0]}, {Base: &tail[0]}}
	parts[0].SetLen(len(head))
	parts[1].SetLen(len(tail))
	message := unix.Msghdr{Iov: &parts[0], Iovlen: 2}
	n, _, errno := syscall.RawSyscall6(d.vector, uintptr(fd), uintptr(unsafe.Pointer(&message)), d.flags, 0, 0, 0)
	return int(n), errno
}

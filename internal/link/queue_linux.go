package link

import (
	"encoding/binary"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An event is a ready descriptor, as epoll reports it.
type event = unix.EpollEvent

func descriptorOf(e *event) int { return int(e.Fd) }

func openQueue() (int, error) { return unix.EpollCreate1(unix.EPOLL_CLOEXEC) }

// openAlarm returns a descriptor that is readable from alarmRing until alarmReset.
func openAlarm() (int, error) { return unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK) }

func alarmRing(alarm int) {
	var increment [8]byte
	binary.NativeEndian.PutUint64(increment[:], 1)
	_, _ = unix.Write(alarm, increment[:]) // the count cannot fill up
}

func alarmReset(alarm int) {
	var count [8]byte
	_, _ = unix.Read(alarm, count[:]) // fails only if another sleeper was first
}

// changeInterest changes what the queue reports fd for.
func changeInterest(queue, fd int, from, to Interest) error {
	wanted := unix.EpollEvent{Fd: int32(fd)}
	if to&Readable != 0 {
		wanted.Events |= unix.EPOLLIN
	}
	if to&Writable != 0 {
		wanted.Events |= unix.EPOLLOUT
	}
	operation := unix.EPOLL_CTL_MOD
	if from == 0 {
		operation = unix.EPOLL_CTL_ADD
	} else if to == 0 {
		operation = unix.EPOLL_CTL_DEL
	}
	return unix.EpollCtl(queue, operation, fd, &wanted)
}

// readyEvents fills the start of events, which is not empty, without sleeping.
func readyEvents(queue int, events []event) int {
	n, _, errno := syscall.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(queue),
		uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), 0, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(n)
}

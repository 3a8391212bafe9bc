package link

import "golang.org/x/sys/unix"

// An event is a ready descriptor, as kqueue reports it.
type event = unix.Kevent_t

func descriptorOf(e *event) int { return int(e.Ident) }

// openQueue needs no close-on-exec flag: a child does not inherit a kqueue.
func openQueue() (int, error) { return unix.Kqueue() }

// openAlarm returns a descriptor that is readable from alarmRing until alarmReset.
func openAlarm() (int, error) {
	alarm, err := unix.Kqueue()
	if err != nil {
		return 0, err
	}
	if err := submit(alarm, event{Filter: unix.EVFILT_USER, Flags: unix.EV_ADD | unix.EV_CLEAR}); err != nil {
		_ = unix.Close(alarm)
		return 0, err
	}
	return alarm, nil
}

func alarmRing(alarm int) {
	_ = submit(alarm, event{Filter: unix.EVFILT_USER, Fflags: unix.NOTE_TRIGGER})
}

func alarmReset(alarm int) {
	var rung [1]event
	readyEvents(alarm, rung[:])
}

// changeInterest changes what the queue reports fd for.
func changeInterest(queue, fd int, from, to Interest) error {
	for interest, filter := range map[Interest]int16{Readable: unix.EVFILT_READ, Writable: unix.EVFILT_WRITE} {
		if (from^to)&interest == 0 {
			continue
		}
		change := event{Ident: uint64(fd), Filter: filter, Flags: unix.EV_DELETE}
		if to&interest != 0 {
			change.Flags = unix.EV_ADD
		}
		if err := submit(queue, change); err != nil {
			return err
		}
	}
	return nil
}

func submit(queue int, change event) error {
	_, err := unix.Kevent(queue, []event{change}, nil, nil)
	return err
}

// readyEvents fills the start of events, which is not empty, without sleeping.
func readyEvents(queue int, events []event) int {
	n, err := unix.Kevent(queue, nil, events, &unix.Timespec{})
	if err != nil {
		return 0
	}
	return n
}

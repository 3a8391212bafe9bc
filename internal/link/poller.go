package link

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// maxEvents bounds the streams that one poll reports. The kernel takes ready ones in turn.
const maxEvents = 64

// A poller finds the watched sockets that are ready, through a level-triggered kernel queue.
// Its alarm is not in that queue, so that only a poll which sleeps can consume a wake.
type poller struct {
	guard        guard
	queue, alarm int
	used         atomic.Bool // whether a socket was ever watched

	mu      sync.Mutex // guards watched, and the queue's interests
	watched map[int]watched
}

type watched struct {
	socket   *Socket
	interest Interest
}

func newPoller() (*poller, error) {
	queue, err := openQueue()
	if err != nil {
		return nil, fmt.Errorf("opening the TCP link's poller: %w", err)
	}
	alarm, err := openAlarm()
	if err != nil {
		_ = unix.Close(queue)
		return nil, fmt.Errorf("opening the TCP link's alarm: %w", err)
	}
	return &poller{guard: newGuard(), queue: queue, alarm: alarm, watched: map[int]watched{}}, nil
}

func (p *poller) add(s *Socket, interest Interest) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.guard.isShut() {
		return net.ErrClosed
	}
	p.watched[s.fd] = watched{socket: s}
	return p.change(s, interest)
}

// change is called with mu held.
func (p *poller) change(s *Socket, interest Interest) error {
	w := p.watched[s.fd]
	if w.socket != s || w.interest == interest {
		return nil
	}
	p.used.Store(true)
	err := changeInterest(p.queue, s.fd, w.interest, interest)
	if err == nil {
		p.watched[s.fd] = watched{s, interest}
	}
	return err
}

func (p *poller) watch(s *Socket, interest Interest) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.change(s, interest) != nil {
		// The kernel is out of memory. Break the stream rather than leave its peer waiting.
		_ = unix.Shutdown(s.fd, unix.SHUT_RDWR)
	}
}

// remove is called once for every socket, after its guard is shut and before its descriptor closes.
func (p *poller) remove(s *Socket) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w := p.watched[s.fd]; w.interest != 0 {
		_ = changeInterest(p.queue, s.fd, w.interest, 0) // closing the descriptor does the rest
	}
	delete(p.watched, s.fd)
}

func (p *poller) poll(ready []Conn, timeout time.Duration) []Conn {
	if timeout <= 0 && !p.used.Load() || !p.guard.enter() {
		return ready
	}
	if timeout > 0 {
		p.sleep(timeout)
	}
	var events [maxEvents]event
	n := 0
	if room := min(cap(ready)-len(ready), maxEvents); room > 0 {
		n = readyEvents(p.queue, events[:room])
	}
	p.guard.leave()
	if n == 0 {
		return ready
	}
	return p.appendSockets(ready, events[:n])
}

func (p *poller) appendSockets(ready []Conn, events []event) []Conn {
	first := len(ready)
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range events {
		// A socket may have been closed since, and kqueue reports each interest on its own.
		w := p.watched[descriptorOf(&events[i])]
		both := w.interest == Readable|Writable
		if w.interest != 0 && (!both || !slices.Contains(ready[first:], Conn(w.socket))) {
			ready = append(ready, w.socket)
		}
	}
	return ready
}

func (p *poller) sleep(timeout time.Duration) {
	fds := [2]unix.PollFd{{Fd: int32(p.queue), Events: unix.POLLIN}, {Fd: int32(p.alarm), Events: unix.POLLIN}}
	if sleepOn(fds[:], timeout) && fds[1].Revents != 0 {
		alarmReset(p.alarm)
		if p.guard.isShut() {
			alarmRing(p.alarm) // closing wakes every sleeper
		}
	}
}

func (p *poller) wake() {
	if p.guard.enter() {
		alarmRing(p.alarm)
		p.guard.leave()
	}
}

// close is called once, after every socket has been removed.
func (p *poller) close() error {
	p.guard.shut()
	alarmRing(p.alarm)
	<-p.guard.vacated
	return errors.Join(unix.Close(p.queue), unix.Close(p.alarm))
}

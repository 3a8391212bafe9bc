package link

import "sync/atomic"

// A guard keeps descriptors open while system calls use them, so that a call which races with a
// close cannot reach whatever is given the same number next. It never blocks a user.
type guard struct {
	// users counts the calls in progress, plus shutBit once no more may start.
	users atomic.Int64
	// vacated is closed when the guard is shut and its last user has left.
	vacated chan struct{}
}

const shutBit = 1 << 62

func newGuard() guard { return guard{vacated: make(chan struct{})} }

// enter reports whether the descriptors may be used, until leave.
func (g *guard) enter() bool {
	for {
		users := g.users.Load()
		if users&shutBit != 0 {
			return false
		}
		if g.users.CompareAndSwap(users, users+1) {
			return true
		}
	}
}

func (g *guard) leave() {
	if g.users.Add(-1) == shutBit {
		close(g.vacated)
	}
}

// shut refuses new users. It returns true to one caller, who closes the descriptors once the
// guard is vacated.
func (g *guard) shut() bool {
	users := g.users.Or(shutBit)
	if users == 0 {
		close(g.vacated)
	}
	return users&shutBit == 0
}

func (g *guard) isShut() bool { return g.users.Load()&shutBit != 0 }
func (g *guard) inUse() bool  { return g.users.Load()&^shutBit != 0 }

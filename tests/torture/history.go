package torture

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"
)

// verb is a call on a cell, which is a number, or on a mutex.
type verb int64

const (
	fetchAdd verb = iota
	swap
	compareAndSwap
	accumulate // and its flush
	read
	lock
	tryLock
	unlock
)

func (v verb) String() string {
	return [...]string{"fetch-add", "swap", "compare-and-swap", "accumulate", "read", "lock", "try-lock", "unlock"}[v]
}

// event is one finished call.
type event struct {
	verb                       verb
	object, client             int64
	operand, expected, outcome int64 // the outcome of a try-lock is 1 if it took the mutex
	began, ended               int64
}

const eventWords = 8

func (e event) words() []int64 {
	return []int64{int64(e.verb), e.object, e.client, e.operand, e.expected, e.outcome, e.began, e.ended}
}

func eventOf(w []int64) event { return event{verb(w[0]), w[1], w[2], w[3], w[4], w[5], w[6], w[7]} }

// step says whether the event is possible in a state, and what state it leaves. That of a cell is
// its value; that of a mutex is 0, or its holder plus one.
func (e event) step(state int64) (possible bool, next int64) {
	switch e.verb {
	case fetchAdd:
		return e.outcome == state, state + e.operand
	case swap:
		return e.outcome == state, e.operand
	case compareAndSwap:
		if state == e.expected {
			return e.outcome == state, e.operand
		}
	case accumulate:
		return true, state + e.operand
	case tryLock:
		if e.outcome == 0 { // which a mere waiter can cause
			return true, state
		}
		fallthrough
	case lock:
		return state == 0, e.client + 1
	case unlock:
		return state == e.client+1, 0
	}
	return e.outcome == state, state
}

// linearizable returns an error unless each object's calls can have taken effect one at a time,
// each at some moment between its beginning and its end.
func linearizable(history []event) error {
	model := porcupine.Model{
		Init: func() any { return int64(0) },
		Step: func(state, call, _ any) (bool, any) { return call.(event).step(state.(int64)) },
	}
	byObject := map[int64][]porcupine.Operation{}
	for _, e := range slices.SortedFunc(slices.Values(history), func(a, b event) int { return cmp.Compare(a.began, b.began) }) {
		byObject[e.object] = append(byObject[e.object], porcupine.Operation{ClientId: int(e.client), Input: e, Call: e.began, Return: e.ended})
	}
	for _, object := range slices.Sorted(maps.Keys(byObject)) {
		if calls := byObject[object]; !porcupine.CheckOperations(model, calls) {
			var text strings.Builder
			for _, call := range calls {
				e := call.Input.(event)
				fmt.Fprintf(&text, "\n%d..%d ns: client %d: %v %d (expecting %d) = %d",
					e.began-calls[0].Call, e.ended-calls[0].Call, e.client, e.verb, e.operand, e.expected, e.outcome)
			}
			return fmt.Errorf("%w: the history of object %d is not linearizable:%s", ErrWrong, object, &text)
		}
	}
	return nil
}

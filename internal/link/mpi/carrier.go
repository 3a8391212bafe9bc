//go:build mpi

package mpi

/*
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>

// A transfer is one non-blocking call and the memory that it uses. MPI keeps no pointer to Go's
// heap: besides cgo's rules, its cache of registered memory would not see Go release pages.
typedef struct {
	MPI_Request request;
	int rank, length, done;
	uint64_t data[];
} transfer;

static int test(transfer *t) { return t->done ? MPI_SUCCESS : MPI_Test(&t->request, &t->done, MPI_STATUS_IGNORE); }

static int start_send(MPI_Comm comm, transfer *t) {
	t->done = 0;
	int code = MPI_Isend(t->data, t->length, MPI_BYTE, t->rank, 0, comm, &t->request);
	return code != MPI_SUCCESS ? code : test(t);
}

// start_receive leaves a rank of -1 if no message waits.
static int start_receive(MPI_Comm comm, transfer *t, int capacity) {
	int found;
	MPI_Message message;
	MPI_Status status;
	t->rank = -1;
	int code = MPI_Improbe(MPI_ANY_SOURCE, 0, comm, &found, &message, &status);
	if (code != MPI_SUCCESS || !found) return code;
	t->rank = status.MPI_SOURCE, t->done = 0;
	MPI_Get_count(&status, MPI_BYTE, &t->length);
	return MPI_Imrecv(t->data, capacity, MPI_BYTE, &message, &t->request);
}

// The data are the ranks' lengths, their offsets, and then their bytes.
static int start_allgather(MPI_Comm comm, transfer *t, int size) {
	int *lengths = (int *)t->data;
	t->done = 0;
	return MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, lengths + 2 * size, lengths, lengths + size, MPI_BYTE, comm, &t->request);
}

// The data are a count for each rank, and then room for the sum of those for this one.
static int start_count(MPI_Comm comm, transfer *t, int size) {
	t->done = 0;
	return MPI_Ireduce_scatter_block(t->data, t->data + size, 1, MPI_UINT64_T, MPI_SUM, comm, &t->request);
}
*/
import "C"

import (
	"fmt"
	"math"
	"slices"
	"unsafe"
)

const (
	// frameBytes is the longest message. Several are in flight, so that copying overlaps sending.
	frameBytes = 128 << 10
	// mostInFlight frames may be on their way to one rank. Later writes wait, and share frames.
	mostInFlight = 8
	// mostSpare buffers are kept for reuse.
	mostSpare = 32
	// receiveBatch bounds the receives begun in one step, so that sending gets its turn.
	receiveBatch = 16
)

// communicator is the [carrier] that calls MPI.
type communicator struct {
	comm    C.MPI_Comm
	ownsMPI bool
	rank    int

	sends, receives []*C.transfer // unfinished, oldest first
	spare           []*C.transfer
	late            []C.int  // scratch: the ranks whose oldest receive is unfinished
	inFlight        []uint8  // by rank
	sent            []uint64 // frames, by rank
	received        uint64
}

func allocate(bytes int) *C.transfer {
	return (*C.transfer)(C.malloc(C.size_t(C.sizeof_transfer + bytes)))
}

func dataOf[T any](t *C.transfer, n int) []T {
	return unsafe.Slice((*T)(unsafe.Add(unsafe.Pointer(t), C.sizeof_transfer)), n)
}

// next returns the spare buffer that take will remove.
func (c *communicator) next() *C.transfer {
	if len(c.spare) == 0 {
		c.spare = append(c.spare, allocate(frameBytes))
	}
	return c.spare[len(c.spare)-1]
}

func (c *communicator) take() *C.transfer {
	t := c.next()
	c.spare = c.spare[:len(c.spare)-1]
	return t
}

func (c *communicator) recycle(t *C.transfer) {
	if len(c.spare) < mostSpare {
		c.spare = append(c.spare, t)
	} else {
		C.free(unsafe.Pointer(t))
	}
}

func (c *communicator) position() (rank, size int) { return c.rank, len(c.sent) }

func (c *communicator) buffer(rank int) []byte {
	if c.inFlight[rank] == mostInFlight {
		return nil
	}
	return dataOf[byte](c.next(), frameBytes)
}

func (c *communicator) send(rank int, frame []byte) error {
	t := c.take()
	t.rank, t.length = C.int(rank), C.int(len(frame))
	c.sends = append(c.sends, t)
	c.inFlight[rank]++
	c.sent[rank]++
	return result("MPI_Isend", C.start_send(c.comm, t))
}

func (c *communicator) sending() bool { return len(c.sends) > 0 }

func (c *communicator) progress(deliver func(rank int, frame []byte)) (moved bool, err error) {
	finished := func(t *C.transfer) bool {
		if err == nil && t.done == 0 {
			err = result("MPI_Test", C.test(t))
		}
		moved = moved || t.done != 0
		return err == nil && t.done != 0
	}
	for range receiveBatch {
		if err := result("MPI_Improbe", C.start_receive(c.comm, c.next(), frameBytes)); err != nil {
			return false, err
		} else if c.next().rank < 0 {
			break
		}
		c.receives, moved = append(c.receives, c.take()), true
	}
	c.late = c.late[:0]
	c.receives = slices.DeleteFunc(c.receives, func(t *C.transfer) bool {
		if slices.Contains(c.late, t.rank) {
			return false
		} else if !finished(t) {
			c.late = append(c.late, t.rank)
			return false
		}
		deliver(int(t.rank), dataOf[byte](t, int(t.length)))
		c.received++
		c.recycle(t)
		return true
	})
	c.sends = slices.DeleteFunc(c.sends, func(t *C.transfer) bool {
		if !finished(t) {
			return false
		}
		c.inFlight[t.rank]--
		c.recycle(t)
		return true
	})
	return moved, err
}

// begun returns the collective that tests t, and frees it after read.
func begun(call string, code C.int, t *C.transfer, read func() []byte) collective {
	return func() ([]byte, bool, error) {
		if code == C.MPI_SUCCESS {
			code = C.test(t)
		}
		if code != C.MPI_SUCCESS || t.done == 0 {
			return nil, false, result(call, code)
		}
		defer C.free(unsafe.Pointer(t))
		return read(), true, nil
	}
}

func (c *communicator) allgather(mine []byte, lengths []int) collective {
	size, total := len(lengths), 0
	for _, n := range lengths {
		total += n
	}
	if total > math.MaxInt32 {
		return func() ([]byte, bool, error) {
			return nil, false, fmt.Errorf("an exchange of %d bytes is more than MPI can count", total)
		}
	}
	tableBytes := 2 * size * C.sizeof_int
	t := allocate(tableBytes + total)
	table, joined := dataOf[C.int](t, 2*size), dataOf[byte](t, tableBytes+total)[tableBytes:]
	offset := 0
	for rank, n := range lengths {
		table[rank], table[size+rank] = C.int(n), C.int(offset)
		offset += n
	}
	copy(joined[table[size+c.rank]:], mine)
	return begun("MPI_Iallgatherv", C.start_allgather(c.comm, t, C.int(size)), t, func() []byte { return slices.Clone(joined) })
}

// drain learns how many frames were sent to this rank in all, and waits for them.
func (c *communicator) drain() collective {
	size := len(c.sent)
	t := allocate(8 * (size + 1))
	counts := dataOf[uint64](t, size+1)
	copy(counts, c.sent)
	var expected uint64
	count := begun("MPI_Ireduce_scatter_block", C.start_count(c.comm, t, C.int(size)), t, func() []byte {
		expected = counts[size]
		return nil
	})
	counted := false
	return func() (_ []byte, done bool, err error) {
		if !counted {
			_, counted, err = count()
		}
		return nil, counted && c.received == expected && !c.sending(), err
	}
}

func (c *communicator) close() error {
	for _, t := range c.spare {
		C.free(unsafe.Pointer(t))
	}
	c.spare = nil
	comm := c.comm // cgo may not see the rest of c
	if err := result("MPI_Comm_free", C.MPI_Comm_free(&comm)); err != nil || !c.ownsMPI {
		return err
	}
	return result("MPI_Finalize", C.MPI_Finalize())
}

func (c *communicator) abort(code int) { C.MPI_Abort(c.comm, C.int(code)) }

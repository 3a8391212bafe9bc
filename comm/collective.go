package comm

import (
	"slices"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
)

// Element is any type that can be sent: Go's integers, floats and complex numbers.
type Element = kernel.Element

// Op is a way to combine elements.
type Op = kernel.Op

// The reductions. Complex numbers have only Sum and Prod; the logical and bitwise ones are for
// integers.
const (
	Sum        = kernel.Sum
	Prod       = kernel.Prod
	Min        = kernel.Min
	Max        = kernel.Max
	AbsMin     = kernel.AbsMin // the least magnitude
	AbsMax     = kernel.AbsMax // the greatest magnitude
	LogicalAnd = kernel.LogicalAnd
	LogicalOr  = kernel.LogicalOr
	LogicalXor = kernel.LogicalXor
	BitAnd     = kernel.BitAnd
	BitOr      = kernel.BitOr
	BitXor     = kernel.BitXor
)

// Call identifies a collective call of a library or program that is built on this one. Its Name
// and its Detail, which spells the arguments that matter, must be the same on all ranks. Its Err
// is the caller's reason why the call must fail, or nil.
type Call = job.Call

// Barrier returns when all ranks have called it (MPI_Barrier).
func (c *Comm) Barrier() error { return c.Agree(Call{Name: "comm.Barrier"}) }

// Agree is a barrier that fails on all ranks if they are in different calls, or if the call has an
// error on any of them.
func (c *Comm) Agree(call Call) error { return c.group().Agree(call) }

// Broadcast copies the data of rank root to all ranks, whose slices have the same length
// (MPI_Bcast, GA_Brdcst).
func Broadcast[T Element](c *Comm, data []T, root int) error {
	return c.group().Broadcast(Call{Name: "comm.Broadcast"}, kernel.KindOf[T](), kernel.Bytes(data), root)
}

// Allreduce combines the ranks' data element by element, in place (MPI_Allreduce, GA_Dgop). All
// ranks get the same bits, as does every run on the same arrangement of ranks and hosts.
func Allreduce[T Element](c *Comm, op Op, data []T) error {
	return c.group().Allreduce(Call{Name: "comm.Allreduce"}, op, kernel.KindOf[T](), kernel.Bytes(data))
}

// Reduce is [Allreduce] of one value, and returns the result.
func Reduce[T Element](c *Comm, op Op, value T) (T, error) {
	data := [1]T{value}
	err := Allreduce(c, op, data[:])
	return data[0], err
}

// Allgather returns the ranks' slices, which have the same length, one after another
// (MPI_Allgather).
func Allgather[T Element](c *Comm, mine []T) ([]T, error) {
	all := make([]T, len(mine)*c.Size())
	if err := c.group().Allgather(Call{Name: "comm.Allgather"}, kernel.KindOf[T](), kernel.Bytes(mine), kernel.Bytes(all)); err != nil {
		return nil, err
	}
	return all, nil
}

// AllgatherInto is [Allgather] into the start of all, and allocates nothing on one host. Mine must
// not overlap all, unless it is the caller's own place there.
func AllgatherInto[T Element](c *Comm, all, mine []T) error {
	call := Call{Name: "comm.AllgatherInto"}
	if len(mine) > len(all)/max(c.Size(), 1) {
		call.Err = fault.Range.Errorf("%d elements from each of %d ranks, and room for %d", len(mine), c.Size(), len(all))
		mine = nil
	}
	return c.group().Allgather(call, kernel.KindOf[T](), kernel.Bytes(mine), kernel.Bytes(all[:len(mine)*c.Size()]))
}

// AllgatherRagged returns each rank's slice, of whatever length (MPI_Allgatherv).
func AllgatherRagged[T Element](c *Comm, mine []T) ([][]T, error) {
	call, lengths := Call{Name: "comm.AllgatherRagged"}, make([]int, c.Size())
	if err := c.group().Allgather(call, kernel.Mixed, kernel.Bytes([]int{len(mine)}), kernel.Bytes(lengths)); err != nil {
		return nil, err
	}
	// The pieces are laid out in zeros and merged, so that one long slice does not pad all others.
	total := 0
	starts := make([]int, len(lengths))
	for rank, n := range lengths {
		starts[rank], total = total, total+n
	}
	all := make([]T, total)
	copy(all[starts[c.Rank()]:], mine)
	call.Detail = kernel.KindOf[T]().String()
	if err := c.group().Allreduce(call, BitOr, kernel.Uint8, kernel.Bytes(all)); err != nil {
		return nil, err
	}
	parts := make([][]T, len(lengths))
	for rank, n := range lengths {
		parts[rank] = slices.Clip(all[starts[rank]:][:n])
	}
	return parts, nil
}

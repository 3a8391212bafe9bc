package ga

import (
	"cmp"
	"slices"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/strided"
)

// Mirrored reports whether each host has a copy of the array (GA_Is_mirrored).
func (a *Array[T]) Mirrored() bool { return a.dist != nil && a.dist.mirrored }

// Replica reports whether the caller's copy of a mirrored array is other than rank 0's. Calls that
// make one result of an array, such as a dot product or a file, read rank 0's copy.
func (a *Array[T]) Replica() bool { return a.dist != nil && a.dist.replica }

// Merge replaces every copy of a mirrored array with the sum of them all (GA_Merge_mirrored). The
// copies then have the same bits. It is collective.
func (a *Array[T]) Merge() error {
	call := comm.Call{Name: "ga.Merge", Detail: a.label, Err: a.checkMirrored()}
	if err := a.open(call); err != nil {
		return err
	}
	if _, hosts := a.rt.Comm().Hosts(); hosts == 1 {
		return nil
	}
	sum, err := New[T](a.rt, a.shape)
	if err != nil {
		return fault.In(call.Name, err)
	}
	call.Err = a.addTo(sum)
	if err = a.rt.Agree(call); err == nil {
		call.Err = a.Access(sum.GetBlock)
		err = a.rt.Agree(call)
	}
	return cmp.Or(err, sum.Destroy())
}

// MergeInto sets dst to the sum of the copies of a mirrored array, which stay as they are
// (NGA_Merge_distr_patch). Dst has the same shape and group, and is not mirrored. It is collective.
func (a *Array[T]) MergeInto(dst *Array[T]) error {
	call := comm.Call{Name: "ga.MergeInto", Err: cmp.Or(a.checkMirrored(), dst.Err())}
	if call.Err == nil {
		switch call.Detail = a.label + ", " + dst.label; {
		case dst.Mirrored() || dst.rt.Comm() != a.rt.Comm():
			call.Err = fault.Argument.Errorf("%s must be on the group of %s, and not mirrored", dst.label, a.label)
		case !slices.Equal(a.shape, dst.shape):
			call.Err = fault.Argument.Errorf("%s has shape %s, and %s has %s", a.label, fault.Ints(a.shape), dst.label, fault.Ints(dst.shape))
		}
	}
	return a.collective(call, func() error {
		if err := dst.Zero(); err != nil {
			return err
		}
		return a.addTo(dst)
	})
}

func (a *Array[T]) addTo(sum *Array[T]) error {
	return a.Access(func(box Box, data strided.Block[T]) error { return sum.AccBlock(box, 1, data) })
}

func (a *Array[T]) checkMirrored() error {
	if err := a.Err(); err != nil || a.dist.mirrored {
		return err
	}
	return fault.Argument.Errorf("%s is not mirrored", a.label)
}

package win

import (
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/settings"
)

// AllocateShared is [Allocate] for ranks on one host that also load and store each other's
// elements (MPI_Win_allocate_shared). Each rank's part directly follows that of the rank before,
// unless the window is [Noncontiguous].
func AllocateShared[T Element](c *comm.Comm, n int, options ...Option) (*Window[T], error) {
	w := newWindow[T](c, Shared, "win.AllocateShared", options)
	size, err := bytesIn[T](n)
	w.object(err)
	w.object(w.checkSharing())
	if w.scattered {
		w.call.Detail += ", noncontiguous"
		return w.unless(w.expose(job.Offer{Size: size}))
	}
	return w.unless(w.exposeContiguous(size))
}

func (w *window) checkSharing() error {
	for member, rank := range w.group.Members() {
		if member != w.group.Me() && (w.engines&settings.Shm == 0 || !w.group.Owner().SharesHost(rank)) {
			return fault.Engine.Errorf("rank %d from rank %d: shm: %s; pt2pt: it cannot share memory", member, w.group.Me(), w.whyNotShm(member))
		}
	}
	return nil
}

// exposeContiguous has rank 0 allocate for all, and divides that piece among the targets.
func (w *window) exposeContiguous(size int) error {
	sizes := make([]int, len(w.targets))
	if err := w.group.Allgather(w.call, kernel.Mixed, kernel.BytesOf(&size), kernel.Bytes(sizes)); err != nil {
		return err
	}
	total := 0
	for rank := 0; rank < len(sizes) && w.group.Me() == 0; rank++ {
		total = min(total+sizes[rank], plan.Limit) // more than any host has
	}
	if err := w.expose(job.Offer{Size: total}); err != nil {
		return err
	}
	rest := w.targets[0].Memory
	w.whole = rest.Bytes
	for rank, size := range sizes {
		t := &w.targets[rank]
		t.Memory, t.size = rest, size
		t.Bytes = rest.Bytes[:size:size]
		rest.Bytes, rest.Address = rest.Bytes[size:], rest.Address+uintptr(size)
	}
	return nil
}

// Shared returns a rank's elements for loads and stores (MPI_Win_shared_query). That always works
// on a shared window, and on others wherever the rank is not [Window.Remote]. The slice must not be
// used after the window is freed or the job ends.
func (w *Window[T]) Shared(rank int) ([]T, error) {
	err := w.checkRank(rank)
	switch {
	case err != nil:
	case w.targets[rank].remote:
		err = fault.Engine.Errorf("the memory of rank %d is not mapped", rank)
	default:
		return kernel.Cast[T](w.targets[rank].Bytes), nil
	}
	return nil, w.failed("Shared", err)
}

// SharedAll is [Window.Shared] for all ranks at once, on a contiguous shared window.
func (w *Window[T]) SharedAll() ([]T, error) {
	switch {
	case w.Freed():
		return nil, w.failed("SharedAll", fault.Freed)
	case w.flavour != Shared || w.scattered:
		return nil, w.failed("SharedAll", fault.Argument.Errorf("the window is not both shared and contiguous"))
	}
	return kernel.Cast[T](w.whole), nil
}

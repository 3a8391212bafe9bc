package conformance

import (
	"cmp"
	"slices"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

// Every rank opens the last rank's part of a shared window as its own, and so that one part is
// reached through many windows and ranks at once.
func windowsOverAnotherRanksMemoryAreAtomic(r *jobtest.Rank) {
	const length, rounds = 3000, 60
	hostOf, _ := r.Hosts()
	host, err := r.Split(hostOf[r.Rank()], r.Rank())
	r.NoError(err)
	last, ones := host.Size()-1, slices.Repeat([]int{1}, length)
	for _, options := range [][]win.Option{{win.AlwaysOpen()}, {win.AlwaysOpen(), win.Noncontiguous()}} {
		shared, err := win.AllocateShared[int](host, length, options...)
		r.NoError(err)
		part, err := shared.Shared(last)
		r.NoError(err)
		near, err := win.Create(host, part, win.AlwaysOpen())
		r.NoError(err)
		far, err := win.Create(r.Comm, part, win.AlwaysOpen(), win.Engine("pt2pt"))
		r.NoError(err)
		dynamic, err := win.CreateDynamic[int](host, win.AlwaysOpen())
		r.NoError(err)
		address, err := dynamic.Attach(part) // alike on all ranks
		r.NoError(cmp.Or(err, r.Barrier()))
		for i := range rounds {
			rank := (host.Rank() + i) % host.Size()
			r.False(near.Remote(rank))
			r.NoError(cmp.Or(
				shared.Accumulate(win.Sum, ones, last, 0),
				near.Accumulate(win.Sum, ones, rank, 0),
				dynamic.Accumulate(win.Sum, ones, rank, address),
				far.Accumulate(win.Sum, ones, (r.Rank()+i)%r.Size(), 0)))
		}
		r.NoError(cmp.Or(far.Free(), win.FreeAll(host, comm.Call{Name: "free"}, near, dynamic)))
		r.Equal([]int{4 * rounds * host.Size()}, slices.Compact(slices.Clone(part)))
		r.NoError(shared.Free())
	}
	r.NoError(host.Free())
}

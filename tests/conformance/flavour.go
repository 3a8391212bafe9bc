package conformance

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

func flavourCases() []Case {
	cases := []Case{
		{"CreatedWindowOverSmallSlice", Ranks, createdWindowOverSmallSlice},
		{"BufferOutlivesItsWindows", 2, bufferOutlivesItsWindows},
		{"WindowOutlivesTheWindowsOverIt", Ranks, windowOutlivesTheWindowsOverIt},
		{"WindowsOverAnotherRanksMemoryAreAtomic", Ranks, windowsOverAnotherRanksMemoryAreAtomic},
		{"SharedWindowIsLoadedAndStored", Ranks, sharedWindowIsLoadedAndStored},
		{"SharedWindowNeedsOneHost", Ranks, sharedWindowNeedsOneHost},
		{"DynamicWindowNamesWhatIsAttached", 2, dynamicWindowNamesWhatIsAttached},
		{"DynamicWindowHoldsManyRegions", 2, dynamicWindowHoldsManyRegions},
		{"DynamicWindowCarriesTreeReduction", 7, dynamicWindowCarriesTreeReduction},
		{"WindowsDescribeThemselves", 2, windowsDescribeThemselves},
		{"WindowFlagFollowsDataAcrossEngines", 2, windowFlagFollowsDataAcrossEngines},
		{"WindowAtomicsAgreeAcrossRoutes", Ranks, windowAtomicsAgreeAcrossRoutes},
		{"AllocatedRandomProgram", 3, func(r *jobtest.Rank) { randomWindowProgram(r, allocatedWindow) }},
	}
	for _, f := range []struct {
		name   string
		create windowMaker
	}{
		{"CreatedOverBuffer", createdOver(bufferMemory)}, {"CreatedOverSlice", createdOver(goMemory)},
		{"DynamicOverBuffer", dynamicOver(bufferMemory)}, {"DynamicOverSlice", dynamicOver(goMemory)},
		{"Shared", sharedWherePossible},
	} {
		cases = append(cases, datatypeCases(f.name, f.create)...)
		cases = append(cases, Case{f.name + "RandomProgram", 3, func(r *jobtest.Rank) { randomWindowProgram(r, f.create) }})
	}
	return cases
}

// memorySource returns n zeroed bytes, and what to do when their window has been freed.
type memorySource func(r *jobtest.Rank, n int) (data []byte, free func() error)

func goMemory(_ *jobtest.Rank, n int) ([]byte, func() error) {
	return datatype.Bytes(make([]int64, n/8+1))[:n], func() error { return nil }
}

func bufferMemory(r *jobtest.Rank, n int) ([]byte, func() error) {
	const before = 16 // a window need not start where its buffer does
	b, err := win.Alloc[byte](r.Comm, before+n)
	r.NoError(err)
	return b.Data()[before:], b.Free
}

func freeWith(r *jobtest.Rank, w win.Any, free func() error) {
	key := win.Key[func() error]{OnDelete: func(free func() error) error { return free() }}
	r.NoError(key.Set(w, free))
}

func atStart(int) int { return 0 }

func createdOver(from memorySource) windowMaker {
	return func(r *jobtest.Rank, n int) memory {
		data, free := from(r, n)
		w, err := win.Create(r.Comm, data)
		r.NoError(err)
		freeWith(r, w, free)
		return memory{w, atStart}
	}
}

func dynamicOver(from memorySource) windowMaker {
	return func(r *jobtest.Rank, n int) memory {
		w, err := win.CreateDynamic[byte](r.Comm, win.Synchronous()) // so that a write reports its own error
		r.NoError(err)
		data, free := from(r, n)
		freeWith(r, w, free)
		addresses := make([]int, r.Size())
		addresses[r.Rank()], err = w.Attach(data)
		r.NoError(err)
		r.NoError(comm.Allreduce(r.Comm, comm.Sum, addresses))
		return memory{w, func(rank int) int { return addresses[rank] }}
	}
}

func onOneHost(r *jobtest.Rank) bool {
	_, hosts := r.Hosts()
	return hosts == 1
}

func sharedWherePossible(r *jobtest.Rank, n int) memory {
	if !onOneHost(r) {
		return allocatedWindow(r, n)
	}
	w, err := win.AllocateShared[byte](r.Comm, n)
	r.NoError(err)
	return memory{w, atStart}
}

func createdWindowOverSmallSlice(r *jobtest.Rank) {
	me, data := r.Rank(), make([]int, 4)
	w, err := win.Create(r.Comm, data)
	r.NoError(err)
	r.NoError(w.LockAll())
	for i := range data {
		r.NoError(w.Put([]int{10*me + i}, (me+2)%Ranks, i))
	}
	r.NoError(w.FlushAll())
	r.NoError(r.Barrier())
	writer := 10 * ((me + 3) % Ranks)
	closeHolding(r, w, win.Target{Rank: (me + 1) % Ranks}, writer, writer+1, writer+2, writer+3)
	r.Equal(10*((me+2)%Ranks)+3, data[3])
}

func bufferOutlivesItsWindows(r *jobtest.Rank) {
	b, err := win.Alloc[int64](r.Comm, 100_000)
	r.NoError(err)
	created, err := win.Create(r.Comm, b.Data()[90_000:])
	r.NoError(err)
	r.Equal(!onOneHost(r), created.Remote(1-r.Rank()))
	r.ErrorIs(b.Free(), comm.ErrArgument)
	r.NoError(created.Free())

	dynamic, err := win.CreateDynamic[int64](r.Comm)
	r.NoError(err)
	address, err := dynamic.Attach(b.Data()[5:6])
	r.NoError(err)
	r.ErrorIs(b.Free(), comm.ErrArgument)
	r.NoError(dynamic.Detach(address))
	r.NoError(b.Free())
	r.ErrorIs(b.Free(), comm.ErrFreed)
	r.Nil(b.Data())
	r.NoError(dynamic.Free())
	_, err = win.Alloc[int64](r.Comm, -1)
	r.ErrorIs(err, comm.ErrArgument)
	_, err = win.Alloc[int64](r.Comm, 1<<50)
	r.ErrorIs(err, comm.ErrNoMemory)
}

// Only the last rank borrows, and in a shared window its part is in another rank's slab.
func windowOutlivesTheWindowsOverIt(r *jobtest.Rank) {
	hostOf, _ := r.Hosts()
	host, err := r.Split(hostOf[r.Rank()], r.Rank())
	r.NoError(err)
	last := host.Size() - 1
	for _, allocate := range []func(*comm.Comm, int, ...win.Option) (*win.Window[int64], error){win.Allocate[int64], win.AllocateShared[int64]} {
		owner, err := allocate(host, 4)
		r.NoError(err)
		var part []int64
		if host.Rank() == last {
			part = owner.Local()[3:]
		}
		created, err := win.Create(host, part, win.AlwaysOpen())
		r.NoError(err)
		r.ErrorIs(owner.Free(), comm.ErrArgument)
		r.NoError(cmp.Or(created.Accumulate(win.Sum, []int64{1}, last, 0), created.Free()))
		if host.Rank() == last {
			r.Equal([]int64{0, 0, 0, int64(host.Size())}, owner.Local())
		}

		dynamic, err := win.CreateDynamic[int64](host)
		r.NoError(err)
		_, err = dynamic.Attach(part)
		r.NoError(err)
		r.ErrorIs(owner.Free(), comm.ErrArgument)
		r.NoError(cmp.Or(dynamic.Free(), owner.Free()))
	}
	r.NoError(host.Free())
}

func sharedWindowIsLoadedAndStored(r *jobtest.Rank) {
	hostOf, _ := r.Hosts()
	host, err := r.Split(hostOf[r.Rank()], r.Rank())
	r.NoError(err)
	for _, contiguous := range []bool{true, false} {
		options := []win.Option{win.Engine("pt2pt,shm")}
		if !contiguous {
			options = append(options, win.Noncontiguous())
		}
		w, err := win.AllocateShared[int32](host, 1, options...)
		r.NoError(err)
		w.Local()[0] = int32(host.Rank())
		r.NoError(w.Fence())
		var want []int32
		for rank := range host.Size() {
			part, err := w.Shared(rank)
			r.NoError(err)
			r.Equal([]int32{int32(rank)}, part)
			want = append(want, part...)
		}
		if all, err := w.SharedAll(); contiguous {
			r.NoError(err)
			r.Equal(want, all)
		} else {
			r.ErrorIs(err, comm.ErrArgument)
		}
		_, err = w.Shared(host.Size())
		r.ErrorIs(err, comm.ErrRank)
		r.NoError(w.Free())
	}
	r.NoError(host.Free())
}

func sharedWindowNeedsOneHost(r *jobtest.Rank) {
	var options []win.Option
	if onOneHost(r) {
		options = append(options, win.Engine("pt2pt"))
	}
	_, err := win.AllocateShared[int32](r.Comm, 1, options...)
	r.ErrorIs(err, comm.ErrEngine)
	r.Regexp("shm: .+; pt2pt: .+", err.Error())
}

// swapAddresses sends some addresses to the other of two ranks, and returns as many of its own.
func swapAddresses(r *jobtest.Rank, mine ...int) []int {
	theirs := make([]int, len(mine))
	r.NoError(comm.Send(r.Comm, mine, 1-r.Rank(), 0))
	_, err := comm.Recv(r.Comm, theirs, 1-r.Rank(), 0)
	r.NoError(err)
	return theirs
}

func dynamicWindowNamesWhatIsAttached(r *jobtest.Rank) {
	w, err := win.CreateDynamic[int64](r.Comm)
	r.NoError(err)
	r.NoError(w.LockAll())
	peer, got := 1-r.Rank(), make([]int64, 2)
	refused := func(address int, attached string) {
		err := w.Get(got, peer, address)
		r.ErrorIs(err, comm.ErrRange)
		r.ErrorContains(err, fmt.Sprintf("elements [%d,%d) of rank %d, which has attached %s", address, address+2, peer, attached))
		if err = w.Put(got, peer, address); err == nil { // by pt2pt, it is the flush that hears
			err = w.Flush(peer)
		}
		r.ErrorIs(err, comm.ErrRange)
		r.NoError(r.Barrier())
	}
	refused(0, "nothing")

	data := []int64{7, 8, int64(r.Rank())}
	mine, err := w.Attach(data)
	r.NoError(err)
	theirs := swapAddresses(r, mine)[0]
	r.NoError(w.Get(got, peer, theirs+1))
	r.Equal([]int64{8, int64(peer)}, got)
	for _, address := range []int{0, theirs - 1, theirs + 2} {
		refused(address, fmt.Sprintf("[%d,%d)", theirs, theirs+3))
	}

	r.ErrorIs(w.Detach(mine+1), comm.ErrArgument)
	r.NoError(w.Detach(mine))
	r.ErrorIs(w.Detach(mine), comm.ErrArgument)
	r.NoError(r.Barrier())
	refused(theirs, "nothing")
	again, err := w.Attach(data)
	r.NoError(err)
	again = swapAddresses(r, again)[0]
	refused(theirs, fmt.Sprintf("[%d,%d)", again, again+3))
	r.Equal([]int64{7, 8, int64(r.Rank())}, data)
	r.NoError(w.Free())
	_, err = w.Attach(data)
	r.ErrorIs(err, comm.ErrFreed)
}

func dynamicWindowHoldsManyRegions(r *jobtest.Rank) {
	const regions = 600
	w, err := win.CreateDynamic[int](r.Comm, win.AlwaysOpen())
	r.NoError(err)
	b, err := win.Alloc[int](r.Comm, regions)
	r.NoError(err)
	peer, memories, mine := 1-r.Rank(), [][]int{b.Data(), make([]int, regions)}, make([]int, regions)
	for i := range mine {
		mine[i], err = w.Attach(memories[i%2][i : i+1])
		r.NoError(err)
	}
	for i := 0; i < regions; i += 3 {
		r.NoError(w.Detach(mine[i]))
	}
	theirs := swapAddresses(r, mine...)
	var segments []win.Segment[int]
	var points []win.Point
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(regions) {
		if i%3 != 0 {
			segments = append(segments, win.Segment[int]{Offset: theirs[i], Local: []int{i}})
			points = append(points, win.Point{Rank: peer, Offset: theirs[i]})
		}
	}
	r.NoError(w.DoSegments(win.Put, 0, segments, peer))
	r.NoError(w.DoPoints(win.Sum, 0, slices.Repeat([]int{1}, len(points)), points))
	r.ErrorContains(w.Get([]int{0}, peer, theirs[300]), "and 392 others")
	r.NoError(w.Free())
	for i := range regions {
		r.Equal((i+1)*min(i%3, 1), memories[i%2][i])
	}
	r.NoError(b.Free())
}

func dynamicWindowCarriesTreeReduction(r *jobtest.Rank) {
	const sum, result = 0, 2 // the word after each counts its arrivals
	w, err := win.CreateDynamic[int](r.Comm, win.AlwaysOpen())
	r.NoError(err)
	me, parent := r.Rank(), (r.Rank()-1)/2
	children := slices.DeleteFunc([]int{2*me + 1, 2*me + 2}, func(rank int) bool { return rank >= r.Size() })
	address := make([]int, r.Size())
	address[me], err = w.Attach(make([]int, 4))
	r.NoError(err)
	var requests []*comm.Request
	for _, rank := range append([]int{parent}, children...) {
		if rank != me {
			requests = append(requests, comm.StartSend(r.Comm, address[me:me+1], rank, 0), comm.StartRecv(r.Comm, address[rank:rank+1], rank, 0))
		}
	}
	r.NoError(comm.WaitAll(requests...))

	signal := func(rank, word, value int) {
		r.NoError(w.Accumulate(win.Sum, []int{value}, rank, address[rank]+word))
		r.NoError(w.Accumulate(win.Sum, []int{1}, rank, address[rank]+word+1))
		r.NoError(w.Wake(rank))
	}
	take := func(word, count int) int {
		_, err := w.WaitUntil(address[me]+word+1, func(n int) bool { return n == count })
		r.NoError(err)
		value, err := w.FetchAndOp(win.Replace, 0, me, address[me]+word)
		r.NoError(err)
		return value
	}
	for round := 1; round <= quickOrHeavy(50, 1000); round++ {
		total := round*me + take(sum, round*len(children))
		if me != 0 {
			signal(parent, sum, total)
			total = take(result, round)
		}
		for _, child := range children {
			signal(child, result, total)
		}
		r.Equal(round*r.Size()*(r.Size()-1)/2, total)
	}
	r.NoError(w.Free())
}

func windowsDescribeThemselves(r *jobtest.Rank) {
	data := make([]int16, 3+r.Rank())
	alone, err := r.Split(r.Rank(), 0)
	r.NoError(err)
	for flavour, create := range []func() (*win.Window[int16], error){
		win.Allocated: func() (*win.Window[int16], error) { return win.Allocate[int16](r.Comm, len(data), win.Atomic()) },
		win.Created:   func() (*win.Window[int16], error) { return win.Create(r.Comm, data, win.Atomic()) },
		win.Shared:    func() (*win.Window[int16], error) { return win.AllocateShared[int16](alone, len(data), win.Atomic()) },
		win.Dynamic:   func() (*win.Window[int16], error) { return win.CreateDynamic[int16](r.Comm, win.Atomic()) },
	} {
		w, err := create()
		r.NoError(err)
		want := win.Info{Flavour: win.Flavour(flavour), Model: win.Unified, Bytes: 2 * len(data), Unit: 2, Engines: w.Info().Engines, Atomic: true}
		switch want.Flavour {
		case win.Dynamic:
			want.Bytes = 0
		case win.Created:
			r.Same(&data[0], &w.Local()[0])
		}
		r.Equal(want, w.Info())
		r.Len(w.Local(), want.Bytes/2)
		r.Equal(1, win.As[byte](w).Info().Unit)
		w.SetName("halo")
		r.Equal("halo", w.Name())
		r.ErrorContains(w.Flush(0), `"halo"`)
		r.NoError(w.Free())
	}
	r.NoError(alone.Free())
}

func windowFlagFollowsDataAcrossEngines(r *jobtest.Rank) {
	data, flag := allocateInts(r, 4096, win.Engine("pt2pt"), win.AlwaysOpen()), allocateInts(r, 1, win.AlwaysOpen())
	for round := 1; round <= 40; round++ {
		if values := slices.Repeat([]int{round}, 1<<(round%13)); round%2 == r.Rank() {
			r.NoError(data.Put(values, 1-r.Rank(), 0))
			r.NoError(flag.Accumulate(win.Replace, []int{round}, 1-r.Rank(), 0))
			r.NoError(flag.Wake(1 - r.Rank()))
		} else {
			_, err := flag.WaitUntil(0, func(n int) bool { return n == round })
			r.NoError(err)
			r.Equal(values, data.Local()[:len(values)])
		}
	}
	r.NoError(win.FreeAll(r.Comm, comm.Call{Name: "free"}, data, flag))
}

// The owner uses its own loads and stores, and the others system calls or pt2pt, by turns.
func windowAtomicsAgreeAcrossRoutes(r *jobtest.Rank) {
	const rounds, length = 100, 70_000 // several stripes
	data := make([]int, length)
	near, err := win.Create(r.Comm, data, win.AlwaysOpen())
	r.NoError(err)
	far, err := win.Create(r.Comm, data, win.AlwaysOpen(), win.Engine("pt2pt"))
	r.NoError(err)
	ones := slices.Repeat([]int{1}, length)
	for i := range rounds {
		w := []*win.Window[int]{near, far}[(i+r.Rank())%2]
		old, err := w.FetchAndOp(win.Sum, 1, 0, 0)
		for expected := -1; err == nil && old != expected; {
			expected = old
			old, err = w.CompareAndSwap(expected, expected+1, 0, 0)
		}
		r.NoError(err)
		if i%25 == 0 {
			r.NoError(w.Accumulate(win.Sum, ones, 0, 0))
		}
	}
	r.NoError(win.FreeAll(r.Comm, comm.Call{Name: "free"}, near, far))
	if r.Rank() == 0 {
		r.Equal(Ranks*(2*rounds+4), data[0])
		r.True(slices.Equal(slices.Repeat([]int{Ranks * 4}, length-1), data[1:]))
	}
}

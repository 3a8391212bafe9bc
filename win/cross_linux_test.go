package win_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/crossmem"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/win"
)

var probed crossmem.Token

func needSystemCalls(t *testing.T) {
	if crossmem.Probe(probed.Card()) == nil {
		t.Skip("process_vm_readv and process_vm_writev do not work here")
	}
}

func TestProbeRefusesAStranger(t *testing.T) {
	needSystemCalls(t)
	card := probed.Card()
	require.Nil(t, crossmem.Probe(crossmem.Card{card[0], card[1], card[2] + 1}), "another token")
	require.Nil(t, crossmem.Probe(crossmem.Card{card[0], 0, card[2]}), "no such address")
	require.Nil(t, crossmem.Probe(crossmem.Card{}))
}

func TestOrdinaryMemoryGoesBySystemCallsUnlessTheyAreOff(t *testing.T) {
	needSystemCalls(t)
	for _, on := range []bool{true, false} {
		jobtest.Run(t, 2, func(r *jobtest.Rank) {
			data, peer := make([]int, 3), 1-r.Rank()
			w, err := win.Create(r.Comm, data, win.AlwaysOpen())
			r.NoError(err)
			r.NoError(cmp.Or(w.Put([]int{1, 2, 3}, peer, 0), w.Accumulate(win.Prod, []int{5}, peer, 1), w.Free()))
			r.Equal([]int{1, 10, 3}, data)
			r.Equal(on, r.Stats().Requests == 0)
			if _, err = win.Create(r.Comm, data, win.Engine("shm")); on {
				r.NoError(err)
			} else {
				r.ErrorIs(err, comm.ErrEngine)
			}
		}, comm.Engine("shm,pt2pt"), comm.Set("PGAS_CROSS_MEMORY", fmt.Sprint(on)))
	}
}

func await(r *jobtest.Rank, event <-chan struct{}) {
	select {
	case <-event:
	case <-r.Context().Done():
		r.FailNow("the job has failed")
	}
}

// twice maps three pages two times over. From page bad on, the second mapping has a protection.
func twice(t *testing.T, bad, protection int) (whole, faulty []byte) {
	page := os.Getpagesize()
	file, err := os.CreateTemp(t.TempDir(), "pages")
	require.NoError(t, err)
	require.NoError(t, file.Truncate(int64(3*page)))
	for _, mapping := range []*[]byte{&whole, &faulty} {
		*mapping, err = unix.Mmap(int(file.Fd()), 0, 3*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		require.NoError(t, err)
	}
	t.Cleanup(func() { require.NoError(t, cmp.Or(unix.Munmap(whole), unix.Munmap(faulty), file.Close())) })
	require.NoError(t, unix.Mprotect(faulty[bad*page:], protection))
	return whole, faulty
}

// The kernel really fails or stops short here, since the calls go through a mapping with a hole.
func TestFailingSystemCallsApplyEverythingOnce(t *testing.T) {
	needSystemCalls(t)
	type window = win.Window[complex128]
	const skew = 8 // so that an element straddles each pair of pages
	const before, operand = 2 + 3i, 10 + 20i
	for name, k := range map[string]struct {
		do            func(w *window, local []complex128) error
		local, target complex128
	}{
		"put": {func(w *window, l []complex128) error { return w.Put(l, 1, 0) }, operand, operand},
		"get": {func(w *window, l []complex128) error { return w.Get(l, 1, 0) }, before, before},
		"sum": {func(w *window, l []complex128) error { return w.Accumulate(win.Sum, l, 1, 0) }, operand, before + operand},
		"fetch": {func(w *window, l []complex128) error {
			return w.GetAccumulate(win.Sum, win.Origin[complex128]{Data: l}, win.Origin[complex128]{Data: l}, win.Target{Rank: 1})
		}, before, before + operand},
		"swap": {func(w *window, l []complex128) (err error) {
			for i := 0; i < len(l) && err == nil; i++ {
				l[i], err = w.CompareAndSwap(before, operand, 1, i)
			}
			return err
		}, before, operand},
	} {
		for _, hole := range [][2]int{{0, unix.PROT_NONE}, {2, unix.PROT_NONE}, {0, unix.PROT_READ}, {2, unix.PROT_READ}} {
			whole, faulty := twice(t, hole[0], hole[1])
			data := kernel.Cast[complex128](whole[skew:])[:2*os.Getpagesize()/16+4]
			filled := func(v complex128) []complex128 { return slices.Repeat([]complex128{v}, len(data)) }
			copy(data, filled(before))
			away, finished := make(chan struct{}), make(chan struct{})
			jobtest.Run(t, 2, func(r *jobtest.Rank) {
				w, err := win.Create(r.Comm, data[:len(data)*r.Rank()], win.AlwaysOpen())
				r.NoError(err)
				if local := filled(operand); r.Rank() == 1 { // which would serve small operations if it waited in a call
					close(away)
					await(r, finished)
				} else {
					await(r, away)
					r.True(w.Crosses(1))
					w.Misdirect(1, kernel.Address(faulty[skew:]))
					r.NoError(k.do(w, local))
					r.Equal(filled(k.local), local, "%s with hole %v", name, hole)
					r.Equal(name == "get" && hole[1] == unix.PROT_READ, w.Crosses(1))
					close(finished)
				}
				r.NoError(w.Free())
			}, comm.Engine("shm,pt2pt"), comm.Set("PGAS_CROSS_MEMORY", "true"))
			require.Equal(t, filled(k.target), data, "%s with hole %v", name, hole)
		}
	}
}

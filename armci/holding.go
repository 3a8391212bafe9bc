package armci

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/win"
)

// holding is a runtime's record of one allocation, which all views of it share.
type holding struct {
	window  win.Any // nil once it is freed
	index   int     // among the runtime's live ones
	charged int     // bytes that count against ARMCI_SHM_LIMIT

	buffer interface{ Free() error } // under a created window
}

func (h *holding) holding() *holding { return h }

func (rt *Runtime) hold(h *holding, window win.Any) {
	h.window, h.index = window, len(rt.live)
	rt.live = append(rt.live, h)
}

func (rt *Runtime) holds(h *holding) bool { return h.index < len(rt.live) && rt.live[h.index] == h }

// release forgets an allocation whose window has been freed.
func (rt *Runtime) release(h *holding) (err error) {
	if !rt.holds(h) {
		return nil
	}
	last := len(rt.live) - 1
	rt.live[last].index = h.index
	rt.live[h.index], rt.live[last] = rt.live[last], nil
	rt.live = rt.live[:last]
	rt.refund(h.charged)
	if h.buffer != nil {
		err = h.buffer.Free()
	}
	*h = holding{}
	return err
}

// charge counts n elements against ARMCI_SHM_LIMIT, and returns the bytes to refund later.
func (f *family) charge(n int, kind kernel.Kind) (bytes int, err error) {
	limit := f.settings.ShmLimit
	if limit == 0 || n <= 0 {
		return 0, nil
	}
	for {
		used := f.allocated.Load()
		if free := limit - int(used); n > free/kind.Size() {
			return 0, fault.NoMemory.Errorf("%d elements of %v, with %d bytes left of ARMCI_SHM_LIMIT=%d", n, kind, free, limit)
		}
		if bytes = n * kind.Size(); f.allocated.CompareAndSwap(used, used+int64(bytes)) {
			return bytes, nil
		}
	}
}

func (f *family) refund(bytes int) {
	if bytes > 0 {
		f.allocated.Add(-int64(bytes))
	}
}

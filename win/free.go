package win

import (
	"cmp"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
)

// Free completes all ranks' operations on the window, ends their epochs and releases it
// (MPI_Win_free). It is collective. Later operations return [comm.ErrFreed]. It fails while another
// window is alive that was created over memory which this one allocated, or has that attached.
func (w *window) Free() error {
	if w.Freed() {
		return w.failed("Free", fault.Freed)
	}
	return FreeAll(w.Comm(), comm.Call{Name: "win.Free"}, w)
}

// Any is a window of any element type.
type Any interface{ untyped() *window }

func (w *window) untyped() *window { return w }

// FreeAll frees windows of the group c in one collective, as a part of call. Windows that are
// freed already, or listed again, are passed over.
func FreeAll(c *comm.Comm, call comm.Call, windows ...Any) error {
	live, homes := make([]*window, 0, 8), make([]*job.Exposure, 0, 8)
	for _, each := range windows {
		switch w := each.untyped(); {
		case w.group == nil:
		case w.Comm() != c:
			call.Err = cmp.Or(call.Err, w.failed("FreeAll", fault.Argument.Errorf("it belongs to another group")))
		case !w.Freed() && !w.listed:
			w.listed = true
			live, homes = append(live, w), append(homes, &w.home)
			call.Err = cmp.Or(call.Err, w.checkUnborrowed())
		}
	}
	for _, w := range live {
		w.listed = false
	}
	err := (*job.Group)(c).Withdraw(call, homes...)
	if err != nil {
		return err
	}
	for _, w := range live {
		err = cmp.Or(err, w.detachAll(), w.attributes.clear())
	}
	return fault.In(call.Name, err)
}

// checkUnborrowed returns an error if freeing w would take memory from under another window.
func (w *window) checkUnborrowed() error {
	if w.flavour == Allocated || w.flavour == Shared {
		for i := range w.targets { // since the caller may use any mapped part as its own
			if err := w.group.Owner().CheckUnborrowed(w.targets[i].Bytes); err != nil {
				return err
			}
		}
	}
	return nil
}

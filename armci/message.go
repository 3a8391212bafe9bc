package armci

import (
	"cmp"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
)

// MessageBarrier returns when all ranks have called it, and completes no operations
// (armci_msg_barrier). Under ARMCI_MSG_BARRIER_SYNCS it completes them as [Runtime.Barrier] does.
func (rt *Runtime) MessageBarrier() error {
	call := comm.Call{Name: "armci.MessageBarrier", Err: rt.checkOpen()}
	if rt.Comm() == nil || rt.settings.MsgBarrierSyncs {
		return rt.Agree(call)
	}
	return rt.comm.Agree(call)
}

// Key is a type by which [Select] can order records.
type Key interface {
	comm.Element
	cmp.Ordered
}

// Select finds the rank whose key is least (op is [comm.Min]) or greatest ([comm.Max]) among those
// that contribute, and copies its record to all ranks (armci_msg_sel). The lowest rank wins a tie,
// and NaN loses to any number. If none contributes, the winner is -1 and the records stay as they
// are. It is collective, with records of one length.
func Select[K Key, T comm.Element](rt *Runtime, op comm.Op, key K, record []T, contribute bool) (winner int, best K, err error) {
	call := comm.Call{Name: "armci.Select", Detail: op.String(), Err: rt.checkOpen()}
	if op != comm.Min && op != comm.Max {
		call.Err = fault.Argument.Errorf("operation %v: want Min or Max", op)
	}
	mine, all := []K{key, 0}, make([]K, 2*rt.Size())
	if contribute {
		mine[1] = 1
	}
	group := (*job.Group)(rt.comm)
	if err := group.Allgather(call, kernel.KindOf[K](), kernel.Bytes(mine), kernel.Bytes(all)); err != nil {
		return -1, 0, err
	}
	winner = -1
	for rank := range rt.Size() {
		if key := all[2*rank]; all[2*rank+1] != 0 && (winner < 0 || beats(op, key, best)) {
			winner, best = rank, key
		}
	}
	if winner < 0 {
		return -1, 0, nil
	}
	return winner, best, group.Broadcast(call, kernel.KindOf[T](), kernel.Bytes(record), winner)
}

// beats relies on cmp.Less, to which NaN is less than any number.
func beats[K Key](op comm.Op, key, best K) bool {
	if op == comm.Max {
		return cmp.Less(best, key)
	}
	return key < best || best != best && key == key
}

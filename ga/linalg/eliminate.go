package linalg

import (
	"cmp"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
)

// elimination is one rank's part in a right-looking factorisation.
//
// The owner of a panel factorises it and sends a notice to the others, who get it and apply it to
// their own panels on its right. There is no barrier between steps, and the owner of the next panel
// updates and factorises that one first, so its notice is usually there before it is needed.
type elimination[T Float] struct {
	*Factors[T]
	source  *ga.Array[T]
	notices *comm.Comm // apart from the user's messages
	me      int
	space   *workspace
	// For telling pivots from rounding error, by column: for Cholesky the diagonal of the source,
	// and for LU a bound on the column of U.
	scales []float64

	// The next panel to apply. A notice holds its pivot rows, and is empty if it has failed.
	notice  *comm.Request
	message []int
	next    matrix[T]
	stopped bool
}

// eliminate fills f with the factors of a. It is collective.
func eliminate[T Float](call *collective, f *Factors[T], a *ga.Array[T]) error {
	notices, err := call.rt.Comm().Duplicate()
	if err != nil {
		return fault.In(call.Name, err)
	}
	e := elimination[T]{
		Factors: f, source: a, notices: notices, me: notices.Rank(), space: newWorkspace(),
		scales: make([]float64, f.n), message: make([]int, f.width),
	}
	defer e.space.release()
	phases := []func() error{e.sweep}
	if !f.isCholesky() {
		f.pivots = make([]int, f.n)
		phases = append(phases, e.swapLeft, e.checkPivots)
	}
	for i := 0; i < len(phases) && err == nil; i++ {
		err = call.agree(f.store.borrow(phases[i]))
	}
	return cmp.Or(err, notices.Free())
}

// sweep returns an error only on the rank that finds it. The others just stop.
func (e *elimination[T]) sweep() error {
	if err := e.load(); err != nil || e.n == 0 {
		return err
	}
	err := e.prepare(0)
	for k := 0; k < e.count() && err == nil; k++ {
		if err = cmp.Or(e.receive(k), e.space.stages[k%2].gets.Wait()); e.stopped {
			break
		}
		if err == nil && k+1 < e.count() {
			err = e.step(k, e.next)
		}
	}
	return err
}

func (e *elimination[T]) load() error {
	gets := &e.space.stages[0].gets
	for k := e.me; k < e.count(); k += e.ranks {
		if err := e.source.NbGetBlock(gets, boxOf(e.rows(k), e.cols(k)), e.own(k, e.rows(k)).block()); err != nil {
			return cmp.Or(gets.Wait(), err)
		}
	}
	err := gets.Wait()
	for k := e.me; k < e.count() && e.isCholesky(); k += e.ranks {
		block := e.own(k, e.cols(k))
		for i := range block.rows {
			e.scales[e.cols(k).lo+i] = real(widen(block.row(i)[i]))
		}
	}
	return err
}

// step applies panel k, from its diagonal block down, to the caller's later panels.
func (e *elimination[T]) step(k int, panel matrix[T]) error {
	if e.owner(k+1) == e.me {
		e.update(k+1, k, panel)
	}
	err := e.prepare(k + 1)
	for j := e.firstOwn(k + 2); j < e.count() && err == nil; j += e.ranks {
		if e.notice != nil && e.notice.Ready() {
			err = e.receive(k + 1)
		}
		e.update(j, k, panel)
	}
	return err
}

// firstOwn returns the caller's first panel from k on, which may be past the last.
func (e *elimination[T]) firstOwn(k int) int { return k + (e.me-e.owner(k)+e.ranks)%e.ranks }

func (e *elimination[T]) update(j, k int, panel matrix[T]) {
	if e.isCholesky() {
		e.updateCholesky(j, k, panel)
	} else {
		e.updateLU(j, k, panel)
	}
}

// prepare factorises and announces panel k if it is the caller's, and otherwise listens for it.
func (e *elimination[T]) prepare(k int) error {
	message := e.message[:e.cols(k).len()]
	if e.owner(k) != e.me {
		e.notice = comm.StartRecv(e.notices, message, e.owner(k), 0)
		return nil
	}
	err := e.factorPanel(k, message)
	if err != nil {
		message = nil
	}
	for i := 1; i < e.ranks; i++ {
		err = cmp.Or(err, comm.Send(e.notices, message, e.owner(k+i), 0))
	}
	e.keepPivots(k)
	e.next = e.own(k, e.below(k))
	return err
}

// receive waits for the notice of panel k, unless it has come, and begins to get the panel.
func (e *elimination[T]) receive(k int) error {
	if e.notice == nil {
		return nil
	}
	status, err := e.notice.Wait()
	if e.notice, e.stopped = nil, status.Count == 0; e.stopped {
		return err
	}
	if e.keepPivots(k); e.firstOwn(k) < e.count() {
		e.next, err = e.fetch(&e.space.stages[k%2], k, e.below(k))
	}
	return err
}

func (e *elimination[T]) keepPivots(k int) {
	if !e.isCholesky() {
		for i := range e.cols(k).len() {
			e.pivots[e.cols(k).lo+i] = e.cols(k).lo + e.message[i]
		}
	}
}

// factorPanel works on the panel's transpose, where its columns are contiguous and the products
// are wide. The pivots count from the diagonal block.
func (e *elimination[T]) factorPanel(k int, pivots []int) error {
	panel, cols := e.own(k, e.below(k)), e.cols(k)
	t := paddedScratch[T](&e.space.stages[k%2].a, panel.cols, panel.rows)
	t.setTranspose(panel)
	var done int
	if e.isCholesky() {
		done = e.choleskyPanel(t, e.scales[cols.lo:])
		for i := range t.rows {
			clear(t.row(i)[:i])
		}
	} else {
		done = e.luPanel(t, span{0, t.rows}, pivots)
	}
	panel.setTranspose(t)

	// A NaN or an infinity never turns finite again, so the result shows those of the source too.
	upper := e.own(k, span{e.rows(k).lo, cols.hi}).peak()
	switch {
	case !isFinite(max(upper, e.own(k, span{cols.hi, e.n}).peak())):
		return fault.Argument.Errorf("%v holds a NaN or an infinity, or overflows, in columns %d to %d", e.source, cols.lo, cols.hi-1)
	case done < t.rows:
		return e.badPivot(cols.lo + done)
	}
	for j := cols.lo; j < cols.hi && !e.isCholesky(); j++ {
		e.scales[j] = upper
	}
	return nil
}

func (e *elimination[T]) badPivot(column int) error {
	if e.isCholesky() {
		return fault.Singular.Errorf("%v is not positive definite: the pivot of column %d is negative, zero or lost in rounding", e.source, column)
	}
	return fault.Singular.Errorf("%v: the pivot of column %d is zero or lost in rounding", e.source, column)
}

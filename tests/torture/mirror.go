package torture

import (
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/win"
)

// mergeMirrors is the episode in which ranks add to their hosts' copies of an array, without
// waiting, and then sum the copies.
func (t *team) mergeMirrors() error {
	shape := randomShape(t.common, 1+t.common.IntN(3), logUniform(t.common, t.mostBytes/64))
	a, err := ga.New[float64](t.Runtime, shape, ga.Mirrored(), gatest.Cut(t.common, shape))
	if err != nil {
		return err
	}
	sums, err := ga.New[float64](t.Runtime, shape, gatest.Layout(t.common, shape, t.Size())...)
	if err != nil {
		return err
	}
	model, got := make([]float64, a.Bounds().Len()), make([]float64, a.Bounds().Len())
	for range t.private.IntN(8) {
		box := gatest.Box(t.private, shape)
		operands := values[float64](t.private, box.Len())
		for i, offset := range lattice(shape, box, nil) {
			model[offset] = combine(win.ScaledSum, 2, model[offset], operands[i])
		}
		if err := a.NbAcc(nil, box, 2, operands); err != nil {
			return err
		}
	}
	merge, merged := a.Merge, a
	if oneIn(t.common, 2) {
		merge, merged = func() error { return a.MergeInto(sums) }, sums
	}
	return within(inTurn(
		merge,
		func() error { return merged.Get(merged.Bounds(), got) },
		func() error { return comm.Allreduce(t.Comm(), comm.Sum, model) },
		func() error { return compare(shape, lattice(shape, a.Bounds(), nil), got, model) },
		a.Destroy, sums.Destroy,
	), "mirrored %v", a)
}

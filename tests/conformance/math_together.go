package conformance

import (
	"errors"
	"slices"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
)

// mathBetweenGroups has two groups, each in reverse order, work with one array of the whole job.
func mathBetweenGroups(r *jobtest.Rank) {
	world, side := r.Runtime(), r.Rank()%2
	group, err := r.Split(side, -r.Rank())
	r.NoError(err)
	rt, err := armci.New(group)
	r.NoError(err)
	for seed := range 4 {
		all, model := gatest.New[complex64](r, world, gatest.Rand(seed), []int{12, 5})
		box := ga.Box{Lo: []int{6 * side, 0}, Hi: []int{6*side + 6, 5}}
		half, x, rng := all.Patch(box), model.Get(box), gatest.Rand(10*seed+side)
		ours, _ := gatest.New[complex64](r, rt, rng, []int{6, 5})
		flat := gatest.NewModel[complex64](rng, []int{30}).Distribute(r, rt, ga.Mirrored())

		r.NoError(ga.Copy(ours, half))
		r.Equal(x, gatest.Contents(r, ours))
		r.NoError(ga.Reshape(flat, half))
		r.Equal(x, gatest.Contents(r, flat))
		r.NoError(ga.Add(ours, 1i, ours, 1, half))
		var squares complex64
		for _, v := range x {
			squares += v * complex(real(v), -imag(v))
		}
		inner, err := ga.DotConj(half, ours)
		r.NoError(err)
		r.Equal(squares*(1+1i), inner)

		r.NoError(ga.Copy(half, ours))
		for i := range model.Data {
			model.Data[i] *= 1 + 1i
		}
		model.Check(r, all)
		r.NoError(ga.Reshape(half, flat))
		for i := range model.Data {
			model.Data[i] *= 0.5 - 0.5i
		}
		model.Check(r, all)

		r.ErrorIs(ga.Add(half, 1, ours, 1, ours), comm.ErrArgument)
		mirrored, err := ga.New[complex64](world, []int{6, 5}, ga.Mirrored())
		r.NoError(err)
		r.ErrorContains(ga.Copy(mirrored, ours), "is mirrored")
	}
	r.NoError(errors.Join(rt.Close(), group.Free(), world.Close()))
}

func mathSeesEarlierOperations(r *jobtest.Rank) {
	rt := r.Runtime()
	a, err := ga.New[int64](rt, []int{300})
	r.NoError(err)
	ones := slices.Repeat([]int64{1}, 300)
	for round := range int64(10) {
		r.NoError(a.NbAcc(nil, a.Bounds(), 1, ones))
		sum, err := ga.Sum(a)
		r.NoError(err)
		r.Equal((round+1)*300*int64(r.Size()), sum)
	}
	r.NoError(rt.Close())
}

func mathFailsTogether(r *jobtest.Rank) {
	rt, rng := r.Runtime(), gatest.Rand(0)
	model := gatest.NewModel[int32](rng, []int{6, 6})
	a, b := model.Distribute(r, rt), model.Distribute(r, rt, ga.Restrict(2))
	vector := gatest.NewModel[int32](rng, []int{5}).Distribute(r, rt)
	rows := func(lo, hi int) *ga.Array[int32] { return a.Patch(ga.Box{Lo: []int{lo, 0}, Hi: []int{hi, 6}}) }
	odd := r.Rank() % 2
	second := func(_ any, err error) error { return err }

	r.ErrorIs(ga.Scale(a, int32(2+odd)), comm.ErrMismatch)
	r.ErrorIs(ga.Add(a, 1, b, int32(odd), b), comm.ErrMismatch)
	r.ErrorIs(ga.Randomize(a, uint64(odd)), comm.ErrMismatch)
	r.ErrorIs(ga.Copy(rows(0, 2), rows(2+odd, 4+odd)), comm.ErrMismatch)
	r.ErrorIs(second(ga.Dot(a, []*ga.Array[int32]{a, b}[odd])), comm.ErrMismatch)
	r.ErrorIs([]func(dst, src *ga.Array[int32]) error{ga.Copy[int32], ga.Transpose[int32]}[odd](a, b), comm.ErrMismatch)

	r.ErrorIs(ga.Copy(rows(0, 6+odd), b), comm.ErrRange)
	r.ErrorIs(ga.Copy(a, []*ga.Array[int32]{b, nil}[odd]), comm.ErrArgument)
	r.ErrorContains(ga.Add(rows(0, 2), 1, rows(2, 4), 1, rows(3, 6)), "of shape [3 6] does not match")
	r.ErrorIs(ga.Reshape(a, vector), comm.ErrArgument)
	r.ErrorIs(ga.Transpose(rows(0, 2), rows(2, 4)), comm.ErrArgument)
	r.ErrorIs(ga.ScaleRows(a, vector), comm.ErrArgument)
	r.ErrorIs(ga.SetDiagonal(a, vector), comm.ErrArgument)
	r.ErrorIs(ga.GetDiagonal(vector, vector), comm.ErrArgument)
	r.ErrorIs(ga.ShiftDiagonal(vector, 1), comm.ErrArgument)
	r.ErrorIs(ga.Generate(a, nil), comm.ErrArgument)
	r.ErrorContains(ga.ScanAdd(rows(0, 2), rows(1, 3), nil), "overlaps")
	r.ErrorContains(second(ga.Pack(a, a, b)), "overlaps")
	r.ErrorIs(second(ga.Pack(vector, a, b)), comm.ErrRange)
	r.ErrorIs(second(ga.Unpack(a, vector, b)), comm.ErrRange)
	r.ErrorContains(ga.ElemDivide(a, a, b), "division by zero")
	r.ErrorIs(ga.Fprint(nil, a, "%v"), comm.ErrArgument)
	_, _, err := ga.Max(rows(2, 2))
	r.ErrorContains(err, "no elements")
	model.Check(r, a, "a refused call changes nothing")

	r.ErrorContains(ga.Apply(a, func([]int32, [][]int32) error {
		return []error{nil, errors.New("out of luck")}[odd]
	}, b), "out of luck")
	r.NoError(b.Destroy())
	r.ErrorIs(second(ga.Dot(a, b)), comm.ErrFreed)
	r.ErrorIs(ga.Copy(b, a), comm.ErrFreed)
	r.NoError(ga.Scale(a, 1))
	model.Check(r, a)
	r.NoError(rt.Close())
}

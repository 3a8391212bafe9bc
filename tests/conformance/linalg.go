package conformance

import (
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/linalg"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
)

func linalgCases() []Case {
	return []Case{
		{Name: "MatMul", Run: matMulMatchesModel},
		{Name: "Factorisations", Ranks: 3, Run: factorisationsSolve},
		{Name: "SingularOnAllRanks", Run: singularOnAllRanks},
		{Name: "EigenvaluesOnAllRanks", Ranks: 3, Run: eigenvaluesOnAllRanks},
	}
}

func matMulMatchesModel(r *jobtest.Rank) {
	const m, n, k = 23, 17, 29
	rt, rng := r.Runtime(), gatest.Rand(1)
	a, modelA := gatest.New[complex64](r, rt, rng, []int{k, m})
	b, modelB := gatest.New[complex64](r, rt, rng, []int{k, n})
	c, want := gatest.New[complex64](r, rt, rng, []int{m, n})
	for _, at := range gatest.Indices(gatest.Whole([]int{m, n, k})) {
		*want.At(at[0], at[1]) += 2i * *modelA.At(at[2], at[0]) * *modelB.At(at[2], at[1])
	}
	r.NoError(linalg.MatMul(linalg.Trans, linalg.NoTrans, 2i, a, b, 1, c))
	want.Check(r, c)
	r.NoError(rt.Close())
}

// definiteMatrix returns a positive definite matrix of order n, and the matrix that it is the square of.
func definiteMatrix(r *jobtest.Rank, n int) (a, root *ga.Array[float64]) {
	rt, rng := r.Runtime(), gatest.Rand(n)
	root, _ = gatest.New[float64](r, rt, rng, []int{n, n})
	a, _ = gatest.New[float64](r, rt, rng, []int{n, n})
	r.NoError(linalg.MatMul(linalg.NoTrans, linalg.Trans, 1, root, root, 0, a))
	return a, root
}

func factorisationsSolve(r *jobtest.Rank) {
	a, b := definiteMatrix(r, 60)
	want := gatest.Contents(r, b)
	x, err := b.Duplicate()
	r.NoError(err)
	for _, factor := range []func(*ga.Array[float64], ...linalg.Option[float64]) (*linalg.Factors[float64], error){linalg.LU[float64], linalg.Cholesky[float64]} {
		f, err := factor(a)
		r.NoError(err)
		r.NoError(linalg.MatMul(linalg.NoTrans, linalg.NoTrans, 1, a, b, 0, x))
		r.NoError(f.Solve(linalg.NoTrans, x))
		r.InDeltaSlice(want, gatest.Contents(r, x), 1e-7)
	}
	r.NoError(a.Runtime().Close())
}

func singularOnAllRanks(r *jobtest.Rank) {
	const n, column = 50, 27
	a, _ := definiteMatrix(r, n)
	r.NoError(a.Patch(ga.Box{Lo: []int{0, column}, Hi: []int{n, column + 1}}).Zero())
	_, err := linalg.Cholesky(a)
	r.ErrorIs(err, linalg.ErrSingular)
	r.ErrorContains(err, "column 27")
	err = linalg.Invert(a)
	r.ErrorIs(err, linalg.ErrSingular)
	r.ErrorContains(err, "column 27")
	r.NoError(a.Runtime().Close())
}

func eigenvaluesOnAllRanks(r *jobtest.Rank) {
	s, a := definiteMatrix(r, 3)
	r.NoError(ga.Add(a, 2, s, 3, s))
	values, err := linalg.GenSymEigen(a, s, a)
	r.NoError(err)
	r.InDeltaSlice([]float64{5, 5, 5}, values, 1e-9)
	r.NoError(s.Runtime().Close())
}

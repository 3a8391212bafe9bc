package linalg

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
)

// SymEigen solves a*x = value*x for a symmetric matrix, of which only the lower triangle counts
// (GA_Diag_std). It is collective. All ranks get the eigenvalues, in ascending order. The columns of
// vectors get the orthonormal eigenvectors; it may be a itself, or nil if they are not wanted.
//
// It is not parallel: rank 0 gathers the matrix and calls gonum's LAPACK while the others wait.
// [lapack64.Use] and [blas64.Use] put another implementation in its place.
func SymEigen(a, vectors *ga.Array[float64]) (values []float64, err error) {
	call := begin("linalg.SymEigen")
	return eigen(&call, admitSquare(&call, "a", a), a, nil, vectors)
}

// GenSymEigen is [SymEigen] for a*x = value*s*x, where s is symmetric and positive definite
// (GA_Diag). The eigenvectors are orthonormal in the metric s. If s is not positive definite, the
// error is [ErrSingular].
func GenSymEigen(a, s, vectors *ga.Array[float64]) (values []float64, err error) {
	call := begin("linalg.GenSymEigen")
	n := admitSquare(&call, "a", a)
	admitOrder(&call, "s", s, n)
	return eigen(&call, n, a, s, vectors)
}

func eigen(call *collective, n int, a, s, vectors *ga.Array[float64]) ([]float64, error) {
	if vectors != nil {
		admitOrder(call, "vectors", vectors, n)
	}
	var values, columns []float64
	err := call.run(func() (err error) {
		if values = make([]float64, n); call.rt.Rank() != 0 || n == 0 {
			return nil
		}
		columns, err = serialEigen(a, s, values, vectors != nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = comm.Broadcast(call.rt.Comm(), values, 0)
	if err == nil && vectors != nil {
		err = scatterFromRoot(vectors, n, columns)
	}
	if err := call.agree(err); err != nil {
		return nil, err
	}
	return values, nil
}

// scatterFromRoot writes rank 0's n x n matrix to every copy of an array.
func scatterFromRoot(a *ga.Array[float64], n int, data []float64) error {
	if a.Mirrored() {
		if data == nil {
			data = make([]float64, n*n)
		}
		if err := comm.Broadcast(a.Runtime().Comm(), data, 0); err != nil {
			return err
		}
	}
	if teamOf(a).Seat != 0 {
		return nil
	}
	return a.Put(a.Bounds(), data)
}

// serialEigen fills values, and returns the eigenvectors if they are wanted.
func serialEigen(a, s *ga.Array[float64], values []float64, wantVectors bool) ([]float64, error) {
	n := len(values)
	x, err := gatherSymmetric("a", a, n)
	if err != nil {
		return nil, err
	}
	// With s = U'U, the problem becomes the standard one for inv(U') a inv(U), with vectors U x.
	var u blas64.Triangular
	general := blas64.General{Rows: n, Cols: n, Stride: n, Data: x.Data}
	if s != nil {
		if u, err = factorMetric(s, n); err != nil {
			return nil, err
		}
		blas64.Trsm(blas.Left, Trans, 1, u, general)
		blas64.Trsm(blas.Right, NoTrans, 1, u, general)
		if !finite(x.Data) {
			return nil, fault.Argument.Errorf("a overflows in the metric s")
		}
	}
	job := lapack.EVNone
	if wantVectors {
		job = lapack.EVCompute
	}
	work := []float64{0}
	lapack64.Syev(job, x, values, work, -1)
	work = make([]float64, max(int(work[0]), 3*n))
	if !lapack64.Syev(job, x, values, work, len(work)) {
		return nil, fault.Other.Errorf("the eigenvalues of %v did not converge", a)
	}
	if s != nil && wantVectors {
		blas64.Trsm(blas.Left, NoTrans, 1, u, general)
	}
	return x.Data, nil
}

// factorMetric returns the upper Cholesky factor of s.
func factorMetric(s *ga.Array[float64], n int) (blas64.Triangular, error) {
	metric, err := gatherSymmetric("s", s, n)
	if err != nil {
		return blas64.Triangular{}, err
	}
	diagonal := make([]float64, n)
	for i := range diagonal {
		diagonal[i] = metric.Data[i*n+i]
	}
	u, ok := lapack64.Potrf(metric)
	for i := 0; i < n && ok; i++ {
		pivot := u.Data[i*n+i]
		ok = pivot*pivot > noise[float64]()*diagonal[i]
	}
	if !ok {
		return u, fault.Singular.Errorf("s (%v) is not positive definite", s)
	}
	return u, nil
}

// gatherSymmetric gets the lower triangle, and mirrors it.
func gatherSymmetric(name string, a *ga.Array[float64], n int) (blas64.Symmetric, error) {
	x := blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: n, Data: make([]float64, n*n)}
	if err := a.Get(a.Bounds(), x.Data); err != nil {
		return x, err
	}
	for i := range n {
		for j := range i {
			x.Data[j*n+i] = x.Data[i*n+j]
		}
	}
	if !finite(x.Data) {
		return x, errNotFinite(name, a)
	}
	return x, nil
}

package npy_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/npy"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
)

const python = "/usr/bin/python3"

const prelude = `
import itertools, numpy as np
types = ["int32", "int64", "float32", "float64", "complex64", "complex128"]
forms = list(itertools.product([1, 2, 3], "CF", "<>"))
def counting(t):
    a = np.arange(13 * 17 * 19).reshape(13, 17, 19)
    return (a * (1 + 2j) if "complex" in t else a).astype(t)
`

const numpyWrites = prelude + `
for t, (version, order, endian) in itertools.product(types, forms):
    a = counting(t).astype(np.dtype(t).newbyteorder(endian), order=order)
    with open(f"{t}-{version}{order}{endian}.npy", "wb") as f:
        np.lib.format.write_array(f, a, version=(version, 0))
np.save("single.npy", np.float64(2.5))
np.save("empty.npy", np.zeros((3, 0)))
with open("two.npy", "wb") as f:
    np.save(f, np.ones(1)); np.save(f, np.zeros(9))
for n, t in enumerate(["u1", "f2", "?", "U3", "M8[ns]", "O", [("ñ→", "f8"), ("b", "i4", (2,))]]):
    np.save(f"other{n}.npy", np.zeros(2, t))
np.savez("archive.npz", np.ones(1))
`

const numpyReads = prelude + `
for t in types:
    want = counting(t)
    for got in np.load(t + ".npy"), np.load(t + ".npy", mmap_mode="r"):
        assert got.dtype == want.dtype and np.array_equal(got, want), t
    want[2:5, 1:17, 3:4] *= -1
    for version, order, endian in forms:
        assert np.array_equal(np.load(f"{t}-{version}{order}{endian}.npy"), want), (t, version, order, endian)
assert np.load("state/latest/step.npy").shape == () and np.load("state/latest/step.npy") == 1
assert np.array_equal(np.load("state/latest/small.npy"), np.ones(5))
assert np.load("empty.npy").shape == (3, 0)
`

func exchange[T ga.Number](r *jobtest.Rank, rt *armci.Runtime, unit T) {
	name, rng := fmt.Sprintf("%T", unit), gatest.Rand(1)
	want := &gatest.Model[T]{Shape: []int{13, 17, 19}, Data: make([]T, 13*17*19)}
	for n := 1; n < len(want.Data); n++ {
		want.Data[n] = want.Data[n-1] + unit
	}
	r.NoError(npy.Save(name+".npy", spread(r, rt, rng, want)))
	box := ga.Box{Lo: []int{2, 1, 3}, Hi: []int{5, 17, 4}}
	negated := &gatest.Model[T]{Shape: box.Shape(), Data: make([]T, box.Len())}
	negated.Acc(gatest.Whole(negated.Shape), -1, want.Get(box))
	for version := 1; version <= 3; version++ {
		for _, form := range []string{"C<", "C>", "F<", "F>"} {
			path := fmt.Sprintf("%s-%d%s.npy", name, version, form)
			a, err := npy.LoadNew[T](rt, path, gatest.Layout(rng, want.Shape, rt.Size())...)
			r.NoError(err)
			want.Check(r, a, path)
			section := spread(r, rt, rng, negated)
			r.NoError(npy.SaveSection(path, box.Lo, section))
			r.NoError(npy.LoadSection(path, box.Lo, a.Patch(box)))
			negated.Check(r, a.Patch(box), path)
		}
	}
}

func TestExchangeWithNumPy(t *testing.T) {
	jobtest.SkipUnlessHeavy(t)
	if exec.Command(python, "-c", "import numpy").Run() != nil && os.Getenv("PGAS_TEST_NUMPY") == "" {
		t.Skip("NumPy is not installed")
	}
	t.Chdir(t.TempDir())
	run := func(script string) {
		out, err := exec.Command(python, "-c", script).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	run(numpyWrites)
	jobtest.Run(t, 3, func(r *jobtest.Rank) {
		rt := r.Runtime()
		exchange[int32](r, rt, 1)
		exchange[int64](r, rt, 1)
		exchange[float32](r, rt, 1)
		exchange[float64](r, rt, 1)
		exchange[complex64](r, rt, 1+2i)
		exchange[complex128](r, rt, 1+2i)
		r.NoError(newState(r).advanceAndSave("state"))

		for _, c := range []struct {
			path string
			want []float64
		}{{"single.npy", []float64{2.5}}, {"two.npy", []float64{1}}, {"empty.npy", nil}} {
			a, err := npy.LoadNew[float64](rt, c.path)
			r.NoError(err)
			r.True(slices.Equal(c.want, gatest.Contents(r, a)), c.path)
			r.NoError(npy.Save(c.path, a))
		}
		for n := range 7 {
			_, err := npy.LoadNew[float64](rt, fmt.Sprintf("other%d.npy", n))
			r.ErrorIs(err, comm.ErrType)
		}
		_, err := npy.LoadNew[float64](rt, "archive.npz")
		r.ErrorContains(err, "zip archive")
	}, jobtest.Mixed.Options()...)
	run(numpyReads)
}

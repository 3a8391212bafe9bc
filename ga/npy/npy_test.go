package npy_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/npy"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
)

func namesIn(t require.TestingT, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// spread makes an array of a model in any layout, mirrored too.
func spread[T ga.Number](r *jobtest.Rank, rt *armci.Runtime, rng *rand.Rand, m *gatest.Model[T]) *ga.Array[T] {
	if rng.IntN(4) == 0 {
		return m.Distribute(r, rt, ga.Mirrored(), gatest.Cut(rng, m.Shape))
	}
	return m.Distribute(r, rt, gatest.Layout(rng, m.Shape, rt.Size())...)
}

// roundTrip saves a patch and overwrites a section of it on one number of ranks, and reads all of it
// and another section on a second.
func roundTrip[T ga.Number](t *testing.T, seed int) {
	rng, path := gatest.Rand(seed), filepath.Join(t.TempDir(), "a b'ç.npy")
	whole := gatest.NewModel[T](rng, gatest.Shape(rng, 1+seed%ga.MaxDims, 20_000))
	box := gatest.Box(rng, whole.Shape)
	want := &gatest.Model[T]{Shape: box.Shape(), Data: whole.Get(box)}
	written, read := gatest.Box(rng, want.Shape), gatest.Box(rng, want.Shape)
	section := gatest.NewModel[T](rng, written.Shape())
	want.Put(written, section.Data)

	job := func(body func(*jobtest.Rank, *armci.Runtime, *rand.Rand)) {
		ranks, layouts := 1+rng.IntN(7), rng.Int()
		mixes := jobtest.Mixes(ranks)
		jobtest.Run(t, ranks, func(r *jobtest.Rank) { body(r, r.Runtime(), gatest.Rand(layouts)) }, mixes[rng.IntN(len(mixes))].Options()...)
	}
	job(func(r *jobtest.Rank, rt *armci.Runtime, rng *rand.Rand) {
		r.NoError(npy.Save(path, spread(r, rt, rng, whole).Patch(box)))
		r.NoError(npy.SaveSection(path, written.Lo, spread(r, rt, rng, section)))
	})
	job(func(r *jobtest.Rank, rt *armci.Runtime, rng *rand.Rand) {
		a, err := npy.LoadNew[T](rt, path, gatest.Layout(rng, want.Shape, rt.Size())...)
		r.NoError(err)
		want.Check(r, a)

		model := gatest.NewModel[T](rng, want.Shape)
		b := spread(r, rt, rng, model)
		r.NoError(npy.LoadSection(path, read.Lo, b.Patch(read)))
		model.Put(read, want.Get(read))
		model.Check(r, b)
		r.NoError(npy.Load(path, b))
		want.Check(r, b)
	})
	require.Equal(t, []string{filepath.Base(path)}, namesIn(t, filepath.Dir(path)))
}

func TestFilesOutliveLayoutsAndRanks(t *testing.T) {
	trips := []func(*testing.T, int){roundTrip[int32], roundTrip[int64], roundTrip[float32], roundTrip[float64], roundTrip[complex64], roundTrip[complex128]}
	count := 14
	if jobtest.Heavy() {
		count = 168
	}
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { trips[seed%len(trips)](t, seed) })
	}
}

func TestCreateAndFillInSections(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big.npy")
	jobtest.Run(t, 3, func(r *jobtest.Rank) {
		rt := r.Runtime()
		r.NoError(npy.Create[int32](rt, path, []int{2, 3000}))
		h, err := npy.Stat(path)
		r.NoError(err)
		r.Equal("int32", h.Type)
		r.Equal([]int{2, 3000}, h.Shape)

		a, row := gatest.New[int32](r, rt, gatest.Rand(1), []int{1, 3000})
		r.NoError(npy.SaveSection(path, []int{1, 0}, a))
		b, err := npy.LoadNew[int32](rt, path)
		r.NoError(err)
		r.Equal(slices.Concat(make([]int32, 3000), row.Data), gatest.Contents(r, b))

		r.NoError(npy.Save(path, a.Patch(ga.Box{Lo: []int{0, 5}, Hi: []int{1, 5}})))
		empty, err := npy.LoadNew[int32](rt, path)
		r.NoError(err)
		r.Equal([]int{1, 0}, empty.Shape())
		r.ErrorIs(npy.Create[int32](rt, path, []int{-1}), comm.ErrArgument)
		r.ErrorIs(npy.Create[int32](rt, path, nil), comm.ErrArgument)
	})
}

func TestGroupsWriteSectionsOfOneFileAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.npy")
	jobtest.Run(t, 4, func(r *jobtest.Rank) {
		const rows = 16
		world, colour := r.Runtime(), r.Rank()%2
		r.NoError(npy.Create[int32](world, path, []int{rows, 1}))
		group, err := world.Split(colour, r.Rank())
		r.NoError(err)
		row, err := ga.New[int32](group, []int{1, 1})
		r.NoError(err)

		// The file's time changes far more often than the other group alone would change it.
		var toucher errgroup.Group
		var done atomic.Bool
		if r.Rank() == 0 {
			toucher.Go(func() (err error) {
				for now := time.Now(); err == nil && !done.Load(); runtime.Gosched() {
					now = now.Add(time.Second)
					err = os.Chtimes(path, now, now)
				}
				return err
			})
		}
		defer done.Store(true)
		for i := colour; i < rows; i += 2 {
			r.NoError(row.Fill(int32(i)))
			r.NoError(npy.SaveSection(path, []int{i, 0}, row))
		}
		done.Store(true)
		r.NoError(toucher.Wait())

		all, err := npy.LoadNew[int32](world, path)
		r.NoError(err)
		for i, value := range gatest.Contents(r, all) {
			r.EqualValues(i, value)
		}
	})
}

func TestRefusalsAreClearAndChangeNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, syscall.Mkfifo("pipe", 0o600))
	require.NoError(t, os.Symlink("loop", "loop"))
	jobtest.Run(t, 3, func(r *jobtest.Rank) {
		rt, rng := r.Runtime(), gatest.Rand(1)
		saved, savedModel := gatest.New[float64](r, rt, rng, []int{4, 6})
		r.NoError(npy.Save("a.npy", saved))
		if r.Rank() == 0 {
			data, err := os.ReadFile("a.npy")
			r.NoError(err)
			r.NoError(os.WriteFile("short.npy", data[:len(data)-1], 0o600))
		}
		a, model := gatest.New[float64](r, rt, rng, []int{4, 6})
		tall, _ := gatest.New[float64](r, rt, rng, []int{6, 4})
		narrow, _ := gatest.New[float32](r, rt, rng, []int{4, 6})
		refused := func(err, class error, text string) {
			r.ErrorIs(err, class)
			r.ErrorContains(err, text)
		}
		refused(npy.Load("none.npy", a), fs.ErrNotExist, "none.npy")
		refused(npy.SaveSection("none.npy", []int{0, 0}, a), npy.ErrFile, "does not exist")
		refused(npy.Load("short.npy", a), npy.ErrFile, "truncated")
		refused(npy.Load("a.npy", narrow), comm.ErrType, `holds "float64", not float32`)
		refused(npy.Load("a.npy", tall), comm.ErrArgument, "has shape [4 6], not [6 4]")
		refused(npy.LoadSection("a.npy", []int{0, 1}, a), comm.ErrRange, "no room for shape [4 6] at [0 1]")
		refused(npy.SaveSection("a.npy", []int{-1, 0}, a), comm.ErrRange, "no room")
		refused(npy.SaveSection("a.npy", nil, a), comm.ErrArgument, "the section")
		refused(npy.Load("pipe", a), npy.ErrFile, "not a regular file")
		refused(npy.Save("pipe", a), npy.ErrFile, "pipe")
		refused(npy.Save(".", a), npy.ErrFile, "is a directory")
		refused(npy.Save("loop", a), npy.ErrFile, "symbolic links")
		refused(npy.Save("no/a.npy", a), npy.ErrFile, "no/a.npy")
		refused(npy.Save("", a), comm.ErrArgument, "empty")
		refused(npy.Save(fmt.Sprint(r.Rank()), a), comm.ErrMismatch, `"1"`)
		refused(npy.Save("a.npy", a.Patch(tall.Bounds())), comm.ErrRange, "box")
		refused(npy.Save[int32]("a.npy", nil), comm.ErrFreed, "nil")
		_, err := npy.LoadNew[int64](rt, "a.npy")
		refused(err, comm.ErrType, "not int64")
		_, err = npy.Stat("none.npy")
		refused(err, fs.ErrNotExist, "none.npy")

		model.Check(r, a)
		r.NoError(npy.Load("a.npy", a))
		savedModel.Check(r, a)
	}, jobtest.Mixed.Options()...)
	require.Equal(t, []string{"a.npy", "loop", "pipe", "short.npy"}, namesIn(t, "."))
}

func TestSaveKeepsLinksAndPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Symlink("real.npy", "link.npy"))
	save := func(r *jobtest.Rank) {
		a, _ := gatest.New[int32](r, r.Runtime(), gatest.Rand(1), []int{3})
		r.NoError(npy.Save("link.npy", a))
	}
	jobtest.Run(t, 2, save)
	require.NoError(t, os.Chmod("real.npy", 0o640))
	jobtest.Run(t, 2, save)
	info, err := os.Lstat("real.npy")
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o640), info.Mode())
	target, err := os.Readlink("link.npy")
	require.NoError(t, err)
	require.Equal(t, "real.npy", target)
}

package npy_test

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/npy"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
)

// state is two arrays that hold the step number everywhere, and that number.
type state struct {
	rt           *armci.Runtime
	small, large *ga.Array[int64]
	step         int
}

func newState(r *jobtest.Rank) *state {
	rt := r.Runtime()
	scope := ga.NewScope(rt)
	return &state{rt: rt, small: ga.Temp[int64](scope, []int{5}), large: ga.Temp[int64](scope, []int{100, 200})}
}

func (s *state) items() []npy.Item {
	return []npy.Item{npy.Value("step", &s.step), npy.Array("small", s.small), npy.Array("large", s.large)}
}

func (s *state) advanceAndSave(dir string) error {
	s.step++
	return cmp.Or(s.small.Fill(int64(s.step)), s.large.Fill(int64(s.step)), npy.Checkpoint(s.rt, dir, s.items()...))
}

func (s *state) restore(r *jobtest.Rank, dir string) {
	found, err := npy.Restore(s.rt, dir, s.items()...)
	r.NoError(err)
	r.True(found)
	all := slices.Concat(gatest.Contents(r, s.small), gatest.Contents(r, s.large))
	r.Equal([]int64{int64(s.step)}, slices.Compact(all))
}

func TestCheckpointAndRestoreOnOtherRanks(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run", "state")
	odd := []float64{math.Inf(-1), math.Copysign(0, -1), 0.1}
	jobtest.Run(t, 3, func(r *jobtest.Rank) {
		s := newState(r)
		found, err := npy.Restore(s.rt, dir, s.items()...)
		r.NoError(err)
		r.False(found)
		r.NoError(s.advanceAndSave(dir))
		r.NoError(npy.Checkpoint(s.rt, dir+"/", append(s.items(), npy.Values("odd", odd))...))
	}, jobtest.Mixed.Options()...)
	require.Len(t, namesIn(t, dir), 2)
	require.Equal(t, []string{"large.npy", "odd.npy", "small.npy", "step.npy"}, namesIn(t, dir+"/latest"))

	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		s, values := newState(r), make([]float64, 3)
		refused := func(class error, last npy.Item) string {
			found, err := npy.Restore(s.rt, dir, append(s.items(), last)...)
			r.ErrorIs(err, class)
			r.False(found)
			r.Zero(s.step)
			r.Equal(make([]int64, 5), gatest.Contents(r, s.small))
			return err.Error()
		}
		r.Contains(refused(npy.ErrFile, npy.Values("absent", values)), `state": its checkpoint has no item "absent"`)
		r.Contains(refused(comm.ErrArgument, npy.Values("odd", values[:2])), `state/latest/odd.npy" has shape [3], not [2]`)
		refused(comm.ErrType, npy.Values("odd", make([]int, 3)))
		for _, name := range []string{"", "../odd", "Step"} {
			refused(comm.ErrArgument, npy.Values(name, values))
		}
		refused(comm.ErrArgument, npy.Value[int]("odd", nil))
		refused(comm.ErrMismatch, npy.Values(fmt.Sprint(r.Rank()), values))

		s.restore(r, dir)
		r.Equal(1, s.step)
		_, err := npy.Restore(s.rt, dir, npy.Values("odd", values))
		r.NoError(err)
		r.Equal(fmt.Sprint(odd), fmt.Sprint(values))
	})
}

func TestAKilledJobLeavesWholeFiles(t *testing.T) {
	const variable = "NPY_TEST_SAVE_FOR_EVER_IN"
	if dir := os.Getenv(variable); dir != "" {
		jobtest.Run(t, 2, func(r *jobtest.Rank) {
			for s := newState(r); ; fmt.Println("saved") {
				r.NoError(s.advanceAndSave(dir))
				r.NoError(npy.Save(dir+"/alone.npy", s.large))
			}
		})
	}
	jobtest.SkipUnlessHeavy(t)
	dir := t.TempDir()
	for trial := range 20 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+dir)
		out, err := child.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, child.Start())
		line, err := bufio.NewReader(out).ReadString('\n')
		require.NoError(t, err)
		require.Equal(t, "saved\n", line)
		time.Sleep(time.Duration(trial) * 700 * time.Microsecond)
		require.NoError(t, child.Process.Kill())
		require.Error(t, child.Wait())

		jobtest.Run(t, 3, func(r *jobtest.Rank) {
			s := newState(r)
			s.restore(r, dir)
			r.NoError(npy.Load(dir+"/alone.npy", s.large))
			r.Len(slices.Compact(gatest.Contents(r, s.large)), 1)
		})
		generations, err := filepath.Glob(dir + "/.npy-generation-*")
		require.NoError(t, err)
		require.LessOrEqual(t, len(generations), 2)
	}
}

func TestALinkToNothingIsNotAFreshStart(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink("lost", dir+"/latest"))
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		_, err := npy.Restore(r.Runtime(), dir, npy.Value("step", new(int)))
		r.ErrorIs(err, npy.ErrFile)
	})
}

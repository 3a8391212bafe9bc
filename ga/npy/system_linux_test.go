package npy_test

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/go-pgas/pgas/ga/npy"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
)

// A limit on the size of files stands for a disk that fills up while the second rank writes.
func TestAFullDiskLeavesTheOldFiles(t *testing.T) {
	const variable = "NPY_TEST_LIMIT_FILES"
	if os.Getenv(variable) == "" { // the limit would also cut short the log that "go test" keeps
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"=1")
		if out, err := child.CombinedOutput(); errors.Is(err, unix.ENOEXEC) {
			t.Skip("an emulator cannot start this program again")
		} else {
			require.NoError(t, err, "%s", out)
		}
		return
	}
	dir := t.TempDir()
	var usual unix.Rlimit
	require.NoError(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &usual))
	t.Cleanup(func() { require.NoError(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &usual)) })
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		s := newState(r)
		r.NoError(s.advanceAndSave(dir))
		r.NoError(npy.Save(dir+"/alone.npy", s.large))
		r.NoError(unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 120_000, Max: usual.Max}))

		r.ErrorIs(s.advanceAndSave(dir), npy.ErrFile)
		err := npy.Save(dir+"/alone.npy", s.large)
		r.ErrorIs(err, npy.ErrFile)
		r.ErrorContains(err, "file too large")

		r.NoError(npy.Load(dir+"/alone.npy", s.large))
		r.NotContains(gatest.Contents(r, s.large), int64(2))
		s.restore(r, dir)
		r.Equal(1, s.step)
	})
	require.Len(t, namesIn(t, dir), 3)
}

// Each rank's thread gets a directory of its own, so that one path names different files.
func TestAPathThatHostsDoNotShare(t *testing.T) {
	allowed := make(chan error)
	go func() {
		runtime.LockOSThread()
		allowed <- unix.Unshare(unix.CLONE_FS)
	}()
	if err := <-allowed; err != nil {
		t.Skip("threads cannot have their own directories:", err)
	}
	const here = "/proc/thread-self/cwd/"
	dirs := []string{t.TempDir(), t.TempDir()}
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		runtime.LockOSThread() // and never unlocked, so the thread ends with the rank
		r.NoError(unix.Unshare(unix.CLONE_FS))
		r.NoError(os.Chdir(dirs[r.Rank()]))
		s := newState(r)
		refused := func(err error) {
			r.ErrorIs(err, npy.ErrFile)
			r.ErrorContains(err, "the hosts do not share it")
		}
		refused(npy.Save(here+"a.npy", s.small))
		refused(s.advanceAndSave(here))
		r.Empty(namesIn(t, dirs[0]))

		r.NoError(npy.Save("a.npy", s.small)) // from rank 0's directory
		refused(npy.Load(here+"a.npy", s.small))
		r.NoError(npy.Save(dirs[1]+"/a.npy", s.large))
		refused(npy.Load(here+"a.npy", s.small))
	}, jobtest.Pt2pt.Options()...)
}

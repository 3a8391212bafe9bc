package handover

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/auth"
	"github.com/go-pgas/pgas/internal/host"
)

const patience = 20 * time.Second

// A job is ranks as goroutines, with a launcher that never notices a death.
type job struct {
	configs []Config
	hosts   []*Host
	errs    []error
	lost    []chan int
	rounds  [2]round
	// before, if set, runs as a rank enters a round, and may fail it.
	before func(rank, round int, part []byte) error
}

type round struct {
	mu      sync.Mutex
	parts   [][]byte
	arrived int
	full    chan struct{}
}

func (r *round) gather(ctx context.Context, rank int, part []byte) ([][]byte, error) {
	r.mu.Lock()
	r.parts[rank] = part
	if r.arrived++; r.arrived == len(r.parts) {
		close(r.full)
	}
	r.mu.Unlock()
	select {
	case <-r.full:
		return r.parts, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// newJob makes one rank for each letter of hostKeys, with its number in its file.
func newJob(t *testing.T, hostKeys string) *job {
	size := len(hostKeys)
	j := &job{hosts: make([]*Host, size), errs: make([]error, size)}
	for i := range j.rounds {
		j.rounds[i] = round{parts: make([][]byte, size), full: make(chan struct{})}
	}
	dir := t.TempDir()
	for rank, key := range hostKeys {
		file, err := os.Create(filepath.Join(dir, strconv.Itoa(rank)))
		require.NoError(t, err)
		t.Cleanup(func() { _ = file.Close() })
		fmt.Fprint(file, rank)
		lost, calls := make(chan int, size), 0
		j.lost = append(j.lost, lost)
		j.configs = append(j.configs, Config{
			Rank: rank, Size: size, Secret: []byte("secret"), HostKey: string(key), File: file,
			Lost: func(rank int) { lost <- rank },
			Allgather: func(ctx context.Context, part []byte) ([][]byte, error) {
				calls++
				if j.before != nil {
					if err := j.before(rank, calls, part); err != nil {
						return nil, err
					}
				}
				return j.rounds[calls-1].gather(ctx, rank, part)
			},
		})
	}
	t.Cleanup(j.close)
	return j
}

func (j *job) exchange(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var ranks sync.WaitGroup
	for rank, cfg := range j.configs {
		ranks.Go(func() { j.hosts[rank], j.errs[rank] = Exchange(ctx, cfg) })
	}
	ranks.Wait()
}

func (j *job) close() {
	for _, h := range j.hosts {
		if h != nil {
			_ = h.Close()
		}
	}
}

// requireHosts runs the exchange and checks that each rank holds just its host's files.
func (j *job) requireHosts(t *testing.T, leaders ...int) {
	t.Helper()
	j.exchange(t.Context())
	for rank, h := range j.hosts {
		require.NoError(t, j.errs[rank])
		require.Equal(t, leaders, h.Leaders)
		want, got := map[int]string{}, map[int]string{}
		for other, leader := range leaders {
			if leader == leaders[rank] && other != rank {
				want[other] = strconv.Itoa(other)
			}
		}
		for other, file := range h.Files {
			content, err := io.ReadAll(io.NewSectionReader(file, 0, 16))
			require.NoError(t, err)
			got[other] = string(content)
		}
		require.Equal(t, want, got, "files of rank %d", rank)
	}
}

func (j *job) nextLost(t *testing.T, rank int) int {
	t.Helper()
	select {
	case lost := <-j.lost[rank]:
		return lost
	case <-time.After(patience):
		require.FailNow(t, "no loss was reported", "on rank %d", rank)
		return 0
	}
}

func TestRanksWithOneKeyShareFiles(t *testing.T) {
	j := newJob(t, "abacba")
	j.requireHosts(t, 0, 1, 0, 3, 1, 0)
	for _, h := range j.hosts {
		assert.True(t, h.OneMachine)
		assert.Equal(t, 6, h.MachineRanks)
		assert.Len(t, host.Affinity(), h.MachineCores)
	}
}

func TestAHostMayHaveMoreFilesThanAFrame(t *testing.T) {
	leaders := make([]int, maxFiles+3)
	newJob(t, string(make([]byte, len(leaders)))).requireHosts(t, leaders...)
}

func TestPairsThatCannotReachEachOtherAreTwoHosts(t *testing.T) {
	j := newJob(t, "aaaa")
	for rank := range j.configs {
		j.configs[rank].reachable = func(other int) bool { return other%2 == rank%2 }
	}
	j.requireHosts(t, 0, 1, 0, 1)
}

func TestAMemberDoesNotLead(t *testing.T) {
	j := newJob(t, "aaa")
	j.configs[2].reachable = func(other int) bool { return other == 1 }
	j.requireHosts(t, 0, 0, 2)
}

func TestAnAddressThatLeadsNowhereIsAnotherHost(t *testing.T) {
	j := newJob(t, "aaa")
	j.before = func(rank, round int, part []byte) error {
		if rank == 0 && round == 1 {
			part[3*len(digest{})+12] = '-' // within the random part of the address
		}
		return nil
	}
	j.requireHosts(t, 0, 1, 1)
}

func TestARankWithoutAFileIsItsOwnHost(t *testing.T) {
	j := newJob(t, "aaa")
	j.configs[0].File = nil
	j.requireHosts(t, 0, 1, 1)
}

func TestRoundsAreSavedWhenNothingCanBeShared(t *testing.T) {
	alone, apart := newJob(t, "a"), newJob(t, "abc")
	alone.requireHosts(t, 0)
	apart.requireHosts(t, 0, 1, 2)
	assert.Zero(t, alone.rounds[0].arrived)
	assert.Zero(t, apart.rounds[1].arrived)
}

func TestALossReachesEveryLocalRank(t *testing.T) {
	for _, victim := range []int{0, 2} {
		j := newJob(t, "aaaab")
		j.requireHosts(t, 0, 0, 0, 0, 4)
		require.NoError(t, j.hosts[victim].Close())
		for rank := range 4 {
			if rank != victim {
				assert.Equal(t, victim, j.nextLost(t, rank))
			}
		}
		assert.Empty(t, j.lost[victim])
		assert.Empty(t, j.lost[4])
	}
}

func TestARankThatLeftIsNotLost(t *testing.T) {
	j := newJob(t, "aaaa")
	j.requireHosts(t, 0, 0, 0, 0)
	j.hosts[0].Leave() // and still relays
	j.hosts[1].Leave()
	require.NoError(t, j.hosts[1].Close())
	require.NoError(t, j.hosts[2].Close())
	assert.Equal(t, 2, j.nextLost(t, 0))
	assert.Equal(t, 2, j.nextLost(t, 3))
	require.NoError(t, j.hosts[0].Close())
	j.hosts[3].star.watchers.Wait()
	assert.Empty(t, j.lost[0])
	assert.Empty(t, j.lost[3])
}

func TestADeathDuringTheExchangeIsNamed(t *testing.T) {
	for _, victim := range []int{0, 2} {
		j := newJob(t, "aaaa")
		var joined sync.WaitGroup
		joined.Add(4)
		j.before = func(rank, round int, _ []byte) error {
			if round == 2 {
				joined.Done()
				if rank == victim {
					joined.Wait()
					return io.ErrClosedPipe
				}
			}
			return nil
		}
		j.exchange(t.Context())
		for rank, err := range j.errs {
			if rank == victim {
				require.ErrorIs(t, err, io.ErrClosedPipe)
				continue
			}
			require.ErrorIs(t, err, ErrLost)
			assert.Equal(t, &LostError{victim}, err)
			assert.Empty(t, j.lost[rank])
		}
	}
}

func TestStrangersGetNothingAndDisturbNothing(t *testing.T) {
	j := newJob(t, "aa")
	var refusal error
	var strangers sync.WaitGroup
	j.before = func(rank, round int, part []byte) error {
		if rank == 0 && round == 2 {
			strangers.Wait()
		}
		if rank != 0 || round != 1 {
			return nil
		}
		cards, err := decodeCards([][]byte{part})
		for i := 0; i < 2 && err == nil; i++ { // the second stays silent
			var conn net.Conn
			if conn, err = net.Dial("unix", cards[0].address); err == nil {
				t.Cleanup(func() { _ = conn.Close() })
				if i == 0 {
					strangers.Go(func() { refusal = auth.Prove(conn, []byte("wrong"), true, proofContext(0)) })
				}
			}
		}
		return err
	}
	j.requireHosts(t, 0, 0)
	require.ErrorIs(t, refusal, auth.ErrRefused)
}

func TestNothingOutlivesCloseOrAFailure(t *testing.T) {
	// Only new ones count: those of earlier tests may close meanwhile.
	descriptors := func() (open []string) {
		entries, err := os.ReadDir("/dev/fd")
		require.NoError(t, err)
		for _, entry := range entries {
			if file, err := os.Stat("/dev/fd/" + entry.Name()); err == nil {
				open = append(open, fmt.Sprint(entry.Name(), " ", file.Sys().(*syscall.Stat_t).Ino))
			}
		}
		return open
	}
	whole, cancelled := newJob(t, "aaabb"), newJob(t, "aaabb")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancelled.before = func(rank, round int, _ []byte) error {
		if rank == 2 && round == 2 {
			cancel()
		}
		return nil
	}
	open, goroutines := descriptors(), runtime.NumGoroutine()
	whole.requireHosts(t, 0, 0, 0, 3, 3)
	whole.close()
	cancelled.exchange(ctx)
	cancelled.close()
	require.ErrorIs(t, cancelled.errs[2], context.Canceled)
	for end := time.Now().Add(patience); runtime.NumGoroutine() > goroutines && time.Now().Before(end); {
		time.Sleep(time.Millisecond)
	}
	assert.LessOrEqual(t, runtime.NumGoroutine(), goroutines)
	assert.Subset(t, open, descriptors())
}

func TestMachinesAreJudgedByKernelAndNamespace(t *testing.T) {
	on := func(kernel, network string, cores ...byte) card {
		return card{kernel: digestOf(kernel), network: digestOf(network), cores: cores}
	}
	for name, c := range map[string]struct {
		cards []card
		want  Host
	}{
		"bound ranks": {[]card{on("k", "n", 1), on("k", "n", 1, 0), on("k", "n", 3)}, Host{OneMachine: true, MachineRanks: 3, MachineCores: 3}},
		"containers":  {[]card{on("k", "n", 1), on("k", "m", 2), on("k", "n", 1)}, Host{MachineRanks: 3, MachineCores: 2}},
		"machines":    {[]card{on("k", "n", 1), on("l", "m", 6), on("k", "n", 1)}, Host{MachineRanks: 2, MachineCores: 1}},
		"unknown":     {[]card{{cores: []byte{1}}, {}, {}}, Host{MachineRanks: 3, MachineCores: 1}},
	} {
		got := Host{Leaders: []int{0, 1, 2}}
		got.describeMachine(c.cards, 0)
		c.want.Leaders = got.Leaders
		assert.Equal(t, c.want, got, name)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	returning := func(parts ...[]byte) func(context.Context, []byte) ([][]byte, error) {
		return func(context.Context, []byte) ([][]byte, error) { return parts, nil }
	}
	secret, whole := []byte("secret"), newCard("a", "address").encode()
	for message, cfg := range map[string]Config{
		"rank 2 is not in a job of 2": {Rank: 2, Size: 2},
		"secret is empty":             {Size: 2, Allgather: returning()},
		"needs an Allgather":          {Size: 2, Secret: secret},
		"1 parts in a job of 2":       {Size: 2, Secret: secret, Allgather: returning(whole)},
		"rank 1 is cut short":         {Size: 2, Secret: secret, Allgather: returning(whole, whole[:28])},
	} {
		_, err := Exchange(t.Context(), cfg)
		require.ErrorIs(t, err, ErrConfig)
		require.ErrorContains(t, err, message)
	}
}

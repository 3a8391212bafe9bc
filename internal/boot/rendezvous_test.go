package boot

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/auth"
)

// A testJob gives the environment of each of its ranks.
type testJob func(rank int) environment

func stepIn(dir string, step, size int, more string) testJob {
	return func(rank int) environment {
		return vars("SLURM_JOB_ID=7 SLURM_STEP_NUM_NODES=1 SLURM_STEP_ID=%d SLURM_STEP_NUM_TASKS=%d SLURM_PROCID=%d TMPDIR=%s PGAS_JOIN_TIMEOUT=20 %s",
			step, size, rank, dir, more)
	}
}

func jobAt(address string, size int, more string) testJob {
	return func(rank int) environment {
		return vars("JOB_COMPLETION_INDEX=%d PGAS_SIZE=%d PGAS_RENDEZVOUS=%s PGAS_JOIN_TIMEOUT=20 %s %s", rank, size, address, testSecret, more)
	}
}

// freeAddress returns an address on which nothing listens. A connection to it stays open, so that
// the kernel gives the port to no other program meanwhile.
func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer closeQuietly(listener)
	dial := func() (net.Conn, error) { return net.Dial("tcp", listener.Addr().String()) }
	for _, end := range []func() (net.Conn, error){dial, listener.Accept} {
		conn, err := end()
		require.NoError(t, err)
		t.Cleanup(func() { closeQuietly(conn) })
	}
	return listener.Addr().String()
}

// startJoin joins in the background, and returns a function that waits.
func startJoin(t *testing.T, env environment) func() (Session, error) {
	wait := sync.OnceValues(func() (Session, error) { return Join(t.Context(), env) })
	go func() { _, _ = wait() }()
	t.Cleanup(func() {
		if s, err := wait(); err == nil {
			assert.NoError(t, s.Close())
		}
	})
	return wait
}

func startRanks(t *testing.T, job testJob, ranks ...int) (waits []func() (Session, error)) {
	for _, rank := range ranks {
		waits = append(waits, startJoin(t, job(rank)))
	}
	return waits
}

func joined(t *testing.T, waits ...func() (Session, error)) (sessions []Session) {
	for _, wait := range waits {
		s, err := wait()
		require.NoError(t, err)
		sessions = append(sessions, s)
	}
	return sessions
}

// checkJob checks that the sessions, in the order of their ranks, form one job.
func checkJob(t *testing.T, sessions []Session) {
	var ranks sync.WaitGroup
	for rank, s := range sessions {
		assert.Equal(t, []int{rank, len(sessions)}, []int{s.Rank(), s.Size()})
		assert.Equal(t, sessions[0].Secret(), s.Secret())
		ranks.Go(func() {
			for _, n := range []int{0, 1, maxFrame, 3*maxFrame + 1} {
				part := func(rank int) []byte { return bytes.Repeat([]byte{byte(rank)}, n+rank) }
				all, err := s.Allgather(t.Context(), part(rank))
				assert.NoError(t, err)
				assert.Len(t, all, len(sessions))
				for from, got := range all {
					assert.True(t, bytes.Equal(part(from), got), "%d bytes from rank %d", n, from)
				}
			}
		})
	}
	ranks.Wait()
}

func awaitContact(t *testing.T, env environment) (path string, found contact) {
	place, err := detect(env).meetingPlace(env)
	require.NoError(t, err)
	require.Eventually(t, func() bool { found, err = place.find(); return err == nil }, 10*time.Second, time.Millisecond)
	return filepath.Join(env.get("TMPDIR"), place.(*filePlace).name), found
}

func TestTwoStepsAtOnceAreTwoJobsAndLeaveNoFile(t *testing.T) {
	dir := t.TempDir()
	first, second := startRanks(t, stepIn(dir, 0, 3, ""), 0, 1, 2), startRanks(t, stepIn(dir, 1, 3, ""), 0, 1, 2)
	a, b := joined(t, first...), joined(t, second...)
	checkJob(t, a)
	checkJob(t, b)
	assert.NotEqual(t, a[0].Secret(), b[0].Secret())
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestOpenMPIMeetsInItsSessionDirectory(t *testing.T) {
	dir := t.TempDir()
	checkJob(t, joined(t, startRanks(t, func(rank int) environment {
		return vars("OMPI_COMM_WORLD_RANK=%d OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_SIZE=2 PMIX_NAMESPACE=../a@1 PMIX_SERVER_TMPDIR=%s", rank, dir)
	}, 0, 1)...))
}

func TestJobsThatReuseAnAddressAndSecretGetSecretsOfTheirOwn(t *testing.T) {
	address, file := freeAddress(t), filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(file, []byte("0123456789abcdef\r\n"), 0o600))
	job, byFile := jobAt(address, 2, ""), jobAt(address, 2, "PGAS_SECRET= PGAS_SECRET_FILE="+file)
	a := joined(t, startJoin(t, job(0)), startJoin(t, byFile(1)))
	b := joined(t, startRanks(t, job, 0, 1)...)
	checkJob(t, a)
	checkJob(t, b)
	assert.NotEqual(t, a[0].Secret(), b[0].Secret())
}

func TestStrangersDoNotDisturbTheRendezvous(t *testing.T) {
	job := stepIn(t.TempDir(), 0, 2, "")
	host := startJoin(t, job(0))
	path, found := awaitContact(t, job(1))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	require.Regexp(t, `^127\.0\.0\.1:`, found.Addresses[0])

	hello := appendMessage(nil, kindHello, encodeInts(protocolVersion, 1, 2))
	for _, speech := range [][]byte{nil, hello, bytes.Repeat(hello, 100)} {
		conn, err := net.Dial("tcp", found.Addresses[0])
		require.NoError(t, err)
		defer closeQuietly(conn)
		_, _ = conn.Write(speech)
	}
	_, err = Join(t.Context(), jobAt(found.Addresses[0], 2, "")(1))
	require.ErrorIs(t, err, auth.ErrRefused)

	checkJob(t, joined(t, host, startJoin(t, job(1))))
}

func TestStaleAndForeignContactFiles(t *testing.T) {
	dir := t.TempDir()
	job := stepIn(dir, 0, 2, "")
	stale := contactFile{Contact: contact{[]string{freeAddress(t)}, newSecret()}, Expires: time.Now()}
	path := filepath.Join(dir, contactPrefix+detect(job(0)).jobKey(job(0)))
	require.NoError(t, writeContact(path, stale))

	require.NoError(t, os.Chmod(path, 0o644))
	_, err := Join(t.Context(), stepIn(dir, 0, 2, "PGAS_JOIN_TIMEOUT=20ms")(1))
	assert.ErrorIs(t, err, ErrTimeout)
	assert.ErrorContains(t, err, "not a private file")
	require.NoError(t, os.Chmod(path, 0o600))

	waiting, abandoned := filepath.Join(dir, contactPrefix+"a"), filepath.Join(dir, contactPrefix+"b")
	require.NoError(t, writeContact(waiting, stale))
	stale.Expires = time.Now().Add(-2 * sweepMargin)
	require.NoError(t, writeContact(abandoned, stale))
	joined(t, startRanks(t, job, 1, 0)...)
	assert.FileExists(t, waiting)
	assert.NoFileExists(t, abandoned)
}

func TestTimeoutNamesTheMissingRanks(t *testing.T) {
	dir := t.TempDir()
	_, err := Join(t.Context(), stepIn(dir, 0, 12, "PGAS_JOIN_TIMEOUT=20ms")(0))
	assert.ErrorIs(t, err, ErrTimeout)
	assert.ErrorContains(t, err, "rank 7, rank 8 and 3 more of 12")
	assert.NoError(t, os.Remove(dir), "the contact file is gone")
}

func TestRanksThatDisagreeFailTogether(t *testing.T) {
	address := freeAddress(t)
	job := jobAt(address, 3, "")
	for complaint, envs := range map[string][]environment{
		"rank 1 was told of 4 ranks and rank 0 of 3": {job(0), jobAt(address, 4, "")(1)},
		"two processes are rank 1":                   {job(0), job(1), job(1)},
	} {
		var waits []func() (Session, error)
		for _, env := range envs {
			waits = append(waits, startJoin(t, env))
		}
		for _, wait := range waits {
			_, err := wait()
			assert.ErrorContains(t, err, complaint)
		}
	}
}

func TestAllgatherNamesTheRankThatLeft(t *testing.T) {
	for leaver := range 3 {
		sessions := joined(t, startRanks(t, stepIn(t.TempDir(), 0, 3, ""), 0, 1, 2)...)
		var ranks sync.WaitGroup
		for rank, s := range sessions {
			ranks.Go(func() {
				want := error(&PeerError{leaver})
				if rank == leaver {
					s.Abort(1)
					want = ErrClosed
				}
				for range 2 {
					_, err := s.Allgather(t.Context(), nil)
					assert.Equal(t, want, err, "rank %d", rank)
				}
			})
		}
		ranks.Wait()
	}
}

func TestCancellingAllgatherReleasesTheOthers(t *testing.T) {
	for quitter := range 2 {
		sessions := joined(t, startRanks(t, stepIn(t.TempDir(), 0, 2, ""), 0, 1)...)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		_, err := sessions[quitter].Allgather(ctx, nil)
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded)
		// The quitter's part may have been sent, which completes one round.
		if _, err = sessions[1-quitter].Allgather(t.Context(), nil); err == nil {
			_, err = sessions[1-quitter].Allgather(t.Context(), nil)
		}
		assert.ErrorContains(t, err, fmt.Sprintf("rank %d failed", quitter))
	}
}

func TestBadFrames(t *testing.T) {
	for wire, want := range map[string]error{
		"\x04\xff\xff\xff\xff":  errMalformed,
		"\x63\x00\x00\x00\x00":  errMalformed,
		"\x04\x00\x00\x00\x02a": io.ErrUnexpectedEOF,
		"\x01\x00\x00\x00\x01a": io.EOF,
	} {
		_, err := readMessage(bytes.NewBufferString(wire))
		assert.ErrorIs(t, err, want, "%q", wire)
	}
}

func FuzzReadMessage(f *testing.F) {
	f.Add(appendMessage(appendMessage(nil, kindMore, []byte("a")), kindData, []byte("b")))
	f.Fuzz(func(t *testing.T, wire []byte) {
		m, err := readMessage(bytes.NewReader(wire))
		if err != nil {
			return
		}
		again, err := readMessage(bytes.NewReader(appendMessage(nil, m.kind, m.body)))
		require.NoError(t, err)
		require.Equal(t, m, again)
	})
}

//go:build netns

// These tests need root and iproute2: go test -tags netns -run Netns ./tests

package tests

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/jobtest"
)

// cluster is hosts on a bridge, each a network namespace of its own, as is the bridge's.
type cluster struct {
	t     *testing.T
	name  string
	hosts int
}

func newCluster(t *testing.T, hosts int) cluster {
	c := cluster{t, "pgas-" + rand.Text()[:8], hosts}
	c.addNamespace(c.name)
	c.ip("-n %s link add switch up type bridge", c.name)
	for i := range hosts {
		c.addNamespace(c.host(i))
		c.ip("-n %s link add port%d up master switch type veth peer name eth0 netns %s", c.name, i, c.host(i))
		c.ip("-n %s address add 10.77.0.%d/24 dev eth0", c.host(i), i+1)
		c.ip("-n %s link set eth0 up", c.host(i))
		c.ip("-n %s link set lo up", c.host(i))
	}
	return c
}

func (c cluster) host(i int) string { return fmt.Sprint(c.name, "-", i) }

func (c cluster) addNamespace(name string) {
	c.ip("netns add %s", name)
	c.t.Cleanup(func() { c.ip("netns delete %s", name) })
}

func (c cluster) ip(format string, args ...any) {
	output, err := exec.Command("ip", strings.Fields(fmt.Sprintf(format, args...))...).CombinedOutput()
	require.NoError(c.t, err, "%s", output)
}

// start runs two ranks of a command on each host.
func (c cluster) start(command []string, env ...string) (ranks []*process) {
	env = append(env, fmt.Sprint("PGAS_SIZE=", 2*c.hosts), "PGAS_RENDEZVOUS=10.77.0.1:7700", "PGAS_SECRET="+rand.Text())
	for rank := range 2 * c.hosts {
		there := slices.Concat([]string{"ip", "netns", "exec", c.host(rank / 2)}, command)
		ranks = append(ranks, startProcess(c.t, there, append(env, fmt.Sprint("PGAS_RANK=", rank))))
	}
	return ranks
}

func allSucceed(ranks []*process) {
	for _, rank := range ranks {
		rank.succeeds()
	}
}

func TestNetnsCalculationSpansThreeHosts(t *testing.T) {
	scf := filepath.Join(t.TempDir(), "scf")
	startProcess(t, []string{"go", "build", "-o", scf, "../examples/scf"}, nil).succeeds()
	ranks := newCluster(t, 3).start([]string{scf, "-atoms", "10", "-spacing", "1.8"})
	allSucceed(ranks)
	energy, err := strconv.ParseFloat(ranks[0].await(1, `^total energy = (\S+)$`)[0][1], 64)
	require.NoError(t, err)
	require.InDelta(t, -5.234841578, energy, 1e-7)
}

// The namespaces have one host name, but cannot pass memory to each other.
func TestNetnsHostsAreFoundByHandOver(t *testing.T) {
	c := newCluster(t, 2)
	ranks := c.start(rankCommand(t, describeJob, "1"))
	allSucceed(ranks)
	ranks[0].await(1, `on \[0 0 1 1\]`)
	allSucceed(c.start(rankCommand(t, conform)))
}

func TestNetnsSilentLinkEndsTheJob(t *testing.T) {
	const silence = 4 * time.Second
	for _, engines := range []string{"shm,pt2pt", "pt2pt"} {
		c := newCluster(t, 3)
		ranks := c.start(rankCommand(t, keepBusy, "accumulating"), "PGAS_ENGINE="+engines, fmt.Sprint("PGAS_NETWORK_TIMEOUT=", silence))
		for _, rank := range ranks {
			rank.ready(1)
		}
		c.ip("-n %s link set port1 nomaster", c.name) // the host keeps its carrier, and hears nothing
		cut := int(time.Now().UnixNano())
		for i, rank := range ranks {
			line := rank.await(1, `^blames (\d+) at (\d+)$`)[0]
			took := time.Duration(number(line[2]) - cut)
			t.Logf("%s: rank %d blames %s after %v", engines, i, line[1], took)
			require.NotEqual(t, i/2 == 1, number(line[1])/2 == 1, "rank %d must blame the other side:\n%s", i, rank.output())
			require.Less(t, took, silence+noticeTime)
			require.NotZero(t, rank.exitCode())
		}
	}
}

func TestNetnsSmallSharedMemoryMountIsNoObstacle(t *testing.T) {
	container := []string{"unshare", "--mount", "--net", "sh", "-c", `ip link set lo up && mount -t tmpfs -o size=64m tmpfs /dev/shm && exec "$@"`, "sh"}
	launched{Ranks: 4, Mix: jobtest.Shm, Program: askTooMuch, Wrapper: container, Env: []string{"PGAS_TEST_HEAVY=1"}}.start(t).succeeds()
}

package launchers

import (
	"os/exec"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/jobtest"
)

func byMPI() []string { return []string{"PGAS_LINK=mpi"} }

func TestTheMPILinkConforms(t *testing.T) {
	forEachMPI(t, func(t *testing.T, f flavour) {
		program := f.build(t, conform)
		quickSizes := []string{"PGAS_TEST_HEAVY=0"} // the first job sends the full sizes over the link
		for _, j := range []job{{ranks: 4, layout: allRemote}, {ranks: 7, layout: twoHosts, env: quickSizes}} {
			j.env, j.command = append(j.env, byMPI()...), []string{program}
			assert.Contains(t, f.launcher.succeeds(t, j), "\nok\n")
		}
	})
}

func TestTheEnergyIsTheSameEverywhere(t *testing.T) {
	jobtest.SkipUnlessHeavy(t)
	const byNWChem = -5.234841578
	check := func(t *testing.T, l launcher, program string, env []string) {
		for _, where := range []layout{oneHost, allRemote, twoHosts} {
			output := l.succeeds(t, job{4, where, env, []string{program, "-atoms", "10", "-spacing", "1.8"}})
			assert.Contains(t, output, "ranks: 4")
			energies := linesWith(output, "total energy =")
			require.Len(t, energies, 1, output)
			energy, err := strconv.ParseFloat(energies[0], 64)
			require.NoError(t, err)
			assert.InDelta(t, byNWChem, energy, 1e-7, where)
		}
	}
	pure := buildWithoutCgo(t, scf)
	check(t, ownLauncher(t), pure, nil)
	forEachMPI(t, func(t *testing.T, f flavour) {
		check(t, f.launcher, pure, nil)
		check(t, f.launcher, f.build(t, scf), byMPI())
	})
}

func TestAnMPIBuildIsOneJobUnderEveryLauncher(t *testing.T) {
	forEachMPI(t, func(t *testing.T, f flavour) {
		info := job{4, twoHosts, nil, []string{f.build(t, pgas), "info"}}
		expect := func(l launcher, link string) string {
			output := l.succeeds(t, info)
			assert.Equal(t, []string{"4"}, linesWith(output, "Ranks:"))
			assert.Regexp(t, `2-3 +shm +pt2pt by `+link, output)
			return output
		}
		refuse := func(l launcher) {
			o := l.run(t, job{4, twoHosts, byMPI(), info.command})
			assert.NotZero(t, o.code)
			assert.Len(t, linesWith(o.output, "pgas: rank 0: PGAS_LINK=mpi: the wrong launcher"), 1, o.output)
		}
		expect(f.launcher, "mpi")
		own := ownLauncher(t)
		assert.NotContains(t, expect(own, "tcp"), "warning")
		refuse(own)
		bare, err := exec.Command(info.command[0], "info").Output()
		require.NoError(t, err)
		assert.Equal(t, []string{"none"}, linesWith(string(bare), "Launcher:"))

		other := flavours()[slices.IndexFunc(flavours(), func(g flavour) bool { return g.name != f.name })]
		other.require(t)
		assert.Contains(t, expect(other.launcher, "tcp"), "warning: "+f.name)
		refuse(other.launcher)
		info.env = []string{"PGAS_LINK=tcp"}
		expect(f.launcher, "tcp")
	})
}

func TestARankKeepsItsSignalsAndItsChildrenAreNotRanks(t *testing.T) {
	forEachMPI(t, func(t *testing.T, f flavour) {
		program := f.build(t, trouble)
		output := f.launcher.succeeds(t, job{2, allRemote, nil, []string{program, "signal"}})
		assert.Equal(t, []string{"2", "2"}, linesWith(output, "saved"))
		output = f.launcher.succeeds(t, job{2, allRemote, nil, []string{program, "child"}})
		assert.Equal(t, []string{"1", "1"}, linesWith(output, "size"))
	})
}

func TestAnMPIProgramLendsItsCommunicators(t *testing.T) {
	forEachMPI(t, func(t *testing.T, f flavour) {
		program := f.build(t, adopt)
		each := func(output, prefix string, n int, want string) {
			lines := linesWith(output, prefix)
			assert.Len(t, lines, n, output)
			for _, line := range lines {
				assert.Regexp(t, want, line)
			}
		}
		for _, where := range []layout{allRemote, twoHosts} {
			output := f.launcher.succeeds(t, job{4, where, nil, []string{program}})
			each(output, "early:", 4, "has not initialised")
			each(output, "null:", 4, "MPI_COMM_NULL")
			each(output, "failed:", 4, "out of luck")
			each(output, "refused:", 4, "true")
			each(output, "sums:", 12, "^(2 2|4 4)$")
			each(output, "ended:", 12, "^<nil>$")
			each(output, "after:", 4, "^4$")
		}
		each(f.launcher.succeeds(t, job{2, oneHost, nil, []string{program, "single"}}), "single:", 2, "MPI_THREAD_MULTIPLE")
	})
}

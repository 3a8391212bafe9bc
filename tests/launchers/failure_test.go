package launchers

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/go-pgas/pgas/internal/jobtest"
)

func TestAFailingRankEndsTheJob(t *testing.T) {
	forEachMPI(t, func(t *testing.T, f flavour) {
		for link, program := range map[string]string{"tcp": buildWithoutCgo(t, trouble), "mpi": f.build(t, trouble)} {
			for _, how := range []string{"error", "exit3", "exit0", "panic", "kill"} {
				for where, placed := range map[string]layout{"barrier": twoHosts, "get": allRemote, "lock": twoHosts, "mutex": twoHosts} {
					t.Run(link+"/"+how+"/"+where, func(t *testing.T) {
						o := f.launcher.run(t, job{4, placed, []string{"PGAS_LINK=" + link}, []string{program, how, where}})
						// MPICH 4's launcher kills the other ranks when one exits with 0, often before they
						// can object, and then exits with 0 itself. That it returned shows that the job ended.
						if how != "exit0" || f.name != "MPICH" {
							assert.NotZero(t, o.code, o.output)
						}
						assert.Contains(t, o.output, "failing now")
						assert.NotContains(t, o.output, "took the lock")
						if how == "error" || how == "panic" {
							assert.Contains(t, o.output, "out of luck")
						}
					})
				}
			}
		}
	})
}

func TestTheFirstCauseIsPrintedFirstAndOnce(t *testing.T) {
	jobtest.SkipUnlessHeavy(t)
	own, program := ownLauncher(t), buildWithoutCgo(t, trouble)
	for _, where := range []layout{oneHost, allRemote, twoHosts} {
		messages := func(env []string, args ...string) []string {
			o := own.run(t, job{4, where, env, append([]string{program}, args...)})
			assert.Equal(t, 1, o.code, o.output)
			return linesWith(o.output, "pgas: ")
		}
		assert.Equal(t, []string{"rank 0: no input file"}, messages(nil, "all"))
		assert.Equal(t, []string{"rank 2: out of luck", "rank 0: comm.Barrier: job failed: rank 2 failed: out of luck"}, messages(nil, "error", "barrier"))
		for setting, want := range map[string]string{
			"PGAS_STATS=perhaps":                   "PGAS_STATS",
			"PGAS_LINK=mpi":                        "built without MPI",
			"PGAS_TRACE=" + t.TempDir() + "/no/it": "no such file or directory",
		} {
			if got := messages([]string{setting}, "size"); assert.Len(t, got, 1) {
				assert.Contains(t, got[0], want)
			}
		}
	}
}

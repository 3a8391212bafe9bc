package boot

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	testSecret = "PGAS_SECRET=0123456789abcdef"
	batchJob   = "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=64 "
	slurmStep  = batchJob + "SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=64 "
)

// vars makes an environment of NAME=value words. Later ones win.
func vars(format string, args ...any) environment {
	values := map[string]string{}
	for word := range strings.FieldsSeq(fmt.Sprintf(format, args...)) {
		name, value, _ := strings.Cut(word, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}

func TestJobsOfOneRank(t *testing.T) {
	for env, launcher := range map[string]string{
		"":       "none",
		batchJob: "none",
		slurmStep + "SLURM_STEP_ID=4294967290 PMI_RANK=0":           "none", // salloc's shell
		"RANK=3 WORLD_SIZE=8":                                       "none",
		"PGAS_RENDEZVOUS=127.0.0.1:1 " + testSecret:                 "none",
		slurmStep + "SLURM_STEP_NUM_TASKS=1":                        "Slurm",
		slurmStep + "PGAS_RANK=0 PGAS_SIZE=1":                       "environment",
		slurmStep + "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1": "Open MPI",
		"JOB_COMPLETION_INDEX=0 PGAS_SIZE=1":                        "Kubernetes",
	} {
		s, err := Join(t.Context(), vars("%s", env))
		require.NoError(t, err, env)
		assert.Equal(t, []any{0, 1, launcher}, []any{s.Rank(), s.Size(), s.Launcher()}, env)
		assert.Len(t, s.Secret(), secretLen)
		all, err := s.Allgather(t.Context(), []byte("x"))
		require.NoError(t, err)
		assert.Equal(t, [][]byte{[]byte("x")}, all)
		assert.NoError(t, s.Close())
	}
}

func TestALauncherThatCannotBeJoinedSaysWhatToSet(t *testing.T) {
	const pair = "PGAS_RANK=1 PGAS_SIZE=2 "
	const addressed = pair + "PGAS_RENDEZVOUS=127.0.0.1:1 "
	for env, advice := range map[string]string{
		"PGAS_RANK=0":                                  "set PGAS_SIZE",
		"PGAS_SIZE=2":                                  "set PGAS_RANK",
		"PGAS_RANK=2 PGAS_SIZE=2":                      "not below PGAS_SIZE",
		"PGAS_RANK=-1 PGAS_SIZE=2":                     `PGAS_RANK is "-1"`,
		"PGAS_RANK=0 PGAS_SIZE=99999999999":            "PGAS_SIZE is",
		pair:                                           "set PGAS_RENDEZVOUS",
		pair + "PGAS_RENDEZVOUS=/shared":               "host:port",
		pair + "PGAS_RENDEZVOUS=node1":                 "host:port",
		pair + "PGAS_RENDEZVOUS=node1:0":               "port from 1",
		pair + "PGAS_JOIN_TIMEOUT=soon":                "PGAS_JOIN_TIMEOUT",
		addressed:                                      "set PGAS_SECRET or PGAS_SECRET_FILE",
		addressed + "PGAS_SECRET=short":                "at least 16",
		addressed + "PGAS_SECRET_FILE=missing":         "no such file",
		addressed + "PGAS_SECRET_FILE=/dev/zero":       "longer than",
		addressed + "PGAS_SECRET_FILE=a " + testSecret: "not both",
		"JOB_COMPLETION_INDEX=1":                       "set PGAS_SIZE",
		"JOB_COMPLETION_INDEX=1 PGAS_SIZE=2":           "set PGAS_RENDEZVOUS",
		"PMI_FD=999 PMI_RANK=0 PMI_SIZE=2":             "not the launcher's socket",
		"PMI_RANK=0 PMI_SIZE=2":                        "set PGAS_RENDEZVOUS",
		"PMI_PORT=node1:5 PMI_ID=1":                    "set PGAS_SIZE",
		"PMIX_RANK=1":                                  "set PGAS_SIZE",
		"FLUX_TASK_RANK=1 FLUX_JOB_SIZE=2":             "set PGAS_RENDEZVOUS",
		"TORCHELASTIC_RUN_ID=a RANK=1 WORLD_SIZE=2":    "set PGAS_RENDEZVOUS",
		"OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_SIZE=2 PMIX_NAMESPACE=9": "directory that all hosts share",
		slurmStep + "SLURM_STEP_NUM_NODES=1 TMPDIR=/no/such/dir":                                      "writable directory",
	} {
		_, err := Join(t.Context(), vars("%s", env))
		assert.ErrorIs(t, err, ErrEnvironment, env)
		assert.ErrorContains(t, err, advice, env)
	}
}

func TestARanksChildSeesOnlyNewLaunchers(t *testing.T) {
	const rank = slurmStep + "PMI_FD=999 PMI_RANK=0 PMI_SIZE=64 "
	t.Setenv(claimVar, "")
	require.NoError(t, claim(vars(rank)))
	assert.NotNil(t, detect(vars(rank+"%s=%s", claimVar, os.Getenv(claimVar))), "the rank itself")

	_, fingerprints, _ := strings.Cut(os.Getenv(claimVar), ":")
	child := rank + claimVar + "=0:" + fingerprints
	assert.Nil(t, detect(vars("%s", child)))
	assert.Equal(t, "Slurm", detect(vars("%s SLURM_STEP_ID=1", child)).name)
	assert.Equal(t, "Open MPI", detect(vars("%s OMPI_COMM_WORLD_RANK=0", child)).name)
}

func TestJoinTimeoutAsPeopleTypeIt(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"": 5 * time.Minute, `"90s"`: 90 * time.Second, "30": 30 * time.Second, " 2 M\r\n": 2 * time.Minute, "0.5": 500 * time.Millisecond,
	} {
		got, err := environment(func(string) string { return text }).joinTimeout()
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestSlurmHostLists(t *testing.T) {
	for list, want := range map[string]string{
		"node7":                "node7",
		"a,b.example":          "a b.example",
		"n[08-11,20],login":    "n08 n09 n10 n11 n20 login",
		"n[9-10]-ib":           "n9-ib n10-ib",
		"r[1-2]g[0,3],x[005]":  "r1g0 r1g3 r2g0 r2g3 x005",
		"":                     "",
		"n[3-1]":               "",
		"n[1-":                 "",
		"n[a]":                 "",
		"n[0-99999999999999]":  "",
		"a[0-99999]b[0-99999]": "",
	} {
		var hosts []string
		for host, ok := nthHost(list, 0); ok; host, ok = nthHost(list, len(hosts)) {
			hosts = append(hosts, host)
		}
		assert.Equal(t, want, strings.Join(hosts, " "), list)
	}
}

func TestAStepOnSeveralNodesAvoidsLocalDirectories(t *testing.T) {
	got := slurmSite(vars("SLURM_STEP_NUM_NODES=3 SLURM_NODEID=1 SLURM_STEP_NODELIST=n[01-03] TMPDIR=/local HOME=/home/u SLURM_SUBMIT_DIR=/scratch"))
	assert.Equal(t, site{dirs: []string{"/home/u", "/scratch"}, node: "n02"}, got)
}

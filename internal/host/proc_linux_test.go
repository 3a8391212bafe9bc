package host

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

const (
	meminfo = "MemTotal:        1000 kB\nMemFree:  10 kB\nMemAvailable:     800 kB\n"
	rootFS  = "21 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
	mountV2 = "30 21 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
)

type files map[string]string

func (f files) system() system {
	root := fstest.MapFS{"proc/meminfo": {Data: []byte(meminfo)}}
	for name, text := range f {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return system{root}
}

func TestLimits(t *testing.T) {
	for _, tc := range []struct {
		name             string
		files            files
		available, total int
		cores            float64
	}{{
		name: "no cgroups", available: 800 << 10, total: 1000 << 10,
	}, {
		name: "v2 without limits",
		files: files{
			"proc/self/cgroup": "0::/a\n", "proc/self/mountinfo": rootFS + mountV2,
			"sys/fs/cgroup/a/memory.max": "max\n", "sys/fs/cgroup/a/cpu.max": "max 100000\n",
		},
		available: 800 << 10, total: 1000 << 10,
	}, {
		name: "v2 job is tighter than its step, and its cache is reclaimable",
		files: files{
			"proc/self/cgroup": "0::/job/step:0\n", "proc/self/mountinfo": rootFS + mountV2,
			"sys/fs/cgroup/job/memory.max":            "9000\n",
			"sys/fs/cgroup/job/memory.current":        "8000\n",
			"sys/fs/cgroup/job/memory.stat":           "anon 3000\nfile 4900\nshmem 2000\ninactive_file 2000\nactive_file 900\nslab_reclaimable 100\n",
			"sys/fs/cgroup/job/cpu.max":               "150000 100000\n",
			"sys/fs/cgroup/job/step:0/memory.max":     "7000\n",
			"sys/fs/cgroup/job/step:0/memory.current": "1000\n",
			"sys/fs/cgroup/job/step:0/cpu.max":        "400000 100000\n",
		},
		available: 4000, total: 7000, cores: 1.5,
	}, {
		name: "v2 container over its limit",
		files: files{
			"proc/self/cgroup": "0::/\n", "proc/self/mountinfo": mountV2,
			"sys/fs/cgroup/memory.max": "5000\n", "sys/fs/cgroup/memory.current": "6000\n",
		},
		available: 0, total: 5000,
	}, {
		name: "v2 outside the cgroup namespace",
		files: files{
			"proc/self/cgroup": "0::/../other\n", "proc/self/mountinfo": mountV2,
			"sys/fs/cgroup/memory.max": "5000\n",
		},
		available: 800 << 10, total: 1000 << 10,
	}, {
		name: "v1 beside v2, mounted from the container's own group",
		files: files{
			"proc/self/cgroup": "5:cpuset:/x\n4:memory:/docker/c1\n3:cpu,cpuacct:/docker/c1\n0::/\n",
			"proc/self/mountinfo": mountV2 +
				"31 21 0:27 /docker/c /wrong rw - cgroup cgroup rw,memory\n" +
				"32 21 0:27 /docker/c1 /cg/my\\040memory rw - cgroup cgroup rw,memory\n" +
				"33 21 0:28 / /wrong rw - cgroup cgroup rw,cpuset\n" +
				"34 21 0:29 /docker/c1 /cg/cpu rw master:7 - cgroup cgroup rw,cpu,cpuacct\n",
			"sys/fs/cgroup/memory.max":           "1\n",
			"wrong/memory.limit_in_bytes":        "1\n",
			"cg/my memory/memory.limit_in_bytes": "9223372036854771712\n",
			"cg/my memory/memory.usage_in_bytes": "5000\n",
			"cg/my memory/memory.stat":           "hierarchical_memory_limit 8000\ninactive_file 1\ntotal_inactive_file 700\ntotal_active_file 300\n",
			"cg/cpu/cpu.cfs_quota_us":            "50000\n",
			"cg/cpu/cpu.cfs_period_us":           "100000\n",
		},
		available: 4000, total: 8000, cores: 0.5,
	}, {
		name: "v1 without limits",
		files: files{
			"proc/self/cgroup":         "4:cpu,memory:/\n",
			"proc/self/mountinfo":      "31 21 0:27 / /cg rw - cgroup cgroup rw,cpu,memory\n",
			"cg/memory.limit_in_bytes": "9223372036854771712\n",
			"cg/cpu.cfs_quota_us":      "-1\n",
			"cg/cpu.cfs_period_us":     "100000\n",
		},
		available: 800 << 10, total: 1000 << 10,
	}} {
		t.Run(tc.name, func(t *testing.T) {
			s := tc.files.system()
			available, err := s.availableMemory()
			require.NoError(t, err)
			require.Equal(t, tc.available, available)
			require.Equal(t, tc.total, s.totalMemory())
			cores, limited := s.cpuQuota()
			require.Equal(t, tc.cores, cores)
			require.Equal(t, tc.cores > 0, limited)
		})
	}
}

func TestUnreadableMeminfo(t *testing.T) {
	_, err := files{"proc/meminfo": "MemTotal: 4 kB\n"}.system().availableMemory()
	require.ErrorContains(t, err, "no MemAvailable")

	empty := system{fstest.MapFS{}}
	_, err = empty.availableMemory()
	require.ErrorContains(t, err, "proc/meminfo")
	require.Zero(t, empty.totalMemory())
}

func TestAffinityList(t *testing.T) {
	status := func(list string) system {
		return files{"proc/self/status": "Cpus_allowed:\tff\nCpus_allowed_list:\t" + list + "\n"}.system()
	}
	cpus, err := status("0-2,7,2047-2048").affinity()
	require.NoError(t, err)
	require.Equal(t, []int{0, 1, 2, 7, 2047, 2048}, cpus)

	for _, list := range []string{"", "3-1", "a", "1,"} {
		_, err := status(list).affinity()
		require.Error(t, err, list)
	}
}

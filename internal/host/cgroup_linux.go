package host

import (
	"math"
	"path"
	"slices"
	"strings"
)

// A cgroup is one directory of a mounted cgroup hierarchy.
type cgroup struct {
	system system
	dir    string
	v1     bool
}

// cgroups returns this process's cgroup for a controller, followed by each of
// its ancestors that is visible through a mount.
func (s system) cgroups(controller string) []cgroup {
	own, v1 := membership(s.text("proc/self/cgroup"), controller)
	if !path.IsAbs(own) || strings.Contains(own+"/", "/../") {
		return nil // in no cgroup, or in one outside our cgroup namespace
	}
	var groups []cgroup
	for line := range strings.Lines(s.text("proc/self/mountinfo")) {
		root, point, ok := cgroupMount(line, controller, v1)
		below, inside := strings.CutPrefix(own+"/", strings.TrimSuffix(root, "/")+"/")
		if !ok || !inside {
			continue
		}
		var chain []cgroup
		for dir := path.Clean("/" + below); ; dir = path.Dir(dir) {
			chain = append(chain, cgroup{s, path.Join(".", point, dir), v1})
			if dir == "/" {
				break
			}
		}
		if len(chain) > len(groups) { // the mount that shows most ancestors
			groups = chain
		}
	}
	return groups
}

// membership finds a controller's cgroup in the text of /proc/self/cgroup. A
// controller that no version 1 hierarchy names belongs to version 2.
func membership(text, controller string) (own string, v1 bool) {
	for line := range strings.SplitSeq(text, "\n") {
		switch parts := strings.SplitN(line, ":", 3); {
		case len(parts) != 3:
		case listed(parts[1], controller):
			return parts[2], true
		case parts[0] == "0":
			own = parts[2]
		}
	}
	return own, false
}

// cgroupMount parses a line of mountinfo, laid out as in proc_pid_mountinfo(5),
// and reports whether it mounts the hierarchy that is wanted.
func cgroupMount(line, controller string, v1 bool) (root, point string, ok bool) {
	before, after, _ := strings.Cut(strings.TrimSpace(line), " - ")
	if !strings.HasPrefix(after, "cgroup") {
		return "", "", false
	}
	mount, super := strings.Split(before, " "), strings.Split(after, " ")
	if len(mount) < 5 || len(super) < 3 {
		return "", "", false
	}
	ok = super[0] == "cgroup2"
	if v1 {
		ok = super[0] == "cgroup" && listed(super[2], controller)
	}
	return unescape(mount[3]), unescape(mount[4]), ok
}

func listed(commaList, word string) bool {
	return slices.Contains(strings.Split(commaList, ","), word)
}

// unescape undoes the kernel's octal escapes in a mountinfo path.
func unescape(name string) string {
	if !strings.Contains(name, `\`) {
		return name
	}
	return strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace(name)
}

func (g cgroup) text(file string) string { return g.system.text(path.Join(g.dir, file)) }

func (g cgroup) cpuQuota() (cores float64, limited bool) {
	var quota, period string
	if g.v1 {
		quota, period = g.text("cpu.cfs_quota_us"), g.text("cpu.cfs_period_us")
	} else {
		quota, period, _ = strings.Cut(g.text("cpu.max"), " ")
	}
	q, _ := number(quota)
	p, _ := number(period)
	if q == 0 || p == 0 {
		return 0, false
	}
	return float64(q) / float64(p), true
}

func (g cgroup) memoryLimit() (bytes int, limited bool) {
	if !g.v1 {
		return number(g.text("memory.max"))
	}
	// This figure includes ancestors that the mount hides.
	limit, ok := number(field(g.text("memory.stat"), "hierarchical_memory_limit"))
	if !ok {
		limit, ok = number(g.text("memory.limit_in_bytes"))
	}
	return limit, ok && limit < math.MaxInt/2 // version 1 writes "no limit" as nearly 2^63
}

// memoryHeld returns the group's use less what the kernel would drop to make
// room: the page cache and the caches of file names. Shared memory is kept on
// the anonymous lists, so it stays counted.
func (g cgroup) memoryHeld() int {
	usage, caches := "memory.current", []string{"active_file", "inactive_file", "slab_reclaimable"}
	if g.v1 {
		usage, caches = "memory.usage_in_bytes", []string{"total_active_file", "total_inactive_file"}
	}
	held, _ := number(g.text(usage))
	stat := g.text("memory.stat")
	for _, cache := range caches {
		bytes, _ := number(field(stat, cache))
		held -= bytes
	}
	return max(0, held)
}

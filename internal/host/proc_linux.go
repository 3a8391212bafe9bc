package host

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"
)

// A system is a Linux file tree, as seen from its root.
type system struct{ root fs.FS }

// text returns a file's contents, or "" if it cannot be read: most cgroup files
// exist only where their controller is enabled.
func (s system) text(name string) string {
	data, err := fs.ReadFile(s.root, name)
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(data))
}

// field returns the word after key, in text with one "key value" pair a line.
func field(text, key string) string {
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, key) {
			continue
		}
		if words := strings.Fields(line); len(words) > 1 && words[0] == key {
			return words[1]
		}
	}
	return ""
}

// number parses a count. The kernel's words for "no limit", max and -1, are
// not counts.
func number(word string) (n int, ok bool) {
	n, err := strconv.Atoi(word)
	if err != nil || n < 0 {
		return 0, false
	}
	return n, true
}

// affinity reads the main thread's mask from /proc, which has no bound on the
// number of CPUs and does not depend on which thread asks.
func (s system) affinity() ([]int, error) {
	list := field(s.text("proc/self/status"), "Cpus_allowed_list:")
	var cpus []int
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, okFirst := number(from)
		last, okLast := number(to)
		if !okFirst || !okLast || last < first {
			return nil, fmt.Errorf("bad CPU list %q in /proc/self/status", list)
		}
		for cpu := first; cpu <= last; cpu++ {
			cpus = append(cpus, cpu)
		}
	}
	return cpus, nil
}

// meminfo returns one line of /proc/meminfo, in bytes.
func (s system) meminfo(key string) (int, error) {
	text, err := fs.ReadFile(s.root, "proc/meminfo")
	if err != nil {
		return 0, fmt.Errorf("reading the host's memory: %w", err)
	}
	kib, ok := number(field(string(text), key+":"))
	if !ok {
		return 0, fmt.Errorf("reading the host's memory: /proc/meminfo has no %s", key)
	}
	return kib << 10, nil
}

func (s system) availableMemory() (int, error) {
	available, err := s.meminfo("MemAvailable")
	if err != nil {
		return 0, err
	}
	for _, group := range s.cgroups("memory") {
		if limit, ok := group.memoryLimit(); ok {
			available = min(available, max(0, limit-group.memoryHeld()))
		}
	}
	return available, nil
}

func (s system) totalMemory() int {
	total, err := s.meminfo("MemTotal")
	if err != nil {
		return 0
	}
	for _, group := range s.cgroups("memory") {
		if limit, ok := group.memoryLimit(); ok {
			total = min(total, limit)
		}
	}
	return total
}

func (s system) cpuQuota() (cores float64, limited bool) {
	for _, group := range s.cgroups("cpu") {
		if quota, ok := group.cpuQuota(); ok && (!limited || quota < cores) {
			cores, limited = quota, true
		}
	}
	return cores, limited
}

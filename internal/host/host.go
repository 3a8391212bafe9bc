// Package host reports how much of the machine this process may use: which
// CPUs, how much CPU time and how much memory. On Linux the answers respect
// every enclosing cgroup, version 1 or 2, so they hold inside a container or a
// batch job. Nothing is cached; each call asks the kernel again.
package host

import "runtime"

// firstCPUs stands in for an affinity mask where the system gives none.
func firstCPUs() []int {
	cpus := make([]int, runtime.NumCPU())
	for i := range cpus {
		cpus[i] = i
	}
	return cpus
}

package boot

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// lastSlurmStep is the highest id of a step that srun starts. The batch script
// and salloc's interactive shell have ids above it.
const lastSlurmStep = 0xfffffff0

// inSlurmStep reports whether this process is a task of srun. SLURM_PROCID and
// SLURM_NTASKS do not tell: a batch script has them too.
func inSlurmStep(env environment) bool {
	step, err := strconv.ParseUint(env.get("SLURM_STEP_ID"), 10, 32)
	return err == nil && step <= lastSlurmStep && env.has("SLURM_STEP_NUM_TASKS") && !typedAtSlurmShell(env)
}

// typedAtSlurmShell reports whether this process is a command of the shell of
// "srun --pty". That shell is the task and leads the terminal's session, and
// unlike a wrapper script it puts each command in a new process group.
func typedAtSlurmShell(env environment) bool {
	task, err := strconv.Atoi(env.get("SLURM_TASK_PID"))
	if err != nil || !env.has("SLURM_PTY_PORT") {
		return false
	}
	session, err := unix.Getsid(0)
	return err == nil && session == task && unix.Getpgrp() != task
}

// outsideSlurm tests for a variable that Slurm's MPI plugins also set, even
// for an interactive shell.
func outsideSlurm(name string) func(environment) bool {
	return func(env environment) bool { return env.has(name) && !env.has("SLURM_STEP_ID") }
}

// slurmSite is a directory that all of the step's nodes see, and the name
// that the step's node list gives this node.
func slurmSite(env environment) site {
	if env.get("SLURM_STEP_NUM_NODES") == "1" {
		return site{dirs: directories(env, "TMPDIR", "HOME", "SLURM_SUBMIT_DIR"), oneHost: true}
	}
	s := site{dirs: directories(env, "HOME", "SLURM_SUBMIT_DIR")}
	if node, err := env.count("SLURM_NODEID", 0); err == nil {
		s.node, _ = nthHost(env.get("SLURM_STEP_NODELIST"), node) // failing that, the host's own name serves
	}
	return s
}

// nthHost returns host n, from 0, of a Slurm host list such as
// "login,n[01-04,09],rack[1-2]-gpu[0-3]". It does not expand the list.
func nthHost(list string, n int) (string, bool) {
	depth, start := 0, 0
	for i, c := range list + "," {
		switch {
		case c == '[':
			depth++
		case c == ']':
			depth--
		case c == ',' && depth == 0:
			host, count := expandHost(list[start:i], n)
			if count == 0 || n < count {
				return host, count > 0 && host != ""
			}
			n, start = n-count, i+1
		}
	}
	return "", false
}

// maxHosts bounds the hosts of one pattern, so that counting cannot overflow.
const maxHosts = 1 << 30

// expandHost counts the hosts of one pattern, and returns host n modulo that
// count. The last brackets vary fastest. A malformed pattern counts 0.
func expandHost(pattern string, n int) (host string, count int) {
	prefix, rest, bracketed := strings.Cut(pattern, "[")
	if !bracketed {
		return pattern, 1
	}
	ranges, rest, closed := strings.Cut(rest, "]")
	suffix, suffixes := expandHost(rest, n)
	if !closed || suffixes == 0 {
		return "", 0
	}
	_, numbers := expandRanges(ranges, 0)
	if numbers == 0 || numbers > maxHosts/suffixes {
		return "", 0
	}
	number, _ := expandRanges(ranges, n/suffixes%numbers)
	return prefix + number + suffix, numbers * suffixes
}

// expandRanges counts the numbers in a list such as "01-04,09", and returns
// number n with its leading zeros. A malformed list counts 0.
func expandRanges(ranges string, n int) (number string, count int) {
	for span := range strings.SplitSeq(ranges, ",") {
		first, last, isRange := strings.Cut(span, "-")
		if !isRange {
			last = first
		}
		lo, loErr := strconv.ParseUint(first, 10, 63)
		hi, hiErr := strconv.ParseUint(last, 10, 63)
		if loErr != nil || hiErr != nil || hi < lo || hi-lo >= uint64(maxHosts-count) {
			return "", 0
		}
		if n >= count && uint64(n-count) <= hi-lo {
			number = fmt.Sprintf("%0*d", len(first), lo+uint64(n-count))
		}
		count += int(hi-lo) + 1
	}
	return number, count
}

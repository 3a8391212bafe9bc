package settings

import (
	"strings"
	"time"
)

// Job holds the PGAS_* settings of one rank.
type Job struct {
	Engines        Engines       // PGAS_ENGINE
	Link           string        // PGAS_LINK: "auto", "tcp" or "mpi"
	Interface      string        // PGAS_INTERFACE
	NetworkTimeout time.Duration // PGAS_NETWORK_TIMEOUT
	Host           string        // PGAS_HOST: a pretend host label
	CrossMemory    bool          // PGAS_CROSS_MEMORY
	Registrations  int           // PGAS_MAX_REGISTRATIONS; 0 for no limit
	KeepBytes      int           // PGAS_KEEP_MEMORY; -1 for automatic
	MemoryLimit    int           // PGAS_MEMORY_LIMIT, in bytes a rank; 0 for no limit
	Stats          bool          // PGAS_STATS
	Trace          string        // PGAS_TRACE
	Terminal       bool          // PGAS_TERMINAL

	Entries  []Entry  // every setting, for [Format]
	Warnings []string // one for each variable that looks mistyped
}

// LoadJob reads the PGAS_* settings from environ, which is in the form that
// [os.Environ] returns, and then from overrides.
func LoadJob(environ []string, overrides ...Override) (Job, error) {
	var j Job
	entries, warnings, err := j.table().load(environ, overrides)
	if err != nil {
		return Job{}, err
	}
	j.Entries, j.Warnings = entries, warnings
	return j, nil
}

func (j *Job) table() table {
	forTests := func(name string) bool { return strings.HasPrefix(name, "PGAS_TEST_") }
	return table{prefix: "PGAS_", foreign: forTests, settings: []setting{{
		name: "PGAS_ENGINE", kind: engines(&j.Engines), initial: "shm,pt2pt",
		meaning: "Engines that may serve a window",
		effect:  "The choice is made for each window and target. With pt2pt alone every other rank is remote, for collectives too.",
	}, {
		name: "PGAS_LINK", kind: choice(&j.Link, []string{"auto", "tcp", "mpi"}, "auto", "tcp", "mpi"), initial: "auto",
		meaning: "What carries pt2pt traffic",
		effect:  "The MPI link needs a build with the tag `mpi`.",
	}, {
		name: "PGAS_INTERFACE", kind: freeText(&j.Interface, "an interface name or a subnet (CIDR)"),
		meaning: "Network interface for TCP between hosts",
		effect:  "A job on one host uses only loopback.",
	}, {
		name: "PGAS_NETWORK_TIMEOUT", kind: duration(&j.NetworkTimeout), initial: "30s",
		meaning: "How long a silent network is tolerated",
		effect:  "Silence is judged by the kernel's acknowledgements, so a slow or stopped rank does not count.",
	}, {
		name: "PGAS_HOST", kind: freeText(&j.Host, "a label"),
		meaning: "Pretend host of this rank",
		effect:  "Ranks with different labels share no memory, so one machine can stand in for several.",
	}, {
		name: "PGAS_CROSS_MEMORY", kind: boolean(&j.CrossMemory), initial: "true",
		meaning: "Reach a local peer's ordinary memory by process_vm_readv and process_vm_writev",
		effect:  "When this is off, or the calls do not work, pt2pt serves that memory.",
	}, {
		name: "PGAS_MAX_REGISTRATIONS", kind: count(&j.Registrations), initial: "0",
		meaning: "Most regions that a rank registers; 0 for no limit",
		effect:  "An allocation that needs one more is an error on every rank.",
	}, {
		name: "PGAS_KEEP_MEMORY", kind: sizeOrAuto(&j.KeepBytes), initial: "auto",
		meaning: "Freed memory that a rank keeps for reuse",
		effect: "Reusing it takes no page faults; the rest goes back to the system. " +
			"auto shares an eighth of the machine's memory among its ranks, up to 1 GiB each.",
	}, {
		name: "PGAS_MEMORY_LIMIT", kind: size(&j.MemoryLimit), initial: "0",
		meaning: "Most memory that a rank allocates for windows; 0 for no limit",
		effect:  "An allocation past it is an error on every rank.",
	}, {
		name: "PGAS_STATS", kind: boolean(&j.Stats), initial: "false",
		meaning: "End the job with a report of calls, bytes and time by operation",
	}, {
		name: "PGAS_TRACE", kind: freeText(&j.Trace, "a path"),
		meaning: "Where to write a timeline of all ranks, for Perfetto",
	}, {
		name: "PGAS_RANK", kind: freeText(new(string), "a whole number"), role: joining,
		meaning: "This process's rank, from 0",
	}, {
		name: "PGAS_SIZE", kind: freeText(new(string), "a whole number"), role: joining,
		meaning: "Number of ranks in the job",
	}, {
		name: "PGAS_RENDEZVOUS", kind: freeText(new(string), "host:port or a directory"), role: joining,
		meaning: "Where the ranks meet",
	}, {
		name: "PGAS_SECRET", kind: secret(), role: joining,
		meaning: "The job's secret",
		effect:  "It is never printed.",
	}, {
		name: "PGAS_SECRET_FILE", kind: freeText(new(string), "a path"), role: joining,
		meaning: "File that holds the job's secret",
	}, {
		name: "PGAS_JOIN_TIMEOUT", kind: freeText(new(string), acceptsDuration), initial: "5m", role: joining,
		meaning: "How long to wait for all ranks to join",
	}, {
		name: "PGAS_TERMINAL", kind: boolean(&j.Terminal), initial: "false", role: joining,
		meaning: "The launcher passes standard error to a terminal",
		effect:  "`pgas run` sets it to 1, since its ranks see only pipes. The examples then show their progress.",
	}}}
}

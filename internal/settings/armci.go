package settings

import (
	"slices"
	"strings"
)

// ARMCI holds those of ARMCI-MPI's ARMCI_* settings that have something to
// control here. Its zero value is not the default: use [LoadARMCI].
type ARMCI struct {
	Verbose             int           // ARMCI_VERBOSE
	StridedMethod       StridedMethod // ARMCI_STRIDED_METHOD
	IOVMethod           IOVMethod     // ARMCI_IOV_METHOD
	BatchedLimit        int           // ARMCI_IOV_BATCHED_LIMIT; 0 for no limit
	DatatypeChunk       int           // ARMCI_IOV_DTYPE_CHUNK; 0 for no limit
	UseWinAllocate      bool          // ARMCI_USE_WIN_ALLOCATE
	RMAAtomicity        bool          // ARMCI_RMA_ATOMICITY
	NoFlushLocal        bool          // ARMCI_NO_FLUSH_LOCAL
	NoncollectiveGroups bool          // ARMCI_NONCOLLECTIVE_GROUPS
	MsgBarrierSyncs     bool          // ARMCI_MSG_BARRIER_SYNCS
	ShmLimit            int           // ARMCI_SHM_LIMIT, in bytes; 0 for no limit

	Entries  []Entry  // every setting, for [Format]
	Warnings []string // one for each variable that looks mistyped
}

// LoadARMCI reads the ARMCI_* settings from environ, which is in the form that
// [os.Environ] returns, and then from overrides.
func LoadARMCI(environ []string, overrides ...Override) (ARMCI, error) {
	var a ARMCI
	entries, warnings, err := a.table().load(environ, overrides)
	if err != nil {
		return ARMCI{}, err
	}
	a.Entries, a.Warnings = entries, warnings
	return a, nil
}

// foreignARMCINames are found in job scripts, but are for build systems, module
// files, ARMCI-MPI's profiler or other implementations of ARMCI.
func foreignARMCINames() []string {
	return []string{
		"ARMCI_PROFILE_OUTPUT", "ARMCI_NETWORK", "ARMCI_DEFAULT_SHMMAX", "ARMCI_DEFAULT_SHMMAX_UBOUND",
		"ARMCI_OPENIB_DEVICE", "ARMCI_DIR", "ARMCI_HOME", "ARMCI_ROOT", "ARMCI_MPI_DIR", "ARMCI_MPI_ROOT",
	}
}

// orderings accepts a value of MPI's accumulate_ordering hint.
func orderings() kind {
	return kind{"none, or a list from rar, raw, war and waw", func(text string) (string, bool) {
		list := items(text)
		standard := strings.Join(list, ",")
		unknown := func(item string) bool { return !slices.Contains([]string{"rar", "raw", "war", "waw"}, item) }
		return standard, standard == "none" || !slices.ContainsFunc(list, unknown)
	}}
}

func (a *ARMCI) table() table {
	foreign := func(name string) bool { return slices.Contains(foreignARMCINames(), name) }
	return table{prefix: "ARMCI_", foreign: foreign, settings: []setting{{
		name: "ARMCI_VERBOSE", kind: negativeAs("0", level(&a.Verbose)), initial: "0",
		meaning: "Print the settings in force",
		effect:  "At 1 or more they are printed at the start, each with its source.",
	}, {
		name: "ARMCI_STRIDED_METHOD", initial: "DIRECT",
		kind:    choice(&a.StridedMethod, stridedNames(), StridedDirect, StridedIOV),
		meaning: "How strided transfers are made",
		effect:  "DIRECT is one operation with a derived datatype on each side. IOV is a vector transfer, by `ARMCI_IOV_METHOD`.",
	}, {
		name: "ARMCI_IOV_METHOD", initial: "AUTO",
		kind:    choice(&a.IOVMethod, iovNames(), IOVAuto, IOVDirect, IOVBatched, IOVConservative),
		meaning: "How vector transfers are made",
		effect: "DIRECT is one operation with indexed datatypes for each allocation. BATCHED is one operation a segment. " +
			"CONSRV also completes each before the next. AUTO picks by engine and shape.",
	}, {
		name: "ARMCI_IOV_BATCHED_LIMIT", kind: negativeAs("0", count(&a.BatchedLimit)), initial: "0",
		meaning: "Segments between flushes under BATCHED; 0 for no limit",
	}, {
		name: "ARMCI_IOV_DTYPE_CHUNK", kind: negativeAs("0", count(&a.DatatypeChunk)), initial: "0",
		meaning: "Segments in one datatype under DIRECT; 0 for no limit",
	}, {
		name: "ARMCI_USE_WIN_ALLOCATE", kind: boolean(&a.UseWinAllocate), initial: "true",
		meaning: "Use allocated windows",
		effect:  "When this is off, memory is allocated first and a window is created over it. All ranks must agree.",
	}, {
		name: "ARMCI_RMA_ATOMICITY", kind: boolean(&a.RMAAtomicity), initial: "false",
		meaning: "Make put and get atomic for each element",
		effect:  "They become accumulates with the operations replace and no-op.",
	}, {
		name: "ARMCI_NO_FLUSH_LOCAL", kind: boolean(&a.NoFlushLocal), initial: "false",
		meaning: "Wait for remote completion wherever local completion would do",
		effect:  "A blocking put or accumulate returns when it has taken effect.",
	}, {
		name: "ARMCI_NONCOLLECTIVE_GROUPS", kind: boolean(&a.NoncollectiveGroups), initial: "false",
		meaning: "Only a group's members take part in creating it",
		effect:  "It applies to `Runtime.Group`. All ranks must agree.",
	}, {
		name: "ARMCI_MSG_BARRIER_SYNCS", kind: boolean(&a.MsgBarrierSyncs), initial: "false",
		meaning: "Message barriers also synchronise memory",
		effect:  "`Runtime.MessageBarrier` then completes the caller's operations, as `Runtime.Barrier` does.",
	}, {
		name: "ARMCI_SHM_LIMIT", kind: negativeAs("0", size(&a.ShmLimit)), initial: "0",
		meaning: "Most shared memory that a rank allocates; 0 for no limit",
		effect:  "It counts the live allocations of a runtime and its sub-groups. One past it is an error on every rank. ARMCI-MPI does not enforce it.",
	}, {
		name: "ARMCI_DEBUG_ALLOC", kind: boolean(new(bool)), initial: "false", role: inert,
		meaning: "Zero new memory",
		effect:  "New memory is always zeroed.",
	}, {
		name: "ARMCI_FLUSH_BARRIERS", kind: freeText(new(string), "anything"), role: inert,
		meaning: "Flush in barriers",
		effect:  "ARMCI-MPI has deprecated it. A barrier always completes earlier operations.",
	}, {
		name: "ARMCI_PROGRESS_THREAD", kind: boolean(new(bool)), initial: "false", role: inert,
		meaning: "Poll for progress in a thread",
		effect:  "Progress never needs the target to call the library.",
	}, {
		name: "ARMCI_PROGRESS_USLEEP", kind: negativeAs("0", count(new(int))), initial: "0", role: inert,
		meaning: "Microseconds that the progress thread pauses",
		effect:  "The goroutine that serves a rank sleeps until a request arrives.",
	}, {
		name: "ARMCI_EXPLICIT_NB_PROGRESS", kind: boolean(new(bool)), initial: "true", role: inert,
		meaning: "Poll after each non-blocking call",
		effect:  "Non-blocking operations proceed without polling.",
	}, {
		name: "ARMCI_CACHE_RANK_TRANSLATION", kind: boolean(new(bool)), initial: "true", role: inert,
		meaning: "Keep a table of ranks for each group",
		effect:  "A group always knows its members.",
	}, {
		name: "ARMCI_IOV_CHECKS", kind: boolean(new(bool)), initial: "false", role: inert,
		meaning: "Check vector transfers for overlap and for mixed allocations",
		effect:  "Every segment is range-checked, and overlapping segments act in list order under every method.",
	}, {
		name: "ARMCI_SHR_BUF_METHOD", initial: "NOGUARD", role: inert,
		kind:    choice(new(bool), []string{"COPY", "NOGUARD"}, true, false),
		meaning: "Stage local buffers that lie in shared memory",
		effect:  "COPY works round MPI's limits on a window's memory as a local buffer. Here a buffer may lie in any allocation.",
	}, {
		name: "ARMCI_USE_ALLOC_SHM", kind: boolean(new(bool)), initial: "true", role: inert,
		meaning: "Hint that windows be in shared memory",
		effect:  "They always can be. `PGAS_ENGINE=pt2pt` stops direct access.",
	}, {
		name: "ARMCI_DISABLE_SHM_ACC", kind: boolean(new(bool)), initial: "false", role: inert,
		meaning: "Hint that accumulates avoid shared memory",
		effect:  "Accumulates are atomic against each other whichever engine each comes by.",
	}, {
		name: "ARMCI_USE_SAME_OP", kind: boolean(new(bool)), initial: "false", role: inert,
		meaning: "Hint that concurrent accumulates use one operation",
		effect:  "Any mix of operations is atomic, by the same mechanism.",
	}, {
		name: "ARMCI_ACCUMULATE_GRANULARITY", kind: negativeAs("1MiB", size(new(int))), initial: "1MiB", role: inert,
		meaning: "Hint of the bytes that an accumulate locks at once",
		effect:  "All windows share one table of locks, and every element is atomic.",
	}, {
		name: "ARMCI_RMA_ORDERING", kind: orderings(), initial: "rar,raw,war,waw", role: inert,
		meaning: "Hint of the orderings that accumulates need",
		effect:  "Blocking operations from one goroutine to one target always act in issue order.",
	}, {
		name: "ARMCI_RMA_NOCHECK", kind: boolean(new(bool)), initial: "true", role: inert,
		meaning: "Assert that no lock conflicts with lock-all",
		effect:  "ARMCI takes no exclusive lock on its windows, so none can conflict.",
	}, {
		name: "ARMCI_USE_REQUEST_ATOMICS", kind: boolean(new(bool)), initial: "true", role: inert,
		meaning: "Make read-modify-write with requests",
		effect:  "There is one mechanism for atomics.",
	}, {
		name: "ARMCI_FLUSH_REQUEST_ATOMICS", kind: boolean(new(bool)), initial: "false", role: inert,
		meaning: "Flush after a request-based atomic",
		effect:  "A read-modify-write is complete at its target when it returns.",
	}, {
		name: "ARMCI_MEMKIND_POOL_PATH", kind: freeText(new(string), "a path"), role: inert,
		meaning: "Directory of a memkind pool",
		effect:  "Memory comes from an anonymous file, never from memkind.",
	}}}
}

package boot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"slices"
	"strconv"
	"strings"
)

// claimVar holds the process id of the rank that joined a job, and a
// fingerprint of each launcher whose variables it saw.
const claimVar = "_PGAS_JOINED"

// A launcher is a row of the table of ways to start a job.
type launcher struct {
	name       string
	rank, size string                 // the variables that hold them
	job        []string               // variables that together tell the job from all others
	seen       func(environment) bool // nil means that the rank's variable is set
	pmi        bool                   // it serves PMI-1, so no rendezvous is needed
	// site says where the ranks meet unless the user chose. It may be nil.
	site func(environment) site
}

// launchers lists the launchers in the order in which they are tried. One that
// runs inside another inherits its variables, so the outer ones come last.
func launchers() []launcher {
	return []launcher{
		{name: "environment", rank: rankVar, size: sizeVar, seen: func(e environment) bool { return e.has(rankVar) }},
		{name: "PMI-1", rank: "PMI_RANK", size: "PMI_SIZE", pmi: true, seen: hasPMISocket},
		{name: "Open MPI", rank: "OMPI_COMM_WORLD_RANK", size: "OMPI_COMM_WORLD_SIZE", job: []string{"PMIX_NAMESPACE"}, site: openMPISite},
		// The socket was lost on the way, and joining will say so.
		{name: "PMI-1", rank: "PMI_RANK", size: "PMI_SIZE", pmi: true, seen: func(e environment) bool { return e.has(pmiSocketVar) }},
		{name: "mpiexec -pmi-port", rank: "PMI_ID", size: sizeVar},
		{name: "torchrun", rank: "RANK", size: "WORLD_SIZE", seen: func(e environment) bool { return e.has("TORCHELASTIC_RUN_ID") }},
		{name: "Flux", rank: "FLUX_TASK_RANK", size: "FLUX_JOB_SIZE", job: []string{"FLUX_JOB_ID"}},
		{name: "Slurm", rank: "SLURM_PROCID", size: "SLURM_STEP_NUM_TASKS", seen: inSlurmStep, site: slurmSite,
			job: []string{"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_CLUSTER_NAME", "SLURM_RESTART_COUNT"}},
		{name: "a PMI launcher without PMI_FD", rank: "PMI_RANK", size: "PMI_SIZE", seen: outsideSlurm("PMI_RANK")},
		{name: "a PMIx launcher", rank: "PMIX_RANK", size: sizeVar, job: []string{"PMIX_NAMESPACE"}, seen: outsideSlurm("PMIX_RANK")},
		{name: "Kubernetes", rank: "JOB_COMPLETION_INDEX", size: sizeVar},
		// A size alone is half a description, and joining will say so.
		{name: "environment", rank: rankVar, size: sizeVar, seen: func(e environment) bool { return e.has(sizeVar) }},
	}
}

// detect returns the launcher that started this process, or nil.
func detect(env environment) *launcher {
	owner, claimed, _ := strings.Cut(env.get(claimVar), ":")
	if owner == strconv.Itoa(os.Getpid()) {
		claimed = "" // this process is the rank, and joins again
	}
	for _, l := range launchers() {
		// A rank's children do not inherit its PMI socket, so a live one comes
		// from a new launcher even if all the variables are the same.
		fresh := !strings.Contains(claimed, l.fingerprint(env)) || l.pmi && hasPMISocket(env)
		if l.present(env) && fresh {
			return &l
		}
	}
	return nil
}

// claim hides every launcher that is present from this process's children.
func claim(env environment) error {
	var fingerprints []string
	for _, l := range launchers() {
		if l.present(env) || env.has(l.rank) {
			fingerprints = append(fingerprints, l.fingerprint(env))
		}
	}
	return os.Setenv(claimVar, strconv.Itoa(os.Getpid())+":"+strings.Join(fingerprints, ","))
}

// Scrub returns a copy of environ without the variables that would outrank
// PMI's, for a launcher to start a new job from inside another.
func Scrub(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == rankVar || name == sizeVar || name == claimVar || strings.HasPrefix(name, "PMI_")
	})
}

func (l *launcher) present(env environment) bool {
	if l.seen == nil {
		return env.has(l.rank)
	}
	return l.seen(env)
}

// fingerprint identifies this process's place in the launcher's job.
func (l *launcher) fingerprint(env environment) string {
	return digest(env, append([]string{l.rank, l.size, rendezvousVar}, l.job...))
}

// jobKey identifies the job in a form fit for a file name. It is empty if the
// launcher gives its jobs no name.
func (l *launcher) jobKey(env environment) string {
	if !slices.ContainsFunc(l.job, env.has) {
		return ""
	}
	return digest(env, l.job)
}

func digest(env environment, names []string) string {
	hash := sha256.New()
	for _, name := range names {
		hash.Write([]byte(name + "=" + env.get(name) + "\x00"))
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

func (l *launcher) join(ctx context.Context, env environment) (Session, error) {
	rank, size, err := env.position(l.rank, l.size)
	if err != nil {
		return nil, err
	}
	timeout, err := env.joinTimeout()
	if err != nil {
		return nil, err
	}
	member := membership{rank: rank, size: size, launcher: l.name}
	if l.pmi {
		return joinPMI(ctx, env, member, timeout)
	}
	if size == 1 {
		return newSolo(l.name), nil
	}
	place, err := l.meetingPlace(env)
	if err != nil {
		return nil, err
	}
	ctx, cancel := withJoinTimeout(ctx, timeout)
	defer cancel()
	// The purpose keeps apart two jobs to which a user gave one secret.
	purpose := "pgas rendezvous " + l.jobKey(env)
	if rank == 0 {
		return hostRendezvous(ctx, place, purpose, member)
	}
	return visitRendezvous(ctx, place, purpose, member)
}

// openMPISite is mpirun's session directory, which it removes at exit. Across
// hosts Open MPI names neither a shared directory nor rank 0's address.
func openMPISite(env environment) site {
	if env.get("OMPI_COMM_WORLD_LOCAL_SIZE") != env.get("OMPI_COMM_WORLD_SIZE") {
		return site{}
	}
	return site{dirs: directories(env, "PMIX_SERVER_TMPDIR", "TMPDIR", "HOME"), oneHost: true}
}

package boot

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// OwnLauncherVar is set by "pgas run", whose PMI-1 is only for this package.
const OwnLauncherVar = "PMI_PGAS_RUN"

// A Sighting is what the environment says of the launcher, for a caller that may let MPI join the
// job in this package's place.
type Sighting struct {
	Name       string // empty if there is no launcher
	Rank, Size int    // -1 where it does not say
	// Private is set if no MPI can join: the launcher is "pgas run", or this is a rank's child.
	Private bool
	// The interfaces through which an MPI might join. MPICH and its relatives use the first, and
	// Open MPI the second.
	PMI, PMIx bool
}

// Look describes the launcher without joining its job.
func Look(getenv func(string) string) Sighting {
	env := environment(getenv)
	l := detect(env)
	if l == nil {
		return Sighting{Rank: -1, Size: -1, Private: env.has(claimVar)}
	}
	number := func(name string) int {
		if n, err := env.count(name, 0); err == nil {
			return n
		}
		return -1
	}
	s := Sighting{Name: l.name, Rank: number(l.rank), Size: number(l.size), PMI: strings.HasPrefix(l.rank, "PMI_")}
	s.PMIx = env.has("PMIX_RANK") && !l.pmi && l.rank != rankVar
	if l.pmi && env.has(OwnLauncherVar) {
		s.Name, s.Private, s.PMI = ownLauncher, true, false
	}
	return s
}

// Claim tells this process's children that the launcher's variables are not meant for them, as
// [Join] does.
func Claim() error {
	if fd, err := environment(os.Getenv).count(pmiSocketVar, 0); err == nil && hasPMISocket(os.Getenv) {
		unix.CloseOnExec(fd)
	}
	return claim(os.Getenv)
}

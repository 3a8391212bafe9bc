package mpi

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-pgas/pgas/internal/boot"
)

// ErrLauncher means that the program's MPI cannot join the job of the launcher that started it.
var ErrLauncher = errors.New("the wrong launcher for this program's MPI")

// Expected reports whether the program has an MPI that should be able to join a launcher's job.
// Trying is no way to find out, since MPI_Init may end the process.
func Expected(launcher boot.Sighting) bool { return suits(Library(), launcher) }

func suits(library string, launcher boot.Sighting) bool {
	switch {
	case library == "" || launcher.Private:
		return false
	case strings.Contains(library, "Open MPI"):
		return launcher.PMIx
	}
	return launcher.PMI
}

// Start joins MPI_COMM_WORLD. It initialises MPI unless the program has, and then closing the
// session finalises it. Under a launcher that it does not know, MPI makes each process a job of its
// own; that is an [ErrLauncher].
func Start(ctx context.Context, launcher boot.Sighting) (*Session, error) {
	if Library() != "" && launcher.Private {
		return nil, fmt.Errorf("%w: start it with the mpiexec of %s", ErrLauncher, Library())
	}
	s, err := open(ctx, openWorld)
	if err != nil {
		return nil, err
	}
	if s.size == 1 && (launcher.Size > 1 || launcher.Rank > 0) {
		err = fmt.Errorf("%w: %s sees only one of the ranks that %s started; use its own mpiexec", ErrLauncher, Library(), launcher.Name)
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

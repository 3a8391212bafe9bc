//go:build mpi

package mpi

/*
#include <mpi.h>
#include <signal.h>

// MPI's constants may be macros that cgo cannot evaluate.
static MPI_Comm world(void) { return MPI_COMM_WORLD; }
static MPI_Comm from_handle(int handle) { return MPI_Comm_f2c(handle); }
static int is_null(MPI_Comm comm) { return comm == MPI_COMM_NULL || comm == (MPI_Comm)0; }
static int return_errors(MPI_Comm comm) { return MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN); }

// Some MPIs install signal handlers, which would run on a goroutine's small stack and hide the
// signal from os/signal. So Go's are put back.
static int initialise(int *provided) {
	enum { signals = 32 };
	struct sigaction handlers[signals];
	for (int i = 1; i < signals; i++) sigaction(i, NULL, &handlers[i]);
	int code = MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, provided);
	for (int i = 1; i < signals; i++)
		if (handlers[i].sa_flags & SA_ONSTACK) sigaction(i, &handlers[i], NULL);
	return code;
}
*/
import "C"

import (
	"fmt"
	"math"
	"strings"
)

// Library names the MPI that the program was built with, and is empty if there is none.
func Library() string {
	var text [C.MPI_MAX_LIBRARY_VERSION_STRING]C.char
	var length C.int
	C.MPI_Get_library_version(&text[0], &length) // any thread may call it, at any time
	first, _, _ := strings.Cut(C.GoString(&text[0]), "\n")
	first, _, _ = strings.Cut(first, ",")
	return strings.Join(strings.Fields(strings.Replace(first, "Version:", "", 1)), " ")
}

// result turns the code that an MPI call returned into an error.
func result(call string, code C.int) error {
	if code == C.MPI_SUCCESS {
		return nil
	}
	var text [C.MPI_MAX_ERROR_STRING]C.char
	var length C.int
	C.MPI_Error_string(code, &text[0], &length)
	return fmt.Errorf("%s: %s", call, C.GoStringN(&text[0], length))
}

func initialised() bool {
	var flag C.int
	C.MPI_Initialized(&flag)
	return flag != 0
}

func openWorld() (carrier, error) {
	if initialised() {
		if err := checkShared(); err != nil {
			return nil, err
		}
		return duplicate(C.world(), false)
	}
	var provided C.int
	if err := result("MPI_Init_thread", C.initialise(&provided)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	if provided < C.MPI_THREAD_FUNNELED {
		return nil, fmt.Errorf("%w: %s does not allow threads", ErrUnusable, Library())
	}
	return duplicate(C.world(), true)
}

func openHandle(handle int) (carrier, error) {
	if err := checkShared(); err != nil {
		return nil, err
	}
	comm := C.from_handle(C.int(handle))
	if handle < math.MinInt32 || handle > math.MaxInt32 || C.is_null(comm) != 0 {
		return nil, fmt.Errorf("%w: %d is MPI_COMM_NULL, or no communicator's Fortran handle", ErrUnusable, handle)
	}
	var inter C.int
	if err := result("MPI_Comm_test_inter", C.MPI_Comm_test_inter(comm, &inter)); err != nil {
		return nil, fmt.Errorf("%w: handle %d: %w", ErrUnusable, handle, err)
	} else if inter != 0 {
		return nil, fmt.Errorf("%w: %d is an intercommunicator", ErrUnusable, handle)
	}
	return duplicate(comm, false)
}

// checkShared returns an error unless the pump may call MPI beside the program's own threads.
func checkShared() error {
	var finalised, level C.int
	C.MPI_Finalized(&finalised)
	switch {
	case !initialised():
		return fmt.Errorf("%w: the program has not initialised it", ErrUnusable)
	case finalised != 0:
		return fmt.Errorf("%w: the program has finalised it", ErrUnusable)
	}
	if C.MPI_Query_thread(&level); level < C.MPI_THREAD_MULTIPLE {
		return fmt.Errorf("%w: initialise it by MPI_Init_thread with MPI_THREAD_MULTIPLE", ErrUnusable)
	}
	return nil
}

func duplicate(parent C.MPI_Comm, ownsMPI bool) (carrier, error) {
	var comm C.MPI_Comm
	if err := result("MPI_Comm_dup", C.MPI_Comm_dup(parent, &comm)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	var rank, size C.int
	C.return_errors(comm)
	C.MPI_Comm_rank(comm, &rank)
	C.MPI_Comm_size(comm, &size)
	return &communicator{comm: comm, ownsMPI: ownsMPI, rank: int(rank), sent: make([]uint64, size), inFlight: make([]uint8, size)}, nil
}

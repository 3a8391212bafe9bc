package comm

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
)

// The classes of error that every package of this module uses. Test for them with errors.Is,
// which gives the same answer on all ranks of a collective.
const (
	ErrArgument  = fault.Argument   // a value that makes no sense
	ErrRange     = fault.Range      // an access outside an allocation, array or buffer
	ErrRank      = fault.Rank       // a rank that the group does not have
	ErrType      = fault.Type       // elements of the wrong type, or an operation that they lack
	ErrFreed     = fault.Freed      // a handle whose object has been freed, or never was made
	ErrEpoch     = fault.Epoch      // an operation or synchronisation that the epoch does not allow
	ErrMismatch  = fault.Mismatch   // ranks that are in different collective calls
	ErrNoMemory  = fault.NoMemory   // more memory than the host has, or a limit allows
	ErrBudget    = fault.Budget     // more registrations than PGAS_MAX_REGISTRATIONS allows
	ErrEngine    = fault.Engine     // a target that none of the allowed engines can reach
	ErrJobFailed = fault.PeerFailed // see [Failure]
)

// Failure is the error of calls in a job that has failed. Its field Rank is the job rank that
// died, failed or left early. It matches [ErrJobFailed].
type Failure = job.Failure

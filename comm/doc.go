// Package comm joins a job and gives its ranks groups, collectives and messages.
//
// A program is written for one rank and run as many. [Main] joins whichever launcher started the
// process: "pgas run", mpiexec, mpirun, srun, or none. [Run] runs the ranks as goroutines instead,
// so that the same code can be tested with "go test -race".
//
// # Collectives
//
// All ranks of a group call its collectives in the same order, from one goroutine at a time. If
// their calls or arguments differ, all get [ErrMismatch] with both calls named. If the call fails
// on one, it fails on all. The group stays usable in both cases. No collective here completes
// one-sided operations.
//
// # Failure
//
// When a rank dies or returns an error, or leaves while another still waits for it, the job has
// failed: on every rank, calls return a [*Failure] that names it, and [Comm.Context] ends. A slow
// rank is not a failure.
package comm

// Package mpi starts a job through MPI and carries its streams, so that ranks on different hosts
// use whatever network the cluster's MPI does. It needs cgo and the build tag mpi; without the tag,
// [Start] and [Adopt] return [ErrNotBuilt].
//
// One goroutine, the pump, is locked to its thread and makes every MPI call. Callers only move
// bytes to and from a stream's queues. The pump cuts those into frames, each one MPI message on a
// private communicator, and sorts the frames that arrive into their streams. It serves requests
// itself, since a rank often has one core and a switch of threads costs microseconds. A writer may
// be one window ahead of its reader, so the pump can accept every frame at once and no stream holds
// up another.
//
// MPI offers nothing to sleep on. The pump polls while frames move, and then between naps that
// grow with the silence.
//
// Only library.go and carrier.go use cgo. The rest is written over an interface, and is tested
// without MPI.
package mpi

import "errors"

var (
	// ErrNotBuilt means that the program was built without MPI.
	ErrNotBuilt = errors.New("this program was built without MPI; build it with CC=mpicc go build -tags mpi")
	// ErrUnusable means that MPI, or the communicator given, is in no state to carry a job.
	ErrUnusable = errors.New("cannot use MPI")
)

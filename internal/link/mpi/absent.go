//go:build !mpi

package mpi

// Library names the MPI that the program was built with, and is empty if there is none.
func Library() string { return "" }

func openWorld() (carrier, error)     { return nil, ErrNotBuilt }
func openHandle(int) (carrier, error) { return nil, ErrNotBuilt }

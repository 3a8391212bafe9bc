#!/bin/sh
# Runs jobs under Open MPI's and MPICH's launchers, with and without the MPI link.
set -eu
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends gcc openmpi-bin libopenmpi-dev mpich libmpich-dev
for mpi in openmpi mpich; do
	CGO_ENABLED=1 CC=mpicc.$mpi go vet -tags mpi ./internal/link/mpi
done
PGAS_TEST_HEAVY=1 go test -count=1 -timeout 20m ./tests/launchers

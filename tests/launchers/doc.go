// Package launchers holds the tests that run jobs under Open MPI's and MPICH's launchers, with and
// without the MPI link. They run when PGAS_TEST_HEAVY=1, for each MPI that is installed under
// Debian's names (mpicc.openmpi, mpicc.mpich), and use only loopback and shared memory.
package launchers

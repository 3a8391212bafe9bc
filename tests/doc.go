// Package tests holds the tests that cross packages or need real processes.
//
// The test binary is its own launcher and its own ranks, so nothing else is built. Slow and large
// cases run only when PGAS_TEST_HEAVY=1.
package tests

package jobtest

import (
	"os"
	"testing"
)

// Heavy reports whether slow and large cases are wanted.
func Heavy() bool { return os.Getenv("PGAS_TEST_HEAVY") == "1" }

// SkipUnlessHeavy skips a slow or large test in the default run.
func SkipUnlessHeavy(t testing.TB) {
	t.Helper()
	if !Heavy() {
		t.Skip("set PGAS_TEST_HEAVY=1 to run this")
	}
}

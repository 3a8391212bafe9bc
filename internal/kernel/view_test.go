package kernel

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// It is the race detector's build that could object.
func TestBytesTooFewForAnElementCastToNone(t *testing.T) {
	for n := range 16 {
		b := append([]byte(nil), make([]byte, n+1)...)
		require.Empty(t, Cast[complex128](b[:n]))
	}
}

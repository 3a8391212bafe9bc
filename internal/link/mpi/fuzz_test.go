package mpi

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/fault"
)

// FuzzFrames holds that a stream yields only bytes that it was sent, and fails only as the protocol's.
func FuzzFrames(f *testing.F) {
	data, last := make([]byte, headerBytes+3), make([]byte, headerBytes)
	header{serial: 1}.encode(data)
	header{serial: 1, flags: closes}.encode(last)
	f.Add(data, last)
	f.Fuzz(func(t *testing.T, first, second []byte) {
		n := newNetwork()
		n.size = 1
		conn, err := n.Dial(t.Context(), 0)
		require.NoError(t, err)
		n.deliver(0, first)
		n.deliver(0, second)
		got, _ := conn.Read(make([]byte, len(first)+len(second)), nil)
		require.LessOrEqual(t, got, max(len(first)-headerBytes, 0)+max(len(second)-headerBytes, 0))
		if _, err := decode(first); err != nil {
			require.ErrorIs(t, conn.Check(), fault.Protocol)
		}
	})
}

package link

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzHandshake holds that no bytes get past either side without the secret.
func FuzzHandshake(f *testing.F) {
	f.Add(slices.Concat(newGreeting(1, 0).encode(), make([]byte, 100)))
	f.Fuzz(func(t *testing.T, input []byte) {
		stranger := func() io.ReadWriter {
			return struct {
				io.Reader
				io.Writer
			}{bytes.NewReader(input), io.Discard}
		}
		cfg := config(0)
		_, err := identify(stranger(), &cfg)
		require.Error(t, err)
		require.Error(t, introduce(stranger(), newGreeting(0, 1), cfg.Secret))
	})
}

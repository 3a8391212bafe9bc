package handover

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzHostCard(f *testing.F) {
	f.Add(newCard("a", "@address").encode())
	f.Fuzz(func(t *testing.T, encoded []byte) {
		cards, err := decodeCards([][]byte{encoded})
		if err != nil {
			require.ErrorIs(t, err, ErrConfig)
			return
		}
		require.Equal(t, encoded, cards[0].encode())
	})
}

package progress

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestALineIsDrawnRarelyAndErasedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		line := Line{out: &out, drawn: time.Now()}
		line.Clear()
		for step := range 5 {
			line.Show("step %d", step)
			time.Sleep(interval / 2)
		}
		line.Clear()
		line.Clear()
		require.Equal(t, erase+"step 2"+erase+"step 4"+erase, out.String())
	})
}

func TestOnlyRankZeroDrawsAndOnlyForATerminal(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	for value, want := range map[string]bool{"": false, "0": false, "1": true, " Yes ": true} {
		t.Setenv("PGAS_TERMINAL", value)
		require.Equal(t, want, watched(log), value)
	}
	require.NoError(t, log.Close())

	t.Setenv("PGAS_TERMINAL", "1")
	require.NotNil(t, Start(0).out)
	require.Nil(t, Start(1).out)
}

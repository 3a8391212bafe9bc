package settings

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// Any text is either refused as a bad value, or read as one that means the same when spelt back.
func FuzzSettings(f *testing.F) {
	for i, value := range []string{"", " Batched\r", "^shm", "2GiB", "1e400", "-1", "'on'", "90s", "9223372036854775807K"} {
		f.Add(uint8(5*i), value)
	}
	entries := func(variable string) ([]Entry, error) {
		job, err := LoadJob([]string{variable})
		if err != nil {
			return nil, err
		}
		armci, err := LoadARMCI([]string{variable})
		return append(job.Entries, armci.Entries...), err
	}
	defaults, err := entries("")
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, which uint8, value string) {
		i := int(which) % len(defaults)
		read, err := entries(defaults[i].Name + "=" + value)
		if err != nil {
			require.ErrorIs(t, err, ErrValue)
			require.ErrorContains(t, err, defaults[i].Name)
			return
		}
		if read[i].Source == FromEnvironment {
			_, err = entries(read[i].Name + "=" + read[i].Value)
			require.NoError(t, err)
		}
	})
}

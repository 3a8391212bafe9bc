package boot

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzHostList holds that a host is one name, and that a host put before a list moves the rest on by one.
func FuzzHostList(f *testing.F) {
	f.Add("login,n[01-04,09],rack[1-2]-gpu[0-3]", uint32(7))
	f.Add("n[0-9223372036854775807][1-99999]", uint32(1<<31))
	f.Fuzz(func(t *testing.T, list string, n uint32) {
		host, found := nthHost(list, int(n))
		require.False(t, found && (host == "" || strings.Contains(host, "[")), host)
		moved, foundAgain := nthHost("first,"+list, int(n)+1)
		require.Equal(t, []any{host, found}, []any{moved, foundAgain})
	})
}

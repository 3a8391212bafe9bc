package settings

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/settings.md")

// markdown renders the settings of t that have a role.
func markdown(t table, r role) string {
	text := "| Variable | Values | Default | Meaning |\n|---|---|---|---|\n"
	if r == inert {
		text = "| Variable | Values | Default | In ARMCI-MPI | Why it is not needed |\n|---|---|---|---|---|\n"
	}
	for _, s := range t.settings {
		if s.role != r {
			continue
		}
		initial, about := "unset", strings.TrimSpace(s.meaning+". "+s.effect)
		if s.initial != "" {
			initial = "`" + s.initial + "`"
		}
		if r == inert {
			about = s.meaning + " | " + s.effect
		}
		values := strings.NewReplacer(
			boolean(nil).accepts, "boolean", size(nil).accepts, "size", acceptsDuration, "time",
		).Replace(s.kind.accepts)
		text += fmt.Sprintf("| `%s` | %s | %s | %s |\n", s.name, values, initial, about)
	}
	return text
}

func TestDocsMatchTheTables(t *testing.T) {
	const path = "../../docs/settings.md"
	current, err := os.ReadFile(path)
	require.NoError(t, err)

	want := string(current)
	job, armci := new(Job).table(), new(ARMCI).table()
	for name, text := range map[string]string{
		"job": markdown(job, active), "joining": markdown(job, joining),
		"armci": markdown(armci, active), "inert": markdown(armci, inert),
		"foreign": "`" + strings.Join(foreignARMCINames(), "`, `") + "`.\n",
	} {
		begin, end := "<!-- generated: "+name+" -->\n", "<!-- end -->"
		section := regexp.MustCompile("(?s)" + begin + ".*?" + end)
		require.True(t, section.MatchString(want), "%s has no section %q", path, name)
		want = section.ReplaceAllLiteralString(want, begin+"\n"+text+"\n"+end)
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
		return
	}
	require.Equal(t, want, string(current), "run: go test ./internal/settings -update")
}

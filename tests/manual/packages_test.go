package manual

import (
	"bytes"
	"encoding/json"
	"go/doc"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// output runs a command in a directory, and returns what it prints.
func output(t *testing.T, dir, name string, args ...string) string {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s:\n%s%s", cmd, out, &stderr)
	return string(out)
}

// listed is what go list says of a package.
type listed struct {
	ImportPath, Name, Dir, Doc, Export string
	TestGoFiles, XTestGoFiles          []string
}

func list(t *testing.T, args ...string) (all []listed) {
	args = append([]string{"list", "-json=ImportPath,Name,Dir,Doc,Export,TestGoFiles,XTestGoFiles"}, args...)
	for decoder := json.NewDecoder(strings.NewReader(output(t, root, "go", args...))); decoder.More(); {
		var p listed
		require.NoError(t, decoder.Decode(&p))
		// The cache of test results knows only of files that the test itself opens.
		_, err := os.ReadDir(p.Dir)
		require.NoError(t, err)
		all = append(all, p)
	}
	require.NotEmpty(t, all)
	return all
}

func (p listed) isPublic() bool {
	parts := strings.Split(p.ImportPath, "/")
	return p.Name != "main" && !slices.Contains(parts, "internal") && !slices.Contains(parts, "tests")
}

func (p listed) hasRunnableExample(t *testing.T) bool {
	return slices.ContainsFunc(slices.Concat(p.XTestGoFiles, p.TestGoFiles), func(name string) bool {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.ParseComments)
		require.NoError(t, err)
		return slices.ContainsFunc(doc.Examples(file), func(e *doc.Example) bool { return e.Output != "" })
	})
}

func TestPackagesHaveOverviewsAndPublicOnesExamples(t *testing.T) {
	for _, p := range list(t, "./...") {
		assert.NotEmpty(t, p.Doc, "%s has no overview", p.ImportPath)
		if p.isPublic() {
			assert.True(t, p.hasRunnableExample(t), "%s has no Example with an output", p.ImportPath)
		}
	}
}

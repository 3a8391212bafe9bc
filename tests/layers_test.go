package tests

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/go-pgas/pgas/"

// layerOf returns the height of a package, or -1 if it has no place. Packages below a directory
// share its layer, unless they are named higher up.
func layerOf(pkg string) int {
	layers := [][]string{
		{"internal", "slab"},
		{"datatype"},
		{"internal/shm"},
		{"internal/pt2pt"},
		{"internal/job"},
		{"comm"},
		{"win"},
		{"iov"},
		{"strided"},
		{"armci"},
		{"ga"},
		{"internal/jobtest", "internal/gatest", "internal/program", "cmd", "tests", "examples", "benchmarks"},
	}
	for height, dirs := range slices.Backward(layers) {
		if slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(pkg+"/", dir+"/") }) {
			return height
		}
	}
	return -1
}

// The files are parsed one by one, so that those for other systems and build tags count too.
func TestImportsPointDown(t *testing.T) {
	checked := 0
	require.NoError(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := strings.TrimPrefix(filepath.Dir(path), "../")
		for _, spec := range file.Imports {
			text, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
			if imported, ours := strings.CutPrefix(text, module); ours {
				checked++
				assert.GreaterOrEqual(t, layerOf(imported), 0, "%s is in no layer", imported)
				assert.LessOrEqual(t, layerOf(imported), layerOf(pkg), "%s imports %s", path, imported)
			}
		}
		return nil
	}))
	require.Positive(t, checked)
}

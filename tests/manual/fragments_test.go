package manual

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A checker type-checks fragments against the compiled packages.
type checker struct {
	files    *token.FileSet
	importer types.Importer
	header   string // imports every package that a fragment may name
}

func newChecker(t *testing.T) checker {
	paths := strings.Fields("cmp context errors fmt math math/cmplx os slices time")
	for _, p := range list(t, "./...") {
		if p.isPublic() {
			paths = append(paths, p.ImportPath)
		}
	}
	c := checker{files: token.NewFileSet(), header: "package page\n"}
	for _, path := range paths {
		c.header += fmt.Sprintf("import %q\n", path)
	}
	exports := map[string]string{}
	for _, p := range list(t, append([]string{"-export", "-deps"}, paths...)...) {
		exports[p.ImportPath] = p.Export
	}
	c.importer = importer.ForCompiler(c.files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	return c
}

// check returns a fragment's errors, at their lines of the page. The preamble is a file of Go.
func (c checker) check(path string, b block, preamble string) (faults []error) {
	code := regexp.MustCompile(`(?m)^[ \t]*\.\.\.$`).ReplaceAllString(b.code, "")
	code = fmt.Sprintf("//line %s:%d\n%s", path, b.line, code)
	if !regexp.MustCompile(`(?m)^func \w`).MatchString(code) {
		code = "func _() error {\n" + code + "panic(0)\n}"
	}
	var files []*ast.File
	for name, source := range map[string]string{"fragment": c.header + code, "preamble": preamble} {
		file, err := parser.ParseFile(c.files, name, source, parser.SkipObjectResolution)
		if err != nil {
			return []error{err}
		}
		files = append(files, file)
	}
	// A fragment need not use all that it declares, and may stop before a function's return.
	harmless := regexp.MustCompile(`declared and not used|imported (as \w+ )?and not used|missing return`)
	config := types.Config{Importer: c.importer, Error: func(err error) {
		if !harmless.MatchString(err.Error()) {
			faults = append(faults, err)
		}
	}}
	_, _ = config.Check("page", c.files, files, nil) // Error has seen them all
	return faults
}

func preambleOf(t *testing.T, p page) string {
	text, err := os.ReadFile(filepath.Join("testdata", strings.TrimSuffix(filepath.Base(p.path), ".md")+".go"))
	if errors.Is(err, fs.ErrNotExist) {
		return "package page"
	}
	require.NoError(t, err)
	return string(text)
}

func TestFragmentsCompile(t *testing.T) {
	t.Parallel()
	c, checked := newChecker(t), 0
	for _, p := range pages(t) {
		for _, b := range p.blocks {
			if !b.isFile() {
				checked++
				assert.NoError(t, errors.Join(c.check(p.path, b, preambleOf(t, p))...), "free variables belong in tests/manual/testdata")
			}
		}
	}
	require.Positive(t, checked)

	t.Run("and wrong ones do not", func(t *testing.T) {
		for code, want := range map[string]string{
			"x := ga.Nwe":                            "undefined: ga.Nwe",
			`x := ga.Ghosts("one")`:                  "cannot use",
			"x := comm.Run(n, nil)":                  "undefined: n",
			"x := )":                                 "expected operand",
			"func f(a *ga.Array[int32]) { a.Get() }": "not enough arguments",
		} {
			p := parsePage("p.md", "text\n```go\n"+code+"\n```\n")
			assert.Regexp(t, `p\.md:3: .*`+want, errors.Join(c.check(p.path, p.blocks[0], "package page")...))
		}
	})
}

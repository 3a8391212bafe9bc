package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/tests/conformance"
)

// testNames returns the names of all Go tests and conformance cases.
func testNames(t *testing.T) map[string]bool {
	names, declaration := map[string]bool{}, regexp.MustCompile(`(?m)^func ((?:Test|Fuzz)\w+)`)
	for _, k := range conformance.Cases() {
		names[k.Name] = true
	}
	require.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range declaration.FindAllSubmatch(source, -1) {
			names[string(match[1])] = true
		}
		return err
	}))
	return names
}

func TestEveryGuaranteeNamesTestsThatExist(t *testing.T) {
	known, prose := testNames(t), readPage(t, "docs/guarantees.md").prose
	for _, match := range regexp.MustCompile("`((?:Test|Fuzz)\\w+)`").FindAllStringSubmatch(prose, -1) {
		assert.True(t, known[match[1]], match[1])
	}
	tables := regexp.MustCompile(`(?m)\| Tests \|\n\|[-|]+\n((?:\|.*\n)+)`).FindAllStringSubmatch(prose, -1)
	require.NotEmpty(t, tables)
	lastCell, packages := regexp.MustCompile(`([^|]*)\|\n$`), regexp.MustCompile(`\(.*?\)`)
	for _, table := range tables {
		for row := range strings.Lines(table[1]) {
			for name := range strings.SplitSeq(packages.ReplaceAllString(lastCell.FindStringSubmatch(row)[1], ""), ",") {
				assert.True(t, known[strings.Trim(name, " `")], "%s in %s", name, row)
			}
		}
	}
}

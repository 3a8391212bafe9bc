package manual

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A program is a whole file of a page, with the test that follows it, if one does.
type program struct {
	block
	name, test string
}

func programs(t *testing.T) (all []program) {
	for _, p := range pages(t) {
		for _, b := range p.blocks {
			if !b.isFile() {
				continue
			}
			b.code = fmt.Sprintf("//line %s:%d\n%s", p.path, b.line, b.code)
			if strings.Contains(b.code, `"testing"`) {
				all[len(all)-1].test = b.code
			} else {
				all = append(all, program{block: b, name: fmt.Sprint(strings.TrimSuffix(filepath.Base(p.path), ".md"), b.line)})
			}
		}
	}
	require.NotEmpty(t, all)
	return all
}

// overlay returns a flag that makes the go command see files which are not in the checkout.
func overlay(t *testing.T, files map[string]string) string {
	dir, replace := t.TempDir(), map[string]string{}
	for path, text := range files {
		replace[path] = filepath.Join(dir, fmt.Sprint(len(replace), ".go"))
		require.NoError(t, os.WriteFile(replace[path], []byte(text), 0o600))
	}
	text, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	require.NoError(t, err)
	path := filepath.Join(dir, "overlay.json")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return "-overlay=" + path
}

func TestProgramsPrintWhatThePagesSay(t *testing.T) {
	t.Parallel()
	all, bin, files := programs(t), t.TempDir(), map[string]string{}
	built, tested := []string{module + "/cmd/pgas"}, []string{}
	for _, p := range all {
		dir := "./" + p.name
		files[dir+"/main.go"], built = p.code, append(built, dir)
		if p.test != "" {
			files[dir+"/main_test.go"], tested = p.test, append(tested, dir)
		}
	}
	flags := []string{overlay(t, files), "-ldflags=-w", "-o", bin + "/"} // linking is quicker without DWARF
	output(t, ".", "go", append(append([]string{"build"}, flags...), built...)...)
	output(t, ".", "go", append(append([]string{"test", "-c", "-vet=off"}, flags...), tested...)...)

	claim := regexp.MustCompile("`pgas run -n (\\d+) \\.`\\s+prints\\s+`([^`]+)`")
	for _, p := range all {
		t.Run(p.name, func(t *testing.T) {
			said := claim.FindStringSubmatch(p.after)
			require.NotNil(t, said, "the text after the program must match %s", claim)
			for _, hosts := range []string{"1", "2"} {
				got := output(t, t.TempDir(), filepath.Join(bin, "pgas"), "run", "-n", said[1], "--hosts", hosts, filepath.Join(bin, p.name))
				assert.Equal(t, said[2]+"\n", got, "on %s hosts", hosts)
			}
			if p.test != "" {
				assert.Contains(t, output(t, bin, filepath.Join(bin, p.name+".test"), "-test.v", "-test.timeout=1m"), "--- PASS")
			}
		})
	}
}

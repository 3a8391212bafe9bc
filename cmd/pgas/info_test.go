package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/go-pgas/pgas/internal/kernel"
)

func TestInfoDescribesTheJobOnce(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "trace.json")
	r := pgas(t, "run -n 3 --hosts 2", os.Args[0], "as-pgas", "info")
	r.Env = append(r.Env, "ARMCI_IOV_METHOD= batched", "PGAS_TRACE="+trace)
	lines := r.start().finish(0)
	text := strings.Join(lines, "\n")
	assert.Equal(t, 1, strings.Count(text, "Kernels: "+kernel.Name()))
	for _, want := range []string{
		`PGAS_ENGINE +shm,pt2pt +default +Engines`, `ARMCI_IOV_METHOD +BATCHED +environment`, `PGAS_TRACE .*trace.json`,
		`Launcher: pgas run`, ` 0-1 +shm +pt2pt by tcp`, ` 2 +- +pt2pt by tcp`,
	} {
		assert.Regexp(t, want, text)
	}
	assert.NoFileExists(t, trace)
}

func TestRanges(t *testing.T) { assert.Equal(t, "0-2,4,6-7", ranges([]int{0, 1, 2, 4, 6, 7})) }

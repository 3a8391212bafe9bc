package main

import (
	"io"
	"strings"
	"testing"

	"github.com/go-pgas/pgas/internal/jobtest"
)

func TestTableHasARowForEachSize(t *testing.T) {
	var out strings.Builder
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		r.ErrorContains(run(r.Comm, []string{"-op", "swap"}, io.Discard), "want acc, put or get")
		r.ErrorContains(run(r.Comm, []string{"-max", "2048"}, io.Discard), "want 1 to 1024")
		r.NoError(run(r.Comm, []string{"-max", "1"}, &out))
		if r.Rank() == 0 {
			r.Regexp(`remote MB/s\n +1 +1( +[\d.]+){4}\n$`, out.String())
		}
	})
}

func TestVerifyNoticesAMissingTransfer(t *testing.T) {
	jobtest.Run(t, 1, func(r *jobtest.Rank) {
		for _, op := range []string{acc, put, get} {
			b, err := newBench(r.Runtime(), op)
			r.NoError(err)
			r.NoError(b.reset())
			r.Error(b.verify(2, 3, 4), op)
			r.NoError(b.loop(2, 3, true)(4))
			r.NoError(b.verify(2, 3, 4), op)
		}
	})
}

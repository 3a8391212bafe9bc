package armci_test

import (
	"runtime/debug"
	"testing"

	"github.com/go-pgas/pgas/internal/jobtest"
)

// It takes 2 GiB on each side.
func TestOneTransferOfMoreThanTwoGibibytes(t *testing.T) {
	jobtest.SkipUnlessHeavy(t)
	const n = 1<<28 + 16
	data := make([]float64, n)
	defer debug.FreeOSMemory()
	for _, mix := range jobtest.Mixes(2) {
		jobtest.Run(t, 2, func(r *jobtest.Rank) {
			rt := r.Runtime()
			p := malloc[float64](r, rt, n*r.Rank()).At(1)
			if r.Rank() == 0 {
				for i := range data {
					data[i] = float64(i)
				}
				r.NoError(p.Put(data))
				r.NoError(p.Acc(2, data))
				r.NoError(p.Get(data))
				for i, value := range data {
					if value != 3*float64(i) {
						r.Failf("wrong value", "%s: element %d is %v", mix, i, value)
					}
				}
			}
			r.NoError(rt.Close())
		}, mix.Options()...)
	}
}

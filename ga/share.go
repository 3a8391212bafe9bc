package ga

import (
	"cmp"
	"slices"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/win"
)

// share is one rank's stretch of some arrays in row-major order. It serves the operations in which
// order matters, whatever the layouts. Of a vector in the default layout it is the rank's own block.
type share[T Number] struct {
	team    job.Team // the ranks that together write one copy of the destination
	lo, hi  int
	values  []T // a part at a time
	marks   []int32
	request win.Request
}

func newShare[T Number](dst *Array[T], n int) *share[T] {
	s := &share[T]{team: (*job.Group)(dst.rt.Comm()).Team(dst.Mirrored())}
	s.lo, s.hi = s.team.Share(n)
	part := min(s.hi-s.lo, batchBytes/(kernel.SizeOf[T]()+kernel.SizeOf[int32]()))
	s.values, s.marks = make([]T, part), make([]int32, part)
	return s
}

// each reads the share of an array and of a mask, a part at a time. Either may be nil; a nil mask
// marks nothing.
func (s *share[T]) each(a *Array[T], mask *Array[int32], use func(first int, values []T, mask []int32) error) error {
	values, marks := s.values, s.marks
	for first := s.lo; first < s.hi; first += len(values) {
		n := min(len(values), s.hi-first)
		var err error
		if a != nil {
			err = startRange(a, &s.request, win.Get, first, values[:n])
		}
		if marks[0] = 0; mask != nil {
			err = cmp.Or(err, startRange(mask, &s.request, win.Get, first, marks[:n]))
		}
		if err := cmp.Or(err, s.request.Wait()); err != nil {
			return err
		}
		if err := use(first, values[:n], marks[:n]); err != nil {
			return err
		}
	}
	return nil
}

func (s *share[T]) move(a *Array[T], op win.Op, first int, data []T) error {
	return cmp.Or(startRange(a, &s.request, op, first, data), s.request.Wait())
}

// requireApart refuses an array that overlaps dst, unless it is dst and that is allowed.
func requireApart[T Number](op *operation, dst *frame, a *Array[T], maySame bool) {
	f := frameOf(a)
	allowed := maySame && slices.Equal(f.origin, dst.origin) && slices.Equal(f.shape, dst.shape)
	if op.err == nil && !allowed && f.overlaps(dst) {
		op.fail(fault.Argument.Errorf("%s overlaps the destination, %s", f.label, dst.label))
	}
}

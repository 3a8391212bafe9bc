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
	request win.Request

	// Buffers for the parts that cannot be used in place.
	in, out []T
	marks   []int32
}

func newShare[T Number](dst *Array[T], n int) *share[T] {
	s := &share[T]{team: (*job.Group)(dst.rt.Comm()).Team(dst.Mirrored())}
	s.lo, s.hi = s.team.Share(n)
	return s
}

// each reads the share of an array and of a mask, a part at a time. Of either that is nil, use gets
// nil. It may write to the values only on their way to [share.write].
func (s *share[T]) each(a *Array[T], mask *Array[int32], use func(first int, values []T, mask []int32) error) error {
	part := batchBytes / (kernel.SizeOf[T]() + kernel.SizeOf[int32]())
	return holding(a, func() error {
		return holding(mask, func() error {
			for first := s.lo; first < s.hi; first += part {
				n := min(part, s.hi-first)
				values, err := startReading(a, &s.request, first, n, &s.in)
				marks, maskErr := startReading(mask, &s.request, first, n, &s.marks)
				if err := cmp.Or(err, maskErr, s.request.Wait()); err != nil {
					return err
				}
				if err := use(first, values, marks); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// write completes the storing of elements, unless they are in place already.
func (s *share[T]) write(a *Array[T], first int, data []T) error {
	if there := a.inPlace(first, len(data)); there != nil && &there[0] == &data[0] {
		return nil
	}
	return cmp.Or(startRange(a, &s.request, win.Put, first, data), s.request.Wait())
}

// startReading returns n elements of an array from number first on, which are there once r is done.
func startReading[T Number](a *Array[T], r *win.Request, first, n int, buffer *[]T) ([]T, error) {
	if a == nil {
		return nil, nil
	}
	data, inPlace := a.roomFor(first, n, buffer)
	if inPlace {
		return data, nil
	}
	return data, startRange(a, r, win.Get, first, data)
}

// roomFor returns n elements from number first on in place if it can, and otherwise room for them.
func (a *Array[T]) roomFor(first, n int, buffer *[]T) (data []T, inPlace bool) {
	if data = a.inPlace(first, n); data != nil {
		return data, true
	}
	*buffer = slices.Grow((*buffer)[:0], n)
	return (*buffer)[:n], false
}

// inPlace returns the n elements from number first on if they are one run of mapped memory, and
// otherwise nil. The caller is holding the array.
func (a *Array[T]) inPlace(first, n int) []T {
	if n == 0 {
		return nil
	}
	// The elements lie within some indices of the first axis, with the other axes whole.
	var w walk
	dims, row := len(a.shape), elementsIn(a.shape[1:])
	for axis, origin := range a.origin {
		w.lo[axis], w.hi[axis] = origin, origin+a.shape[axis]
	}
	w.lo[0], w.hi[0] = a.origin[0]+first/row, a.origin[0]+(first+n-1)/row+1
	w.begin(a.dist)
	storage := mapped(a, &w, (w.hi[0]-w.lo[0])*row)
	if storage == nil || w.strides != packedStrides(&w, dims) {
		return nil
	}
	return storage[w.offset+first%row:][:n]
}

// requireApart refuses an array that overlaps dst, unless it is dst and that is allowed.
func requireApart[T Number](op *operation, dst *frame, a *Array[T], maySame bool) {
	f := frameOf(a)
	allowed := maySame && slices.Equal(f.origin, dst.origin) && slices.Equal(f.shape, dst.shape)
	if op.err == nil && !allowed && f.overlaps(dst) {
		op.fail(fault.Argument.Errorf("%s overlaps the destination, %s", f.label, dst.label))
	}
}

package ga

import (
	"cmp"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/win"
)

// Copy sets dst to src (GA_Copy, NGA_Copy_patch). Their layouts may differ, and so may their
// groups, if one contains the other. It is collective over the smaller group.
func Copy[T Number](dst, src *Array[T]) error {
	c := newCopier("ga.Copy", dst, src)
	guide := frameOf(c.guide)
	operands := []operand[T]{matching(&c.operation, &guide, c.other)}
	return c.run(func() error {
		return separate(&c.operation, &guide, operands, func() error { return c.transferBoxes(&operands[0]) })
	})
}

// Reshape is [Copy] between any shapes with equally many elements, which keep their row-major
// order (NGA_Copy_patch).
func Reshape[T Number](dst, src *Array[T]) error {
	c := newCopier("ga.Reshape", dst, src)
	guide, other := frameOf(c.guide), frameOf(c.other)
	if c.include(&guide, &other); guide.len() != other.len() {
		c.fail(fault.Argument.Errorf("%s and %s differ in their number of elements", guide.String(), other.String()))
	}
	reshape := func(other *Array[T]) error {
		return c.transfer(numbered, func(own []T, p *piece[T]) error {
			for at, n := range p.runs {
				if err := c.started(startRange(other, c.request, c.direction, p.number, own[at:][:n])); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return c.run(func() error {
		if guide.overlaps(&other) {
			return withCopy(&c.operation, operand[T]{src, sameAxes()}, reshape)
		}
		return reshape(c.other)
	})
}

// copier moves elements straight between the guide's own blocks and the other array. The guide is
// the destination, unless only some of that one's ranks take part.
type copier[T Number] struct {
	operation
	guide, other *Array[T]
	direction    win.Op
	request      *win.Request
	unwaited     int
}

func newCopier[T Number](name string, dst, src *Array[T]) copier[T] {
	to, from := frameOf(dst), frameOf(src)
	if to.within(&from) {
		return copier[T]{newOperation(name, &to), dst, src, win.Get, new(win.Request), 0}
	}
	c := copier[T]{newOperation(name, &from), src, dst, win.Put, new(win.Request), 0}
	if c.note("into"); to.err == nil && dst.Mirrored() {
		c.fail(fault.Argument.Errorf("%s is mirrored, so it cannot be written from a smaller group", to.String()))
	}
	return c
}

func (c *copier[T]) transfer(need need, start func(own []T, p *piece[T]) error) error {
	if c.direction == win.Put && c.guide.dist.replica {
		return nil
	}
	// The transfers outlive the sweep, and so must the loan of their storage.
	err := holding(c.guide, func() error {
		return cmp.Or(sweepOver(c.guide, nil, need, start), c.request.Wait())
	})
	if err == nil && c.direction == win.Put {
		return c.other.rt.AllFence()
	}
	return err
}

// transferBoxes moves each of the guide's blocks as one box of an operand.
func (c *copier[T]) transferBoxes(o *operand[T]) error {
	return c.transfer(boxed, func(own []T, p *piece[T]) error {
		var w walk
		o.begin(&w, &p.tile)
		strides := o.inOwnOrder(&p.own.strides)
		return c.started(startWalk(o.array, c.request, c.direction, &w, own[p.own.offset:], &strides))
	})
}

// started bounds the transfers that are on their way.
func (c *copier[T]) started(err error) error {
	if c.unwaited++; err != nil || c.unwaited%batchTiles != 0 {
		return err
	}
	return c.request.Wait()
}

// Transpose sets the matrix dst to the transpose of src, which may be dst itself. It does not
// conjugate (GA_Transpose, NGA_Copy_patch with 'T'). Their groups may differ as in [Copy].
func Transpose[T Number](dst, src *Array[T]) error {
	c := newCopier("ga.Transpose", dst, src)
	to, from, guide, other := frameOf(dst), frameOf(src), frameOf(c.guide), frameOf(c.other)
	c.include(&guide, &other)
	if len(to.shape) != 2 || len(from.shape) != 2 || to.shape[0] != from.shape[1] || to.shape[1] != from.shape[0] {
		c.fail(fault.Argument.Errorf("%s is no matrix that can hold the transpose of %s", to.String(), from.String()))
	}
	operands := []operand[T]{{src, swappedAxes()}}
	if c.direction == win.Get {
		return evaluate(&c.operation, dst, operands, boxed, assign[T])
	}
	// Not all of dst's owners take part, so the smaller group transposes first and then copies.
	return c.run(func() (err error) {
		var options []Option
		if src.Mirrored() {
			options = append(options, Mirrored())
		}
		if c.guide, err = New[T](src.rt, dst.shape, options...); err != nil {
			return err
		}
		if err = sweepOver(c.guide, operands, boxed, assign[T]); err == nil {
			err = c.transferBoxes(&operand[T]{dst, sameAxes()})
		}
		return cmp.Or(err, c.guide.Destroy())
	})
}

// assign is the visitor that stores its one operand.
func assign[T Number](own []T, p *piece[T]) error {
	if p.operands[0].transposed() {
		src := &p.views[0]
		kernel.Transpose(own[p.own.offset:], p.own.strides[0], src.data[src.offset:], src.strides[1], p.shape[1], p.shape[0])
		return nil
	}
	for at, n := range p.runs {
		kernel.Copy(kernel.Bytes(own[at:][:n]), kernel.Bytes(p.in[0]))
	}
	return nil
}

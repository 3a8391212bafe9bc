package torture

import (
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/npy"
	"github.com/go-pgas/pgas/internal/gatest"
)

// The team's files keep their names, so each formula replaces what an earlier one left.

func saveAndLoad[T ga.Number](c *calculation) {
	src, path := newOperand[T](c, c.shape()...), c.files+".npy"
	must(npy.Save(path, src.Array))
	dst := newOperand[T](c, src.shape...)
	if dst.model = src.model; oneIn(c.common, 2) {
		must(npy.Load(path, dst.Array))
		return
	}
	loaded := result(npy.LoadNew[T](c.Runtime, path, gatest.Layout(c.common, src.shape, c.Size())...))
	must(ga.Copy(dst.Array, loaded))
	must(loaded.Destroy())
}

func saveSections[T ga.Number](c *calculation) {
	shape, path := c.shape(), c.files+".npy"
	file := gatest.Model[T]{Shape: shape, Data: make([]T, gatest.Whole(shape).Len())}
	must(npy.Create[T](c.Runtime, path, shape))
	for range 2 {
		box := gatest.Box(c.common, shape)
		src := newOperand[T](c, box.Shape()...)
		must(npy.SaveSection(path, box.Lo, src.Array))
		file.Put(box, src.model)
	}
	box := gatest.Box(c.common, shape)
	dst := newOperand[T](c, box.Shape()...)
	must(npy.LoadSection(path, box.Lo, dst.Array))
	dst.model = file.Get(box)
}

func checkpoint[T ga.Number](c *calculation) {
	src, step, dir := newOperand[T](c, c.shape()...), c.common.Int64(), c.files+".checkpoint"
	must(npy.Checkpoint(c.Runtime, dir, npy.Array("a", src.Array), npy.Value("step", &step)))
	dst, restored := newOperand[T](c, src.shape...), int64(0)
	expect("found", result(npy.Restore(c.Runtime, dir, npy.Value("step", &restored), npy.Array("a", dst.Array))), true)
	expect("the step", restored, step)
	dst.model = src.model
}

package linalg

import (
	"cmp"
	"sync"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/internal/kernel/gemm"
)

// scratch returns a packed matrix in the buffer.
func scratch[T Float](b *gemm.Buffer, rows, cols int) matrix[T] {
	return matrix[T]{gemm.Reserve[T](b, rows*cols), rows, cols, cols}
}

// paddedScratch is scratch for a matrix whose columns will be walked.
func paddedScratch[T Float](b *gemm.Buffer, rows, cols int) matrix[T] {
	m := scratch[T](b, rows, gemm.PaddedStride[T](cols))
	m.cols = cols
	return m
}

// workspace is the working memory of one call: two stages, of which one is filled while the other
// is used, and a result.
type workspace struct {
	stages [2]stage
	result gemm.Buffer
}

type stage struct {
	a, b gemm.Buffer
	gets armci.Handle
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func newWorkspace() *workspace { return workspaces.Get().(*workspace) }

// pipeline runs steps from 0 for as long as there are any, and at least one. Start begins the gets
// of a step on a stage, and use gets that stage once they are done and the next step's have begun.
func (w *workspace) pipeline(exists func(step int) bool, start func(step, stage int) error, use func(step, stage int)) error {
	err := start(0, 0)
	for step, more := 0, true; more; step++ {
		if more = exists(step + 1); more && err == nil {
			err = start(step+1, 1-step%2)
		}
		if err = cmp.Or(err, w.stages[step%2].gets.Wait()); err != nil {
			return err
		}
		use(step, step%2)
	}
	return nil
}

// release gives the workspace back once no get can write to it. Gets are left only by a call that
// has an error already.
func (w *workspace) release() {
	if cmp.Or(w.stages[0].gets.Wait(), w.stages[1].gets.Wait()) == nil {
		workspaces.Put(w)
	}
}

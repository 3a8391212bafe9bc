package win

import (
	"slices"
	"sync"

	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/pt2pt"
)

// scratch is working memory for operations that must pack their data.
type scratch struct {
	data    []byte
	runs    []plan.Run
	ints    []int
	request pt2pt.Request
}

// maxScratchBytes is the most that is kept for the next operation.
const maxScratchBytes = 16 << 20

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func getScratch() *scratch { return scratches.Get().(*scratch) }

func (s *scratch) release() {
	if cap(s.data) <= maxScratchBytes && cap(s.runs) <= maxScratchBytes/16 {
		scratches.Put(s)
	}
}

// bytes returns n bytes with whatever they last held.
func (s *scratch) bytes(n int) []byte { return resize(&s.data, n) }

func resize[E byte | int | plan.Run](list *[]E, n int) []E {
	*list = slices.Grow((*list)[:0], n)[:n]
	return *list
}

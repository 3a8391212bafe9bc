package slab_test

import (
	"fmt"
	"log"

	"github.com/go-pgas/pgas/slab"
)

// goMemory is the simplest backing: its regions are Go slices, which at these
// sizes start on a page boundary.
type goMemory struct{ size int }

func (m *goMemory) Register(size int) (slab.Region, error) {
	region := slab.Region{Offset: m.size, Bytes: make([]byte, size)}
	m.size += size
	return region, nil
}

func (*goMemory) Commit(slab.Region, int, int) error { return nil }

func (*goMemory) Release(r slab.Region, offset, size int) error {
	clear(r.Bytes[offset : offset+size])
	return nil
}

func Example() {
	a := slab.New(new(goMemory), slab.Config{Budget: 64})
	for range 50_000 {
		if _, err := a.Alloc(200); err != nil {
			log.Fatal(err)
		}
	}
	stats := a.Stats()
	fmt.Println(stats.LivePieces, "pieces in", stats.Registrations, "regions")
	// Output: 50000 pieces in 3 regions
}

// Reserving first lets the caller see what a piece will cost, and back out.
func ExampleAllocator_Reserve() {
	const available = 1 << 20
	a := slab.New(new(goMemory), slab.Config{})
	for _, size := range []int{100, 100, 8 << 20} {
		p, err := a.Reserve(size)
		if err != nil {
			log.Fatal(err)
		}
		if p.Uncommitted > available {
			fmt.Println(size, "bytes: too much")
			err = a.Free(p)
		} else {
			fmt.Println(size, "bytes: committing", p.Uncommitted)
			err = a.Commit(p)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// 100 bytes: committing 262144
	// 100 bytes: committing 0
	// 8388608 bytes: too much
}

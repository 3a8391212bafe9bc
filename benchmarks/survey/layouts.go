package main

import "github.com/go-pgas/pgas/ga"

func layoutGroups() []group {
	return []group{
		{"Layout/Columns", across(ga.Chunk(edge, 1))},
		{"Layout/Cyclic16", across(ga.BlockCyclic(16, 16))},
		{"Layout/Cyclic64", across(ga.BlockCyclic(64, 64))},
		{"Layout/ScaLAPACK32", func(s *survey) { across(ga.BlockCyclic(32, 32), ga.Grid(1, s.rt.Size()))(s) }},
		{"Layout/Ghosts", across(ga.Ghosts(1, 1))},
		{"Layout/Patch", patches},
		{"Layout/Halo/2D", halo(square(), 1)},
		{"Layout/Halo/3D", halo([]int{100, 100, 100}, 2)},
		{"Layout/Mirrored", mirrored},
	}
}

// across times the mathematics between the default layout and another.
func across(options ...ga.Option) func(*survey) {
	return func(s *survey) {
		o, other := newOperands[float64](s, edge), array[float64](s, square(), options...)
		x, y, z := o.x, o.y, o.z
		s.collective("CopyFrom", func() error { return ga.Copy(o.c, other) }, func() { copy(z, x) })
		s.collective("CopyTo", func() error { return ga.Copy(other, o.a) }, func() { copy(z, x) })
		s.collective("AddFrom", func() error { return ga.Add(o.c, 2, other, 3, o.b) }, func() { add(z, x, y) })
		s.collective("AddTo", func() error { return ga.Add(other, 2, o.a, 3, o.b) }, func() { add(z, x, y) })
		s.collective("Dot", func() error { return failure(ga.Dot(o.a, other)) }, func() { z[0] = dot(x, y) })
		s.collective("Max", func() error { _, _, err := ga.Max(other); return err }, func() { z[0] = sum(x) })
		s.collective("TransposeFrom", func() error { return ga.Transpose(o.c, other) }, func() { transpose(z, x, edge) })
		s.collective("TransposeTo", func() error { return ga.Transpose(other, o.a) }, func() { transpose(z, x, edge) })
	}
}

// patches times the mathematics on boxes that are shifted against each other.
func patches(s *survey) {
	const side = edge - 3
	o := newOperands[float64](s, edge)
	at := func(a *ga.Array[float64], lo int) *ga.Array[float64] {
		return a.Patch(ga.Box{Lo: []int{lo, lo}, Hi: []int{lo + side, lo + side}})
	}
	a, b, c, x, y, z := at(o.a, 0), at(o.b, 1), at(o.c, 3), o.x, o.y, o.z
	s.collective("Zero", c.Zero, func() { clear(z) })
	s.collective("Fill", func() error { return c.Fill(1) }, func() { copy(z, x) })
	s.collective("Copy", func() error { return ga.Copy(c, a) }, func() { copy(z, x) })
	s.collective("Add", func() error { return ga.Add(c, 2, a, 3, b) }, func() { add(z, x, y) })
	s.collective("Dot", func() error { return failure(ga.Dot(a, b)) }, func() { z[0] = dot(x, y) })
	cube := array[float64](s, []int{100, 100, 100})
	s.collective("Reshape", func() error { return ga.Reshape(cube, o.a) }, func() { copy(z, x) })
	s.collective("TransposeInPlace", func() error { return ga.Transpose(o.c, o.c) }, func() { transpose(z, x, edge); copy(x, z) })
}

// halo times the update of periodic ghosts. Its bare loop moves two faces across each axis.
func halo(shape []int, width int) func(*survey) {
	return func(s *survey) {
		widths, periodic, padded := make([]int, len(shape)), make([]bool, len(shape)), make([]int, len(shape))
		for axis, length := range shape {
			widths[axis], periodic[axis], padded[axis] = width, true, length+2*width
		}
		padded[0] = s.share(shape[0]) + 2*width
		var faces []*rows[float64]
		for axis := range shape {
			face := ga.Box{Lo: make([]int, len(shape)), Hi: append([]int(nil), padded...)}
			face.Hi[axis] = width
			faces = append(faces, rowsOf[float64](padded, face), rowsOf[float64](padded, face))
		}
		a := array[float64](s, shape, ga.Ghosts(widths...), ga.Periodic(periodic...))
		s.collective("UpdateGhosts", a.UpdateGhosts, func() {
			for _, face := range faces {
				face.put()
			}
		})
	}
}

func mirrored(s *survey) {
	o, copies := newOperands[float64](s, edge), array[float64](s, square(), ga.Mirrored())
	s.collective("Merge", copies.Merge, nil)
	s.collective("MergeInto", func() error { return copies.MergeInto(o.c) }, func() { add(o.z, o.z, o.x) })
}

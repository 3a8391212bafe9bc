package kernel

// Turns is a loop around [Rows], or around another such loop. A list of them has the innermost first.
type Turns struct{ Count, DstStride, SrcStride int }

// Reach returns how many bytes rows and the loops around them span on each side, and how many runs
// they have. It fails if they are empty, go backwards, or are large enough for that to overflow.
func (r *Rows) Reach(outer []Turns) (dst, src, runs int, ok bool) {
	const small = 1 << 30
	dst, src, runs = r.Bytes+(r.Count-1)*r.DstStride, r.Bytes+(r.Count-1)*r.SrcStride, r.Count
	bits := (r.Bytes - 1) | (r.Count - 1) | r.DstStride | r.SrcStride
	for _, t := range outer {
		bits |= (t.Count - 1) | t.DstStride | t.SrcStride | runs | (dst|src)>>30
		dst, src, runs = dst+(t.Count-1)*t.DstStride, src+(t.Count-1)*t.SrcStride, runs*t.Count
	}
	return dst, src, runs, uint(bits) < small
}

// Turn returns the rows moved on by some turns of a loop.
func (r Rows) Turn(t *Turns, n int) Rows {
	r.Dst, r.Src = r.Dst+n*t.DstStride, r.Src+n*t.SrcStride
	return r
}

// CopyNest is [CopyRows] for each turn of some loops.
func CopyNest(dst, src []byte, r *Rows, outer []Turns) {
	CombineNest(&Update{Op: Replace, Kind: Uint8}, dst, src, r, outer)
}

// CombineNest is [CombineRows] for each turn of some loops. Many small blocks so share one check.
func CombineNest(u *Update, dst, src []byte, r *Rows, outer []Turns) {
	if len(outer) == 0 {
		CombineRows(*u, dst, src, *r)
		return
	}
	loop := u.loop()
	if u.Op == Replace && u.Kind == Uint8 && vectorized() {
		loop = copyLoop
	}
	if loop >= 0 && r.Bytes&(u.Kind.Size()-1) == 0 && r.smallNest(dst, src, outer) {
		r.runNest(atLevel(loop, rowLoops), dst[r.Dst:], src[r.Src:], outer, u.Scale.address())
		return
	}
	last := len(outer) - 1
	for n := range outer[last].Count {
		CombineNest(u, dst, src, new(r.Turn(&outer[last], n)), outer[:last])
	}
}

// smallNest reports whether a nest lies inside both buffers, clear of its own source, and is no more
// work than one assembly call may do.
func (r *Rows) smallNest(dst, src []byte, outer []Turns) bool {
	d, s, runs, ok := r.Reach(outer)
	if !ok || r.Dst|r.Src < 0 || d > len(dst)-r.Dst || s > len(src)-r.Src || runs > callBytes || runs*max(r.Bytes, cacheLine) > callBytes {
		return false
	}
	ahead := int(Address(dst)-Address(src)) + r.Dst - r.Src
	return ahead >= s || ahead <= -d
}

// runNest applies a vector loop to a small nest at the start of dst and src.
func (r *Rows) runNest(loop int, dst, src []byte, outer []Turns, scale *byte) {
	last := len(outer) - 1
	t := &outer[last]
	for n, d, s := t.Count, 0, 0; n > 0; n, d, s = n-1, d+t.DstStride, s+t.SrcStride {
		if last == 0 {
			vectorRows(loop, &dst[d], &src[s], r.DstStride, r.SrcStride, r.Bytes, r.Count, scale)
		} else {
			r.runNest(loop, dst[d:], src[s:], outer[:last], scale)
		}
	}
}

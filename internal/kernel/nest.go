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
func (r *Rows) Turn(t *Turns, n int) Rows {
	return Rows{r.Dst + n*t.DstStride, r.DstStride, r.Src + n*t.SrcStride, r.SrcStride, r.Bytes, r.Count}
}

// CopyNest is [CopyRows] for each turn of some loops. Many small blocks so share one check.
func CopyNest(dst, src []byte, r *Rows, outer []Turns) {
	switch last := len(outer) - 1; {
	case vectorized() && r.Bytes < stringBytes && r.trySmall(copyLoop, dst, src, outer, nil):
	case last < 0:
		CopyRows(dst, src, *r)
	default:
		var turn Rows // inside the loop, the recursion would move it to the heap
		for n := range outer[last].Count {
			turn = r.Turn(&outer[last], n)
			CopyNest(dst, src, &turn, outer[:last])
		}
	}
}

// CombineNest is [CopyNest] for [CombineRows].
func CombineNest(u *Update, dst, src []byte, r *Rows, outer []Turns) {
	switch loop, last := u.loop(), len(outer)-1; {
	case loop >= 0 && r.Bytes&(u.Kind.Size()-1) == 0 && r.trySmall(loop, dst, src, outer, u.Scale.address()):
	case last < 0:
		CombineRows(*u, dst, src, *r)
	default:
		var turn Rows
		for n := range outer[last].Count {
			turn = r.Turn(&outer[last], n)
			CombineNest(u, dst, src, &turn, outer[:last])
		}
	}
}

// trySmall applies a vector loop to a nest if that lies inside both buffers, clear of its own source,
// and is no more work than one assembly call may do.
func (r *Rows) trySmall(loop int, dst, src []byte, outer []Turns, scale *byte) (done bool) {
	d, s, runs, ok := r.Reach(outer)
	if !ok || r.Dst|r.Src < 0 || d > len(dst)-r.Dst || s > len(src)-r.Src || runs > callBytes || runs*max(r.Bytes, cacheLine) > callBytes {
		return false
	}
	if ahead := int(Address(dst)-Address(src)) + r.Dst - r.Src; ahead < s && ahead > -d {
		return false
	}
	if loop = atLevel(loop, rowLoops); len(outer) == 0 {
		vectorRows(loop, &dst[r.Dst], &src[r.Src], r.DstStride, r.SrcStride, r.Bytes, r.Count, scale)
	} else {
		r.runNest(loop, dst[r.Dst:], src[r.Src:], outer, scale)
	}
	return true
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

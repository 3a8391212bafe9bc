package kernel

import "golang.org/x/sys/cpu"

// shortCopy is the length up to which Go's copy has no loop and cannot be beaten.
const shortCopy = 256

// A copy of streamBytes or more would only flush the caches, so it goes around them, which saves
// reading the destination. Short rows would lose more at their ends than they gain.
const streamBytes, streamRowBytes = 16 << 20, 4 << 10

// stringBytes is about where source and destination no longer fit in the first-level cache. From
// there on a string move wins, since it need not read the lines that it overwrites.
const stringBytes = 24 << 10

// suitsStringMove rules out a destination just ahead of its source within a page, for which some
// processors fall back to moving single bytes.
func suitsStringMove(dst, src uintptr) bool {
	const page = 4096
	return cpu.X86.HasERMS && (dst-src-1)%page >= cacheLine-1
}

// Copy copies src to the start of dst, which must be long enough. The two may overlap.
func Copy(dst, src []byte) {
	n := len(src)
	dst = dst[:n:len(dst)]
	switch {
	case n <= shortCopy || !vectorized():
		copy(dst, src)
	case n < stringBytes && oneCall(dst, src):
		vectorRows(atLevel(copyLoop, rowLoops), &dst[0], &src[0], 0, 0, n, 1, nil)
	default:
		CopyRows(dst, src, Rows{Bytes: n, Count: 1})
	}
}

// CopyAcross is Copy to or from memory that another core has just used. That is never in the
// first-level cache, so a string move wins much sooner.
func CopyAcross(dst, src []byte) {
	const shortest = 2 << 10
	if r := (Rows{Bytes: len(src), Count: 1}); r.Bytes >= shortest && vectorized() &&
		r.check(len(dst), len(src)) && r.apart(dst, src) && suitsStringMove(Address(dst), Address(src)) {
		r.run(stringLoop, dst, src, nil)
	} else {
		Copy(dst, src)
	}
}

// CopyRows copies the runs in order, each as Copy does.
func CopyRows(dst, src []byte, r Rows) {
	switch {
	case !r.check(len(dst), len(src)):
	case vectorized() && r.apart(dst, src):
		loop := copyLoop
		if r.Bytes >= streamRowBytes && r.Count >= streamBytes/r.Bytes {
			loop = streamLoop
		} else if r.Bytes >= stringBytes && suitsStringMove(Address(dst[r.Dst:]), Address(src[r.Src:])) {
			loop = stringLoop
		}
		r.run(loop, dst, src, nil)
	default:
		copyGeneric(dst, src, r)
	}
}

func copyGeneric(dst, src []byte, r Rows) {
	for i := range r.Count {
		copy(row[byte](dst, src, &r, i))
	}
}

// Fill sets every element of dst to v.
func Fill[T Element](dst []T, v T) {
	if ScalarOf(v) == (Scalar{}) {
		clear(dst)
		return
	}
	// The filled part doubles up to a pattern that stays in the first-level cache.
	const seedLength, patternBytes = 32, 8 << 10
	seed := dst[:min(len(dst), seedLength)]
	for i := range seed {
		seed[i] = v
	}
	b := Bytes(dst)
	for done := len(Bytes(seed)); done < len(b); {
		n := min(done, len(b)-done, patternBytes)
		Copy(b[done:], b[:n])
		done += n
	}
}

// Package kernel holds the loops that touch array elements: copy, accumulate, dot, add and
// transpose.
//
// Every loop has a portable Go version, which defines its result. On amd64 the busiest also
// have AVX2 and AVX-512 versions, chosen at start-up; the race and purego build tags leave them
// out. All versions store the same bits, apart from the sign and payload of a NaN and from
// [Dot] and [DotConj], which may fuse and reorder.
//
// No function lets an argument escape to the heap, and all of them panic rather than reach
// outside their slices. Data need not be aligned.
package kernel

// Package linalg is dense linear algebra on two-dimensional global arrays of float32, float64,
// complex64 and complex128.
//
//   - [MatMul] multiplies distributed matrices.
//   - [Cholesky] and [LU] factorise one, and their [Factors] solve and invert. [Solve] and [Invert]
//     do both steps at once.
//   - [SymEigen] and [GenSymEigen] solve symmetric eigenproblems, on one rank.
//   - [LocalMatMul] and [Permute] work on the caller's own memory, for codes that fetch tiles and
//     contract them themselves.
//
// All calls but the last two are collective over the group of their arrays, which must be on one
// runtime. They see the group's earlier operations, their result is visible to all on return, and
// they fail on all ranks or on none. An array may have any layout, and may be a patch. Every copy
// of a mirrored array is written.
//
// Sums are fused and reordered, so the last bits of a result depend on the CPU, the layouts and the
// number of ranks.
package linalg

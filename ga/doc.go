// Package ga is Global Arrays: dense arrays of 1 to 7 dimensions, spread over the ranks of a
// group, of which any rank can get, put and accumulate any part without the owner's help.
//
// Indices start at 0, order is row-major, and a [Box] is half-open, like a slice.
//
// An [Option] of [New] picks the layout, which changes where elements live and never what a call
// means. [Array.Patch] gives a view of a box that takes the same calls as an array.
//
// One-sided calls are safe from many goroutines at once. They follow the rules of package armci:
// a rank reads its own writes, and others see them after [armci.Runtime.Barrier].
//
// Collective calls are made by all ranks of the array's group, in the same order. Each sees all of
// the group's earlier operations, and its result is visible to all when it returns. If the
// ranks' arguments differ, or the call fails on one of them, it fails on all.
//
// Files are in package npy, linear algebra in linalg, sparse matrices in sparse, and gonum views of
// local data in matview.
package ga

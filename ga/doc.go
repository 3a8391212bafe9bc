// Package ga is Global Arrays: dense arrays of 1 to 7 dimensions, spread over the ranks of a
// group, of which any rank can get, put and accumulate any part without the owner's help.
//
// Indices start at 0, order is row-major, and a [Box] is half-open, like a slice.
//
// One-sided calls are safe from many goroutines at once. They follow the rules of package armci:
// a rank reads its own writes, and others see them after [armci.Runtime.Barrier].
//
// Collective calls are made by all ranks of the array's group, in the same order. Each sees all of
// the group's earlier operations, and its result is visible to all when it returns.
package ga

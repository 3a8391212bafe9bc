// Package armci is the Aggregate Remote Memory Copy Interface: collective allocation, and
// contiguous, strided and vector put, get and accumulate that need no help from the target.
//
// A [Runtime] belongs to a group of ranks, and every rank here is numbered within that group.
// [Malloc] gives each rank a slice of memory, and a [Ptr] addresses an element of any rank's slice.
// Lengths, offsets and strides count elements.
//
// # Completion and order
//
// A blocking call has finished with its buffer when it returns. The blocking calls of one goroutine
// on one rank take effect in order, so a rank reads its own writes with no fence. After
// [Runtime.Fence] they are visible to all ranks. Accumulates and read-modify-writes are atomic for
// each element against each other. Transfers are safe from many goroutines at once.
//
// Each transfer has a non-blocking form, which keeps its buffer until a [Handle] has been waited
// for. [Ptr.PutFlag] and [Mutexes] synchronise ranks in pairs. Messages and reductions are those of
// package comm, on [Runtime.Comm].
package armci

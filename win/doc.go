// Package win is one-sided communication on windows, after the one-sided chapter of the MPI standard.
//
// Each rank of a group opens some memory as a [Window]. Within an epoch, any rank may then put,
// get and accumulate there without the owner's help. Targets on the same host are reached through
// shared memory and the others by messages; the choice is made for each window and target, and
// never changes a result.
//
// A window is made by [Allocate], [Create], [AllocateShared] or [CreateDynamic]. An epoch is begun
// by [Window.Fence], [Window.Begin], [Window.Lock] or [Window.LockAll], or lasts for ever if the
// window is [AlwaysOpen]. docs/windows.md gives the Go form of each MPI call.
//
// # Completion and order
//
// A blocking call has finished with its buffer when it returns, so a get has its data. A write may
// not have arrived until a flush. The blocking operations of one goroutine on one target take
// effect in the order issued, across windows. The Start calls return sooner, and keep their
// buffers until a [Request] has been waited for or the target flushed.
//
// Every operation other than [Put] and [Get] is atomic for each element against every other such
// operation. Where a target layout names an element twice, the list order decides.
//
// All operations are safe from many goroutines at once. They check their arguments, and after an
// error in those have changed nothing. Blocking operations on shared memory allocate nothing.
package win

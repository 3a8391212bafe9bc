// Package pt2pt is the engine for targets whose memory this process cannot address. The origin
// describes an operation, and the target applies it with the kernels and locks of package shm.
//
// # Streams
//
// A rank that talks to another dials one ordered stream to it on first use. Requests go one way
// and replies, in the same order, the other. The dialling end is a [Stream]; the accepting end is
// a session. A session never waits for anything but its own socket, and stops reading while a
// reply is stuck, which bounds its queues. A stream whose write is stuck reads its replies
// meanwhile. So two ranks that flood each other cannot deadlock. The short messages of a collective
// may also travel between the replies.
//
// # Completion
//
// A write has no reply. A small one is copied to the stream's buffer, where it waits, for
// milliseconds at most, for company: an operation and its fence leave in one packet. Any reply
// confirms every request before it.
//
// # Progress
//
// A caller that waits serves the rank's sessions itself, since waking another thread would cost
// more than a round trip. A background goroutine takes over when the callers sleep or compute. A
// link with a thread of its own serves them there instead.
//
// # Buffers
//
// Only the goroutine that made a blocking call touches that call's buffer, which may therefore be
// on its stack. Long contiguous runs go straight between user memory and the socket; everything
// else passes through buffers of bounded size.
package pt2pt

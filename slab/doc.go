// Package slab carves many pieces of memory out of a few registered regions.
//
// Registering memory, with a network card or by mapping it into every local
// peer, is slow and scarce: some machines allow about 2,000 registrations. An
// [Allocator] therefore registers a few large regions with its [Backing] and
// hands out pieces of them, so that a million pieces cost a dozen registrations.
// Every piece is zeroed and starts on a 64-byte boundary. The package knows
// nothing of ranks or windows; its nearest C counterparts are MPI_Alloc_mem and
// ARMCI_Malloc_local.
//
// # Structures
//
//   - A slab is one registered region. It is never unregistered, so a peer may
//     cache its mapping by the region's index.
//   - A block is a run of a slab's addresses, either free or under one piece. A
//     slab's blocks are linked in address order, and no two free ones touch.
//   - A pool is a set of slabs, with their free blocks in bins by size. Pieces
//     of up to 64 KiB have one pool and larger ones another, so that a
//     long-lived small piece never splits the room of a large one.
//   - A chunk is an aligned 256 KiB of a slab, the unit in which addresses are
//     given memory. It is uncommitted (addresses only), in use (committed, and
//     under some piece) or kept (committed, and wholly free).
//
// All of these live on the Go heap, at 64 bytes a block. The regions hold
// nothing but the pieces' own bytes, so a stray write by a peer cannot corrupt
// the allocator.
//
// # Allocating
//
//  1. Round the size up to the least size of a bin. This adds under 64 bytes or
//     under 1/32, and means that any block in that bin or a later one fits.
//  2. Find the first such bin that is not empty, with two bit scans, take its
//     most recently freed block, and give back the excess. This is two-level
//     segregated fit: it takes constant time however many pieces are live.
//  3. If there is none, register a slab. Slabs start at 2 MiB and double, which
//     amortises registration. If the budget or the backing refuses, take a block
//     from the other pool.
//  4. Zero what earlier pieces may have written. Each chunk records how far that
//     reaches, so fresh memory is not touched.
//  5. Commit those of the piece's chunks that are uncommitted. One commit serves
//     a thousand 256-byte pieces, so most small pieces need no system call.
//
// [Allocator.Reserve] does steps 1 to 4 and [Allocator.Commit] does step 5. In
// between, processes that share a machine can add up what they are about to
// commit and all back out if it is too much. [Allocator.Alloc] does both.
//
// # Freeing
//
//  1. Merge the block with its free neighbours and put it in its bin.
//  2. Add the chunks that are now wholly free to the kept ones. Keeping them
//     amortises page faults over a loop of temporaries.
//  3. While more than [Config.Keep] bytes are kept, release the chunks that
//     have been kept longest.
//
// Only the steps that zero, commit or release take longer for larger pieces.
package slab

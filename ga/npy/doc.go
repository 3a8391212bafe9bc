// Package npy keeps distributed arrays in NumPy's .npy files, in the role of Global Arrays' disk
// resident arrays. All ranks read and write at once, and a file does not depend on the layout or the
// number of ranks that wrote it.
//
// Every call but [Stat] is collective, with the same path on all ranks, and fails on all of them or
// on none. The hosts must share the file system. A relative path starts from rank 0's directory.
//
// [Save] and [Checkpoint] are atomic. [SaveSection] writes in place, and is not.
package npy

import "github.com/go-pgas/pgas/internal/fault"

// ErrFile is the class of errors of a file that is missing, damaged, not shared by the hosts, or
// refused by the system. A missing one also matches [io/fs.ErrNotExist]. A sound file of the wrong
// type or shape gives comm.ErrType or comm.ErrArgument.
const ErrFile = fault.File

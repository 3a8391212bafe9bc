package settings

import "fmt"

// A StridedMethod says how a strided transfer is lowered (ARMCI_STRIDED_METHOD).
type StridedMethod uint8

// The strided methods.
const (
	StridedDirect StridedMethod = iota // one operation, with a derived datatype on each side
	StridedIOV                         // a vector transfer, by the IOVMethod in force
)

func stridedNames() []string { return []string{"DIRECT", "IOV"} }

// String returns the method's name in ARMCI_STRIDED_METHOD.
func (m StridedMethod) String() string { return methodName("StridedMethod", stridedNames(), int(m)) }

// An IOVMethod says how a vector transfer is lowered (ARMCI_IOV_METHOD).
type IOVMethod uint8

// The vector methods.
const (
	IOVAuto         IOVMethod = iota // the fastest of the others for the engine and shape
	IOVDirect                        // one operation with indexed datatypes for each allocation
	IOVBatched                       // one operation a segment, flushed in batches
	IOVConservative                  // one operation a segment, each completed before the next
)

func iovNames() []string { return []string{"AUTO", "DIRECT", "BATCHED", "CONSRV"} }

// String returns the method's name in ARMCI_IOV_METHOD.
func (m IOVMethod) String() string { return methodName("IOVMethod", iovNames(), int(m)) }

func methodName(typeName string, names []string, value int) string {
	if value >= len(names) {
		return fmt.Sprintf("%s(%d)", typeName, value)
	}
	return names[value]
}

package plan

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
)

// Defect is a reason why a plan could not be built.
type Defect uint8

// The defects.
const (
	Sound Defect = iota
	NegativeCount
	TooLarge
	TooManyRuns
	UnequalLists
	OutsideArray
)

var defects = [...]string{
	NegativeCount: "a count is negative",
	TooLarge:      "a size or displacement is past 2^60 bytes",
	TooManyRuns:   "an irregular datatype has more than 2^28 separate runs",
	UnequalLists:  "its lists differ in length",
	OutsideArray:  "a subarray leaves its array",
}

// Defective returns a plan whose Err reports the defect and the value that caused it.
func Defective(defect Defect, culprit int) Plan { return Plan{defect: defect, culprit: culprit} }

// Err reports why p could not be built.
func (p *Plan) Err() error {
	if p.defect == Sound {
		return nil
	}
	return p.defect.explain(p.culprit)
}

//go:noinline
func (d Defect) explain(culprit int) error {
	return fault.Argument.Errorf("bad layout: %s (at value %d)", defects[d], culprit)
}

// Describes reports whether p is sound and may describe a slice of a kind. Bytes can hold anything.
func (p *Plan) Describes(kind kernel.Kind) bool {
	return p.defect == Sound && (p.kind == kind || kind == kernel.Uint8 || p.size == 0)
}

// Suits returns an error unless p describes a slice of a kind that is n bytes long.
func (p *Plan) Suits(kind kernel.Kind, n int) error {
	if p.Describes(kind) && p.Fits(0, n) {
		return nil
	}
	return p.Misfit("a buffer", kind, 0, n)
}

// Misfit explains why p, placed at base, does not suit some memory of a kind and n bytes.
func (p *Plan) Misfit(memory string, kind kernel.Kind, base, n int) error {
	switch size := kind.Size(); {
	case p.defect != Sound:
		return p.Err()
	case !p.Describes(kind):
		return fault.Type.Errorf("a datatype of %v for %s of %v", p.kind, memory, kind)
	case (base+p.low)%size != 0 || (base+p.high)%size != 0:
		return fault.Range.Errorf("bytes [%d,%d) of %s with %d", base+p.low, base+p.high, memory, n)
	default:
		return fault.Range.Errorf("elements [%d,%d) of %s with %d", (base+p.low)/size, (base+p.high)/size, memory, n/size)
	}
}

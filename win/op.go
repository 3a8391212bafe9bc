package win

import (
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/shm"
)

// Element is any of Go's integer, floating and complex types.
type Element = kernel.Element

// Op is what an operation does to each element of its target.
type Op uint8

// The operations. Complex numbers have no Min or Max, and only integers have the logical and
// bitwise ones.
const (
	Put       = Op(shm.Put)       // target = origin
	Get       = Op(shm.Get)       // origin = target
	AtomicGet = Op(shm.AtomicGet) // as Get, but atomic for each element

	Sum        = Op(kernel.Sum)
	ScaledSum  = Op(kernel.ScaledSum) // target += scale*origin
	Prod       = Op(kernel.Prod)
	Min        = Op(kernel.Min)
	Max        = Op(kernel.Max)
	LogicalAnd = Op(kernel.LogicalAnd)
	LogicalOr  = Op(kernel.LogicalOr)
	LogicalXor = Op(kernel.LogicalXor)
	BitAnd     = Op(kernel.BitAnd)
	BitOr      = Op(kernel.BitOr)
	BitXor     = Op(kernel.BitXor)
	Replace    = Op(kernel.Replace) // as Put, but atomic for each element
	NoOp       = Op(kernel.NoOp)
)

func (op Op) String() string {
	switch op {
	case Put:
		return "Put"
	case Get:
		return "Get"
	case AtomicGet:
		return "AtomicGet"
	}
	return kernel.Op(op).String()
}

// Reads reports whether op moves data from the target to the origin.
func (op Op) Reads() bool { return shm.Reads(kernel.Op(op)) }

// call names an operation in errors.
func (op Op) call() string {
	if op == Put || op.Reads() {
		return op.String()
	}
	return "Accumulate(" + op.String() + ")"
}

// update binds op to an element type. A scale of one is no multiplication, which matters for
// complex infinities.
func update[T Element](op Op, scale T) kernel.Update {
	u := kernel.Update{Op: kernel.Op(op), Kind: kernel.KindOf[T]()}
	if op == ScaledSum {
		if scale == 1 {
			u.Op = kernel.Sum
		} else {
			u.Scale = kernel.ScalarOf(scale)
		}
	}
	return u
}

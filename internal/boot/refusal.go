package boot

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-pgas/pgas/internal/fault"
)

// The first byte of a rank's part in an exchange. A refusal goes on with its class and text.
const (
	willing = iota
	refusing
)

// Consenting is a session in which a rank that cannot start tells the others why.
type Consenting struct{ Session }

// A Refusal is the error of the first exchange of a job that a rank has refused to start.
type Refusal struct {
	Rank  int // the lowest that refused
	Cause error
}

func (r *Refusal) Error() string { return fmt.Sprintf("rank %d cannot start: %v", r.Rank, r.Cause) }
func (r *Refusal) Unwrap() error { return r.Cause }

// Allgather fails with a [*Refusal] if a rank has called Refuse in its place.
func (c Consenting) Allgather(ctx context.Context, mine []byte) ([][]byte, error) {
	return c.exchange(ctx, append([]byte{willing}, mine...))
}

// Refuse takes the place of a rank's first Allgather. It returns cause, or the [*Refusal] of a
// lower rank.
func (c Consenting) Refuse(ctx context.Context, cause error) error {
	_, err := c.exchange(ctx, append([]byte{refusing, byte(fault.CodeOf(cause))}, cause.Error()...))
	if first, ok := errors.AsType[*Refusal](err); ok && first.Rank != c.Rank() {
		return first
	}
	return cause
}

func (c Consenting) exchange(ctx context.Context, mine []byte) ([][]byte, error) {
	all, err := c.Session.Allgather(ctx, mine)
	for rank, part := range all {
		switch {
		case len(part) > 0 && part[0] == willing:
			all[rank] = part[1:]
		case len(part) > 1 && part[0] == refusing:
			return nil, &Refusal{rank, fault.Code(part[1]).WithText(string(part[2:]))}
		default:
			return nil, fault.Protocol.Errorf("rank %d runs another version of the library", rank)
		}
	}
	return all, err
}

package pt2pt

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/plan"
)

// A target accepts or refuses each request as a whole. An operation of several requests, whose
// range only the target knows, probes first, so that a refusal cannot come after a part is done.

// Splits reports whether an access to a layout may take several requests.
func Splits(target *plan.Plan, fetches bool) bool {
	return target.Listed() > maxRuns || fetches && target.Size() > maxFetch
}

// Probe asks, as a part of r, whether the peer's window has the bytes [low, high).
func (s *Stream) Probe(r *Request, key uint64, low, high int) error {
	if err := s.lock(); err != nil {
		return err
	}
	defer s.sending.Unlock()
	s.request(header{verb: verbProbe, key: key}, &layout{offset: low, run: high - low})
	return s.expectFor(r, &reply{request: r})
}

func (s *session) probe() (refusal error) {
	h := &s.request
	if h.offset < -plan.Limit || h.offset > plan.Limit {
		return fault.Range.Errorf("byte %d of a window", h.offset)
	}
	_, _, refusal = s.resolve(h.offset, h.offset+h.length)
	return refusal
}

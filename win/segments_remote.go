package win

import (
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/shm"
)

// stagedBytes is how much of a blocking list of segments is packed for the network at a time.
const stagedBytes = 1 << 20

// sendSegments packs short segments together, and sends long ones from where they are.
func (w *Window[T]) sendSegments(a *access, segments []Segment[T], singles bool) error {
	space := getScratch()
	defer space.release()
	for len(segments) > 0 {
		n := min(len(segments), stagedBytes/kernel.SizeOf[T]())
		if !singles {
			n = countFitting(segments, stagedBytes/kernel.SizeOf[T]())
		}
		if n == 0 {
			long, local := *a, kernel.Bytes(segments[0].Local)
			all := plan.Contiguous(a.update.Kind, len(local))
			long.base = segments[0].Offset * kernel.SizeOf[T]()
			if err := w.perform(&long, &all, local, &all); err != nil {
				return err
			}
			segments = segments[1:]
			continue
		}
		there, packed := stage(space, a, segments[:n], singles)
		here := plan.Contiguous(a.update.Kind, len(packed))
		if err := w.perform(a, &there, packed, &here); err != nil {
			return err
		}
		if shm.Reads(a.update.Op) {
			unstage(segments[:n], packed, singles)
		}
		segments = segments[n:]
	}
	return nil
}

// countFitting returns how many segments, from the first on, have at most so many elements in all.
func countFitting[T Element](segments []Segment[T], elements int) int {
	for i := range segments {
		if elements -= len(segments[i].Local); elements < 0 {
			return i
		}
	}
	return len(segments)
}

// stage returns the target layout of checked segments and a packed form of their local side, which
// is filled in unless the access reads.
func stage[T Element](space *scratch, a *access, segments []Segment[T], singles bool) (plan.Plan, []byte) {
	size, writes, runs := kernel.SizeOf[T](), !shm.Reads(a.update.Op), resize(&space.runs, len(segments))
	if singles {
		packed := space.bytes(len(segments) * size)
		stageSingles(segments, runs, kernel.Cast[T](packed), writes)
		return plan.Uniform(a.update.Kind, runs, 0, a.target.size), packed
	}
	runs = runs[:0]
	for i := range segments {
		if s := &segments[i]; len(s.Local) > 0 {
			runs = append(runs, plan.Run{Offset: s.Offset * size, Bytes: len(s.Local) * size})
		}
	}
	there := plan.Irregular(a.update.Kind, runs)
	packed := space.bytes(there.Size())
	for i, at := 0, 0; writes && i < len(segments); i++ {
		kernel.Copy(packed[at:], kernel.Bytes(segments[i].Local))
		at += len(segments[i].Local) * size
	}
	return there, packed
}

func stageSingles[T Element](segments []Segment[T], runs []plan.Run, values []T, writes bool) {
	size := kernel.SizeOf[T]()
	runs, values = runs[:len(segments)], values[:len(segments)]
	for i := range segments {
		if runs[i] = (plan.Run{Offset: segments[i].Offset * size, Bytes: size}); writes {
			values[i] = segments[i].Local[0]
		}
	}
}

func unstage[T Element](segments []Segment[T], packed []byte, singles bool) {
	if singles {
		for i, value := range kernel.Cast[T](packed)[:len(segments)] {
			segments[i].Local[0] = value
		}
		return
	}
	for i, at := 0, 0; i < len(segments); i++ {
		local := kernel.Bytes(segments[i].Local)
		kernel.Copy(local, packed[at:at+len(local)])
		at += len(local)
	}
}

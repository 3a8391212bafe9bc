package win

import (
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/shm"
)

// stagedBytes is how much of a blocking list of segments is packed for the network at a time.
const stagedBytes = 1 << 20

// sendSegments packs short segments together, and sends long ones from where they are.
func (w *Window[T]) sendSegments(a *access, segments []Segment[T]) error {
	space := getScratch()
	defer space.release()
	for len(segments) > 0 {
		head := measure(segments, stagedBytes)
		if head.segments == 0 {
			long, local := *a, kernel.Bytes(segments[0].Local)
			all := plan.Contiguous(a.update.Kind, len(local))
			long.base = segments[0].Offset * kernel.SizeOf[T]()
			if err := w.perform(&long, &all, local, &all); err != nil {
				return err
			}
			segments = segments[1:]
			continue
		}
		there, packed := stage(space, a, segments, head)
		here := plan.Contiguous(a.update.Kind, len(packed))
		if err := w.perform(a, &there, packed, &here); err != nil {
			return err
		}
		if shm.Reads(a.update.Op) {
			unstage(segments[:head.segments], packed)
		}
		segments = segments[head.segments:]
	}
	return nil
}

// listHead describes the first segments of a list.
type listHead struct {
	segments, elements int
	uniform            bool // all have one length
}

// measure returns the longest head of a list that has at most limit bytes.
func measure[T Element](segments []Segment[T], limit int) listHead {
	n, elements, differences, most := 0, 0, 0, limit/kernel.SizeOf[T]()
	for ; n < len(segments) && elements+len(segments[n].Local) <= most; n++ {
		elements += len(segments[n].Local)
		differences |= len(segments[n].Local) ^ len(segments[0].Local)
	}
	return listHead{n, elements, differences == 0}
}

// stage returns the target layout of the head of a checked list, and a packed form of its local
// side, which is filled in unless the access reads.
func stage[T Element](space *scratch, a *access, segments []Segment[T], head listHead) (plan.Plan, []byte) {
	size, writes := kernel.SizeOf[T](), !shm.Reads(a.update.Op)
	runs, packed := resize(&space.runs, head.segments), space.bytes(head.elements*size)
	segments, rest := segments[:len(runs)], kernel.Cast[T](packed)
	if head.uniform && head.elements == head.segments {
		for i := range runs {
			if runs[i] = (plan.Run{Offset: segments[i].Offset * size, Bytes: size}); writes {
				rest[i] = segments[i].Local[0]
			}
		}
		return plan.Uniform(a.update.Kind, runs, 0, a.target.size), packed
	}
	runs = runs[:0]
	for i := range segments {
		if s := &segments[i]; len(s.Local) > 0 {
			if runs = append(runs, plan.Run{Offset: s.Offset * size, Bytes: len(s.Local) * size}); writes {
				kernel.Copy(kernel.Bytes(rest), kernel.Bytes(s.Local))
				rest = rest[len(s.Local):]
			}
		}
	}
	return plan.Irregular(a.update.Kind, runs), packed
}

func unstage[T Element](segments []Segment[T], packed []byte) {
	rest := kernel.Cast[T](packed)
	for i := 0; i < len(segments); i++ {
		for ; i < len(segments) && len(segments[i].Local) == 1; i++ {
			segments[i].Local[0], rest = rest[0], rest[1:]
		}
		if i < len(segments) {
			n := len(segments[i].Local)
			kernel.Copy(kernel.Bytes(segments[i].Local), kernel.Bytes(rest[:n]))
			rest = rest[n:]
		}
	}
}

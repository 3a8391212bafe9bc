package ga

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/win"
)

// Fprint writes an array's values to the writer of rank 0; the others may give nil (GA_Print,
// GA_Print_file, NGA_Print_patch). Each line is one row along the last axis, after its index on the
// others. The values are formatted by verb, such as "%8.3f" or "%v". It is collective.
func Fprint[T Number](w io.Writer, a *Array[T], verb string) error {
	return printing("ga.Fprint", w, a, verb, func(out *bufio.Writer) error {
		last, total := len(a.shape)-1, elementsIn(a.shape)
		room, request := make([]T, min(total, batchBytes/kernel.SizeOf[T]())), new(win.Request)
		for first := 0; first < total; first += len(room) {
			values := room[:min(len(room), total-first)]
			if err := cmp.Or(startRange(a, request, win.Get, first, values), request.Wait()); err != nil {
				return err
			}
			for i, value := range values {
				index := indexOf(first+i, a.shape)
				if index[last] == 0 && last > 0 {
					fmt.Fprintf(out, "%s ", fault.Ints(index[:last]))
				}
				fmt.Fprintf(out, verb, value)
				end := byte(' ')
				if index[last] == a.shape[last]-1 {
					end = '\n'
				}
				if err := out.WriteByte(end); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// FprintDistribution writes the boxes that each rank holds, in the manner of [Fprint]
// (GA_Print_distribution).
func FprintDistribution[T Number](w io.Writer, a *Array[T]) error {
	return printing("ga.FprintDistribution", w, a, "", func(out *bufio.Writer) error {
		pieces, err := a.Locate(a.Bounds())
		held := make([][]Box, a.rt.Size())
		for _, piece := range pieces {
			held[piece.Rank] = append(held[piece.Rank], piece.Box)
		}
		if a.dist.mirrored {
			fmt.Fprintln(out, "mirrored; the copy on the host of rank 0:")
		}
		for rank, boxes := range held {
			if len(boxes) == 0 {
				fmt.Fprintf(out, "rank %d: nothing\n", rank)
			}
			for _, box := range boxes {
				fmt.Fprintf(out, "rank %d: %s\n", rank, box)
			}
		}
		return err
	})
}

// printing lets rank 0 write a heading and then a body. The buffer keeps the first failed write.
func printing[T Number](name string, w io.Writer, a *Array[T], detail string, body func(*bufio.Writer) error) error {
	f := frameOf(a)
	op := newOperation(name, &f)
	if detail != "" {
		op.note(detail)
	}
	return op.run(func() error {
		switch {
		case a.rt.Rank() != 0:
			return nil
		case w == nil:
			return fault.Argument.Errorf("the writer is nil")
		}
		out := bufio.NewWriter(w)
		fmt.Fprintf(out, "%s: %v, shape %s\n", a.label, kernel.KindOf[T](), fault.Ints(a.shape))
		return cmp.Or(body(out), out.Flush())
	})
}

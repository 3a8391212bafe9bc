package datatype_test

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/go-pgas/pgas/datatype"
)

// typeMap is a datatype as the MPI standard defines it: a list of displacements, and two bounds,
// which come from its markers if it has any.
type typeMap struct {
	bytes        []int
	lower, upper int
	marked       bool
}

func (m typeMap) extent() int { return m.upper - m.lower }

// blank maps have neither data nor markers, and so no place among others.
func (m typeMap) blank() bool { return len(m.bytes) == 0 && !m.marked }

// block is count copies of a map, an extent apart, from a displacement on.
type block struct {
	displacement, count int
	of                  typeMap
}

func concatenate(blocks []block) (out typeMap) {
	var lowers, uppers []int
	for _, b := range blocks {
		for i := range b.count {
			shift := b.displacement + i*b.of.extent()
			for _, at := range b.of.bytes {
				out.bytes = append(out.bytes, at+shift)
			}
			if b.of.marked {
				lowers, uppers = append(lowers, b.of.lower+shift), append(uppers, b.of.upper+shift)
			}
		}
	}
	if out.marked = lowers != nil; out.marked {
		out.lower, out.upper = slices.Min(lowers), slices.Max(uppers)
	} else if len(out.bytes) > 0 {
		out.lower, out.upper = slices.Min(out.bytes), slices.Max(out.bytes)+1
	}
	return out
}

// sample is a datatype, what it should mean, and how it was made.
type sample struct {
	datatype.Type
	model typeMap
	text  string
}

func (s sample) GoString() string { return s.text }

// samples are nested types of int32, whose displacements in bytes are multiples of unit.
func samples(unit int) *rapid.Generator[sample] {
	return rapid.Custom(func(t *rapid.T) sample { return drawSample(t, rapid.IntRange(0, 4).Draw(t, "depth"), unit) })
}

func drawSample(t *rapid.T, depth, unit int) sample {
	if depth == 0 {
		return sample{datatype.Of[int32](), typeMap{[]int{0, 1, 2, 3}, 0, 4, false}, "int32"}
	}
	between := func(low, high int) int { return rapid.IntRange(low, high).Draw(t, "n") }
	count := func() int { return rapid.SampledFrom([]int{2, 1, 3, 2, 1, 3, 2, 0}).Draw(t, "count") }
	of := drawSample(t, depth-1, unit)
	var blocks []block
	made := func(typ datatype.Type, name string, args ...any) sample {
		return sample{typ, concatenate(blocks), fmt.Sprintf("%s(%v, %s)", name, args, of.text)}
	}
	vector := func(n, length, stride int) {
		for i := range n {
			blocks = append(blocks, block{i * stride, length, of.model})
		}
	}
	indexed := func(scale, unit int) (lengths, displacements []int) {
		shared := rapid.Bool().Draw(t, "one length")
		for i := range count() {
			if i == 0 || !shared {
				lengths = append(lengths, count())
			}
			displacements = append(displacements, unit*between(-6, 12))
			blocks = append(blocks, block{displacements[i] * scale, lengths[len(lengths)-1], of.model})
		}
		return lengths, displacements
	}
	switch n, length, stride := count(), count(), between(-4, 9); between(0, 7) {
	case 0:
		vector(1, n, 0)
		return made(datatype.Contiguous(n, of.Type), "Contiguous", n)
	case 1:
		vector(n, length, stride*of.model.extent())
		return made(datatype.Vector(n, length, stride, of.Type), "Vector", n, length, stride)
	case 2:
		vector(n, length, stride*unit)
		return made(datatype.ByteVector(n, length, stride*unit, of.Type), "ByteVector", n, length, stride*unit)
	case 3:
		lengths, displacements := indexed(of.model.extent(), 1)
		return made(datatype.Indexed(lengths, displacements, of.Type), "Indexed", lengths, displacements)
	case 4:
		lengths, displacements := indexed(1, unit)
		return made(datatype.ByteIndexed(lengths, displacements, of.Type), "ByteIndexed", lengths, displacements)
	case 5:
		other, offset := drawSample(t, depth-1, unit), unit*between(-9, 30)
		blocks = []block{{offset, n, of.model}, {stride * unit, length, other.model}}
		fields := []datatype.Field{{Offset: offset, Count: n, Type: of.Type}, {Offset: stride * unit, Count: length, Type: other.Type}}
		return made(datatype.Struct(fields...), "Struct", offset, n, stride*unit, length, other.text)
	case 6:
		lo := []int{between(0, 2), between(0, 2)}
		hi := []int{lo[0] + n, lo[1] + length}
		shape := []int{hi[0] + between(0, 1), hi[1] + between(0, 2)}
		for row := lo[0]; row < hi[0]; row++ {
			blocks = append(blocks, block{(row*shape[1] + lo[1]) * of.model.extent(), length, of.model})
		}
		s := made(datatype.Subarray(shape, lo, hi, of.Type), "Subarray", shape, lo, hi)
		s.model.lower, s.model.upper, s.model.marked = 0, shape[0]*shape[1]*of.model.extent(), true
		return s
	default:
		lower, extent := stride*unit, unit*between(-3, 16)
		s := made(datatype.Resized(of.Type, lower, extent), "Resized", lower, extent)
		s.model = typeMap{of.model.bytes, lower, lower + extent, true}
		return s
	}
}

// repeated returns n copies of a sample, moved to start at byte 0, and how many bytes they span.
func repeated(s sample, n int) (sample, int) {
	s.Type, s.model = datatype.Contiguous(n, s.Type), concatenate([]block{{0, n, s.model}})
	if low, _ := s.Bounds(); low != 0 {
		s.Type, s.model = datatype.ByteIndexed([]int{1}, []int{-low}, s.Type), concatenate([]block{{-low, 1, s.model}})
	}
	_, span := s.Bounds()
	return s, span
}

// pack returns the bytes that the map picks from data.
func (m typeMap) pack(data []byte) []byte {
	packed := make([]byte, len(m.bytes))
	for i, at := range m.bytes {
		packed[i] = data[at]
	}
	return packed
}

// noise returns n bytes with no short period.
func noise(seed, n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(uint32(seed+i) * 2654435761 >> 24)
	}
	return data
}

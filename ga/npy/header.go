package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

const (
	magic = "\x93NUMPY"
	// maxHeaderBytes is a hundred times what NumPy itself reads by default.
	maxHeaderBytes = 1 << 20
	alignment      = 64
)

// Header describes the array in a file.
type Header struct {
	// Type is NumPy's name for the elements, which for those of package ga is also Go's: "float64".
	// For any other it is the file's own description, such as "<u2".
	Type         string
	Shape        []int // empty for a single value
	FortranOrder bool  // the first index varies fastest
	BigEndian    bool

	offset int // of the first element
}

// dtype is an element type that arrays can have.
type dtype struct {
	kind kernel.Kind
	code string
	word int // the bytes that a change of byte order reverses
}

var dtypes = [...]dtype{
	{kernel.Int32, "i4", 4}, {kernel.Int64, "i8", 8},
	{kernel.Float32, "f4", 4}, {kernel.Float64, "f8", 8},
	{kernel.Complex64, "c8", 4}, {kernel.Complex128, "c16", 8},
}

func (h *Header) dtype() (dtype, bool) {
	for _, d := range dtypes {
		if d.kind.String() == h.Type {
			return d, true
		}
	}
	return dtype{}, false
}

// headerFor describes an array as this machine writes it.
func headerFor[T Scalar](shape []int) Header {
	return Header{Type: kernel.KindOf[T]().String(), Shape: shape, BigEndian: cpu.IsBigEndian}
}

// dataBytes returns the size of the elements, which is 0 if their type is unknown.
func (h *Header) dataBytes() (int, error) {
	d, known := h.dtype()
	size, empty := d.kind.Size(), !known
	for _, length := range h.Shape {
		var ok bool
		if size, ok = plan.Product(max(length, 1), size); !ok || length < 0 {
			return 0, fmt.Errorf("shape %v is negative or past the limit of 2^60 bytes", h.Shape)
		}
		empty = empty || length == 0
	}
	if empty {
		return 0, nil
	}
	return size, nil
}

// encode returns a header of version 1, which has room for any array of package ga.
func (h *Header) encode() []byte {
	d, _ := h.dtype()
	order, fortran := "<", "False"
	if h.BigEndian {
		order = ">"
	}
	if h.FortranOrder {
		fortran = "True"
	}
	lengths := make([]string, len(h.Shape))
	for axis, length := range h.Shape {
		lengths[axis] = strconv.Itoa(length)
	}
	shape := strings.Join(lengths, ", ")
	if len(lengths) == 1 {
		shape += ","
	}
	text := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': %s, 'shape': (%s), }", order, d.code, fortran, shape)
	const before = len(magic) + 2 + 2
	text += strings.Repeat(" ", alignment-1-(before+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text))), text...)
}

// readHeader reads a header of version 1, 2 or 3 from the start of a file.
func readHeader(r io.Reader) (Header, error) {
	start := make([]byte, len(magic)+2)
	n, err := io.ReadFull(r, start)
	switch major, minor := start[len(magic)], start[len(magic)+1]; {
	case bytes.HasPrefix(start, []byte("PK")):
		return Header{}, errors.New("it is a zip archive (.npz): unzip it to get its .npy files")
	case !strings.HasPrefix(magic, string(start[:min(n, len(magic))])):
		return Header{}, errors.New("it is not a .npy file")
	case err != nil:
		return Header{}, shortHeader(err)
	case major < 1 || major > 3 || minor != 0:
		return Header{}, fmt.Errorf("it has version %d.%d of the format, and only 1.0, 2.0 and 3.0 are known", major, minor)
	}
	var length [4]byte
	width := 2 * min(int(start[len(magic)]), 2)
	if _, err := io.ReadFull(r, length[:width]); err != nil {
		return Header{}, shortHeader(err)
	}
	size := int(binary.LittleEndian.Uint32(length[:]))
	if size > maxHeaderBytes {
		return Header{}, fmt.Errorf("its header of %d bytes is past the limit of %d", size, maxHeaderBytes)
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(r, text); err != nil {
		return Header{}, shortHeader(err)
	}
	h, err := parseHeader(string(text))
	if err != nil {
		return Header{}, fmt.Errorf("its header is damaged: %w", err)
	}
	h.offset = len(start) + width + size
	return h, nil
}

func shortHeader(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it is truncated within its header")
	}
	return err
}

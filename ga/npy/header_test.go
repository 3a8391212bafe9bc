package npy

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"
)

func withPreamble(version byte, text string) []byte {
	start := append([]byte(magic), version, 0)
	if version == 1 {
		return append(binary.LittleEndian.AppendUint16(start, uint16(len(text))), text...)
	}
	return append(binary.LittleEndian.AppendUint32(start, uint32(len(text))), text...)
}

var soundHeaders = map[string]Header{
	"{'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }     \n":           {Type: "float64", Shape: []int{3, 4}},
	`{"shape":(5,),"fortran_order":True,"descr":">c16"}`:                           {Type: "complex128", Shape: []int{5}, FortranOrder: true, BigEndian: true},
	"{u'descr': u'<i4', 'fortran_order': False,\r\n 'shape': (2L, 0L), }\r\n":      {Type: "int32", Shape: []int{2, 0}},
	"{'descr': '<i8', 'fortran_order': False, 'shape': (), }":                      {Type: "int64"},
	"{'descr': '>M8[ns]', 'fortran_order': False, 'shape': (1,), }":                {Type: ">M8[ns]", Shape: []int{1}, BigEndian: true},
	`{'descr': [('é\',)', '<f4', (2,))], 'fortran_order': False, 'shape': (1,), }`: {Type: `[('é\',)', '<f4', (2,))]`, Shape: []int{1}},
}

func TestHeadersOfAllVersionsAreRead(t *testing.T) {
	for text, want := range soundHeaders {
		for version := byte(1); version <= 3; version++ {
			data := withPreamble(version, text)
			got, err := readHeader(bytes.NewReader(data))
			require.NoError(t, err, text)
			if want.offset = len(data); got.Type[0] == '[' {
				want.BigEndian = got.BigEndian // a record has no order of its own
			}
			require.Equal(t, want, got)
		}
	}
}

func TestDamagedHeadersAreExplained(t *testing.T) {
	withShape := func(shape string) string {
		return string(withPreamble(1, "{'descr': '<f8', 'fortran_order': False, 'shape': "+shape+"}"))
	}
	for data, want := range map[string]string{
		"":                                    "truncated",
		magic[:3]:                             "truncated",
		withShape("(3,)")[:30]:                "truncated",
		"1.0, 2.0\n":                          "not a .npy file",
		"PK\x03\x04":                          ".npz",
		magic + "\x04\x00":                    "version 4.0",
		magic + "\x02\x00\xff\xff\xff\xff":    "past the limit",
		string(withPreamble(1, "{}")):         "keys",
		withShape("(3,), 'more': 1"):          "keys",
		withShape("3"):                        "not between",
		withShape("(3,"):                      "unmatched",
		withShape("(3,,4)"):                   "length",
		withShape("(1e3,)"):                   "length",
		withShape("(-1,)"):                    "negative",
		withShape("(4294967296, 4294967296)"): "2^60",
	} {
		_, err := readHeader(bytes.NewReader([]byte(data)))
		require.ErrorContains(t, err, want, "%q", data)
	}
}

func FuzzHeader(f *testing.F) {
	for text := range soundHeaders {
		f.Add(withPreamble(1, text))
		f.Add(withPreamble(3, text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		h, err := readHeader(bytes.NewReader(data))
		if err != nil {
			return
		}
		require.LessOrEqual(t, h.offset, len(data))
		size, err := h.dataBytes()
		require.NoError(t, err)
		require.GreaterOrEqual(t, size, 0)
		if _, known := h.dtype(); known && len(h.Shape) <= 64 {
			written := h.encode()
			require.Zero(t, len(written)%alignment)
			again, err := readHeader(bytes.NewReader(written))
			require.NoError(t, err)
			h.offset = len(written)
			require.Equal(t, h, again)
		}
	})
}

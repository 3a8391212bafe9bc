package pt2pt

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/mail"
)

// A reply is a status byte, one text for each bit set in it, and then the data. A text is a class
// of error, a uint16 length and that many bytes.
const (
	earlierRefused  = 1 << iota // a write before this request changed nothing
	thisRefused                 // there is no data
	messageReturned             // alone: not a reply, but a message in the form of a request
)

func appendReturned(out *outlet, e mail.Envelope, data []byte) {
	h, b := messageHeader(e), out.extend(1+headerBytes+len(data))
	b[0], h.length = messageReturned, len(data)
	h.encode(b[1:])
	copy(b[1+headerBytes:], data)
}

// decodeReturned returns how many bytes a returned message has in all, which may be more than b holds.
func (h *header) decodeReturned(b []byte) (int, error) {
	if len(b) < 1+headerBytes {
		return 1 + headerBytes, nil
	}
	if err := h.decode(b[1:]); err != nil {
		return 0, err
	}
	if h.verb != verbMessage || h.length > maxReturnBytes {
		return 0, fault.Protocol.Errorf("request %d of %d bytes among the replies", h.verb, h.length)
	}
	return 1 + headerBytes + h.length, nil
}

func appendText(out *outlet, err error) {
	text := clip(err.Error())
	b := out.extend(3 + len(text))
	b[0] = byte(fault.CodeOf(err))
	wire.PutUint16(b[1:], uint16(len(text)))
	copy(b[3:], text)
}

func clip(text string) string { return text[:min(len(text), maxTextBytes)] }

// status is the head of a reply.
type status struct{ earlier, this error }

// decode returns how many bytes the status has, which may be more than b holds.
func (s *status) decode(b []byte) (int, error) {
	*s = status{}
	if len(b) == 0 {
		return 1, nil
	}
	if b[0] > earlierRefused|thisRefused {
		return 0, fault.Protocol.Errorf("unknown reply status %d", b[0])
	}
	end := 1
	for bit := byte(earlierRefused); bit <= b[0]; bit <<= 1 {
		if b[0]&bit == 0 {
			continue
		}
		start := end + 3
		if len(b) < start {
			return start, nil
		}
		if end = start + int(wire.Uint16(b[start-2:])); len(b) < end {
			return end, nil
		}
		if err := fault.Code(b[start-3]).WithText(string(b[start:end])); bit == earlierRefused {
			s.earlier = err
		} else {
			s.this = err
		}
	}
	return end, nil
}

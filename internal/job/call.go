package job

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/shm"
)

// Call identifies a collective call. Name and Detail must be the same on all members.
type Call struct {
	Name   string // as users know the call, such as "ga.New"
	Detail string // the arguments that must agree
	Err    error  // why this member cannot do its part; then the call fails on all
}

// signature is what else must agree, and is known to the collective itself.
type signature struct {
	pattern  pattern
	kind     kernel.Kind
	bytes    int
	argument int // a root, an operation, or what is freed
}

// pattern is the way in which a collective moves data.
type pattern uint8

const (
	barrier pattern = iota
	allreduce
	broadcast
	allgather
	free
)

func (c *Call) describe(sig signature) string {
	text := c.Name
	if c.Detail != "" {
		text += "(" + c.Detail + ")"
	}
	switch count := sig.bytes / sig.kind.Size(); {
	case sig.pattern == free && count == 1:
		text += fmt.Sprintf(" of the group's allocation no. %d", sig.argument)
	case sig.pattern == free:
		text += fmt.Sprintf(" of %d allocations", count)
	case sig.kind == kernel.Mixed: // the library's own records
	case sig.pattern == allreduce:
		text += fmt.Sprintf(" of %d %v by %v", count, sig.kind, kernel.Op(sig.argument))
	case sig.pattern == broadcast:
		text += fmt.Sprintf(" of %d %v from rank %d", count, sig.kind, sig.argument)
	default:
		text += fmt.Sprintf(" of %d %v", count, sig.kind)
	}
	return text
}

// stamp is a hash of the call that is the same in every process.
func (c *Call) stamp(sig signature) uint64 {
	if c.Err != nil {
		return shm.Trouble
	}
	arguments := mix(uint64(sig.bytes), uint64(sig.argument)<<16|uint64(sig.pattern)<<8|uint64(sig.kind))
	return mix(mix(digest(c.Name), 0)^arguments, digest(c.Detail)) | 1
}

func mix(hash, word uint64) uint64 {
	const golden = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(bits.RotateLeft64(hash+golden, 29)^word, golden)
	return high ^ low
}

// digest hashes text a word at a time. The last word may overlap the one before.
func digest(text string) uint64 {
	hash := uint64(len(text))
	if len(text) < 8 {
		for i := range len(text) {
			hash = hash<<8 | uint64(text[i])
		}
		return hash
	}
	for i := 0; i < len(text)-8; i += 8 {
		hash = mix(hash, binary.LittleEndian.Uint64([]byte(text[i:i+8])))
	}
	return hash ^ binary.LittleEndian.Uint64([]byte(text[len(text)-8:]))
}

// diagnose follows a collective that every member knows to have gone wrong, and returns why.
func (g *Group) diagnose(call *Call, sig signature) error {
	const stamp = 2 // no call has an even one
	why, stamps := g.reason(call.Name), make([]uint64, len(g.members))
	if _, err := g.allgather(why, stamp, kernel.Bytes([]uint64{call.stamp(sig)}), kernel.Bytes(stamps)); err != nil {
		return err
	}
	var failure error
	ask := func(member int, code fault.Code, text string) (fault.Code, string) {
		answer := make([]byte, 1024)
		answer[0] = byte(code)
		copy(answer[1:], text)
		if _, err := g.broadcast(why, stamp, answer, member); err != nil {
			failure = err
		}
		return fault.Code(answer[0]), string(bytes.TrimRight(answer[1:], "\x00"))
	}
	if failed := slices.Index(stamps, shm.Trouble); failed >= 0 {
		code, text := ask(failed, fault.CodeOf(call.Err), fmt.Sprint(call.Err))
		switch {
		case call.Err != nil && (failure != nil || fault.CodeOf(call.Err) == code):
			return call.Err
		case failure != nil:
			return failure
		}
		return code.WithText(fmt.Sprintf("on rank %d: %s", failed, text))
	}
	other := max(0, slices.IndexFunc(stamps, func(s uint64) bool { return s != stamps[0] }))
	_, first := ask(0, 0, call.describe(sig))
	_, second := ask(other, 0, call.describe(sig))
	if failure != nil {
		return failure
	}
	return fault.Mismatch.Errorf("rank 0 is in %s, but rank %d is in %s", first, other, second)
}

package mail

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/go-pgas/pgas/internal/wait"
)

func newBox() *Box { return NewBox(wait.NewBell(new(wait.BellWords), true)) }

// Whatever the timing, each receive in turn gets the first message that the earlier ones left.
func TestMatchingFollowsBothOrders(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			box      = newBox()
			messages []Message
			patterns []Envelope
			receives []*Receive
		)
		for i := range rapid.IntRange(1, 60).Draw(t, "steps") {
			e := Envelope{Context: rapid.Uint64Max(1).Draw(t, "context")}
			e.From, e.Tag = rapid.IntRange(Any, 1).Draw(t, "from"), rapid.IntRange(Any, 1).Draw(t, "tag")
			if e.From != Any && e.Tag != Any && rapid.IntRange(0, 3).Draw(t, "deliver") > 0 {
				messages = append(messages, Message{e, []byte{byte(i)}})
				box.Deliver(messages[len(messages)-1])
			} else {
				patterns, receives = append(patterns, e), append(receives, box.Post(e))
			}
		}
		for i, p := range patterns {
			first := slices.IndexFunc(messages, func(m Message) bool {
				return m.Context == p.Context && slices.Contains([]int{Any, m.From}, p.From) && slices.Contains([]int{Any, m.Tag}, p.Tag)
			})
			if require.Equal(t, first >= 0, receives[i].Done()); first >= 0 {
				require.Equal(t, messages[first], receives[i].Message)
				messages = slices.Delete(messages, first, first+1)
			}
		}
	})
}

func TestReturnedMessageComesFirstAndForgottenOnesNever(t *testing.T) {
	box, anything := newBox(), Envelope{From: Any, Tag: Any}
	box.Deliver(Message{Data: []byte{1}})
	box.Deliver(Message{Data: []byte{2}})
	box.Return(box.Post(anything).Message)
	require.Equal(t, []byte{1}, box.Post(anything).Data)
	box.Forget(0)
	require.Empty(t, box.contexts)
	require.False(t, box.Post(anything).Done())
}

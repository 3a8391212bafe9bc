package shm

import (
	"bytes"
	"errors"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/go-pgas/pgas/internal/mail"
)

func TestInboxKeepsInterleavedMessagesWhole(t *testing.T) {
	const senders = 3
	lengths := []int{0, 1, 24, 25, fragmentBytes, fragmentBytes + 1, 2*inboxBytes + 5, 7}
	message := func(from, tag int) []byte {
		return bytes.Repeat([]byte{byte(from), byte(tag), 9}, lengths[tag])[:lengths[tag]]
	}
	bell := newLocker(senders).Waiter.Bell
	postman := Postman{Inbox: new(Inbox), Box: mail.NewBox(bell)}
	var all errgroup.Group
	for from := range senders {
		all.Go(func() (err error) {
			by, out := newLocker(from), Outbox{Inbox: postman.Inbox, Bell: bell, Service: bell}
			for tag := range lengths {
				err = errors.Join(err, out.Send(by, mail.Envelope{From: from, Tag: tag}, message(from, tag)))
			}
			return err
		})
	}
	for tag := range lengths {
		for from := range senders {
			r := postman.Box.Post(mail.Envelope{From: from, Tag: mail.Any})
			for ; !r.Done(); runtime.Gosched() {
				postman.Collect()
			}
			require.Equal(t, tag, r.Tag)
			require.True(t, bytes.Equal(message(from, tag), r.Data))
		}
	}
	require.NoError(t, all.Wait())
}

func TestAFullInboxRefusesUntilItIsRead(t *testing.T) {
	for length, room := range map[int]int{0: inboxSlots, 30_000: inboxBytes / 30_016} {
		p, next := newPostOffice(), 0
		for range 3 { // laps
			first := next
			for p.Inbox.tryWrite(p.by, fragment{total: int64(length), length: uint16(length)}, bytes.Repeat([]byte{byte(next)}, length)) {
				next++
			}
			require.Equal(t, room, next-first)
			require.True(t, p.Collect())
			for ; first < next; first++ {
				require.True(t, bytes.Equal(bytes.Repeat([]byte{byte(first)}, length), p.Box.Post(mail.Envelope{}).Data))
			}
			require.True(t, p.Inbox.Empty())
		}
	}
}

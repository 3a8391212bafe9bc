package job

import (
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/mail"
)

// partnerTag marks the messages between partners within a collective. No group's own tag is 1.
const partnerTag = 1

// SendPartner sends a message as a part of a collective call. Users' receives never match it.
func (g *Group) SendPartner(to int, data []byte) error {
	return g.rank.guarded(func() error {
		return g.rank.send(g.members[to], mail.Envelope{Context: g.context + 1, Tag: partnerTag, Kind: kernel.Uint8}, data)
	})
}

// ExpectPartner claims the next message that a member sends by SendPartner.
func (g *Group) ExpectPartner(from int) Receiving {
	return Receiving{g, from, g.rank.postman.Box.Post(mail.Envelope{Context: g.context + 1, From: g.members[from], Tag: partnerTag})}
}

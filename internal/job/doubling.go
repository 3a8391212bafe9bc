package job

import (
	"encoding/binary"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/mail"
	"github.com/go-pgas/pgas/internal/shm"
	"github.com/go-pgas/pgas/internal/wait"
)

// parcel is what a host knows so far.
type parcel struct {
	stamp uint64
	data  []byte
}

// double is recursive doubling among the hosts. When they are not a power of two, the first few
// even ones let their odd neighbours stand for them.
func (g *Group) double(why wait.Reason, stamp uint64, held []byte, merge func(low, high []byte) []byte) (parcel, error) {
	g.doublings++
	power := 1
	for 2*power <= len(g.heads) {
		power *= 2
	}
	extra, mine := len(g.heads)-power, parcel{stamp, held}
	absorb := func(host int) error {
		theirs, err := g.receiveParcel(why, host)
		switch {
		case err != nil || theirs.stamp != mine.stamp || mine.stamp == shm.Trouble:
			mine = parcel{}
		case host < g.host:
			mine, theirs = theirs, mine
			fallthrough
		default:
			mine.data = merge(mine.data, theirs.data)
			mail.Recycle(theirs.data)
		}
		return err
	}
	paired, seat := g.host < 2*extra, g.host-extra
	if paired && g.host%2 == 0 {
		if err := g.sendParcel(g.host+1, mine); err != nil {
			return parcel{}, err
		}
		return g.receiveParcel(why, g.host+1)
	}
	if paired {
		if err := absorb(g.host - 1); err != nil {
			return mine, err
		}
		seat = g.host / 2
	}
	for bit := 1; bit < power; bit *= 2 {
		partner := min(2*(seat^bit)+1, (seat^bit)+extra)
		if err := g.sendParcel(partner, mine); err != nil {
			return mine, err
		}
		if err := absorb(partner); err != nil {
			return mine, err
		}
	}
	if paired {
		return mine, g.sendParcel(g.host-1, mine)
	}
	return mine, nil
}

// The stamp follows the data, which so stays aligned.
const stampBytes = 8

// parcelEnvelope numbers the parcels of each doubling, since they may overtake each other.
func (g *Group) parcelEnvelope(from int) mail.Envelope {
	const step = 4 // leaves the bits that tell the kinds of tag apart
	return mail.Envelope{Context: g.context + 1, From: from, Tag: g.tag + step*g.doublings, Kind: kernel.Uint8}
}

// sharesStream reports whether parcels between this host and another may both use the stream of the
// lower. Those at the end of the job do not, because that stream may close at any moment.
func (g *Group) sharesStream(host int) bool { return !g.passive && !g.rank.SharesHost(g.heads[host]) }

func (g *Group) sendParcel(host int, p parcel) error {
	envelope, data := g.parcelEnvelope(g.rank.id), binary.LittleEndian.AppendUint64(p.data, p.stamp)
	if host < g.host && g.sharesStream(host) {
		return g.rank.Endpoint.Peer(g.heads[host]).SendBack(envelope, data)
	}
	return g.rank.send(g.heads[host], envelope, data)
}

func (g *Group) receiveParcel(why wait.Reason, host int) (_ parcel, err error) {
	why.Ranks = g.heads[host : host+1]
	r := g.rank.postman.Box.Post(g.parcelEnvelope(g.heads[host]))
	if host > g.host && g.sharesStream(host) {
		err = g.rank.Endpoint.Peer(g.heads[host]).AwaitBack(why, r.Done)
	} else {
		err = g.rank.awaitMessage(why, r)
	}
	if err != nil || len(r.Data) < stampBytes {
		return parcel{}, err
	}
	end := len(r.Data) - stampBytes
	return parcel{binary.LittleEndian.Uint64(r.Data[end:]), r.Data[:end]}, nil
}

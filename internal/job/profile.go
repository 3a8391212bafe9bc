package job

import (
	"errors"
	"math"
	"os"

	"github.com/go-pgas/pgas/internal/mail"
	"github.com/go-pgas/pgas/internal/profile"
)

// profileContext is that of the messages below. No group has it.
const profileContext = math.MaxInt64

// startProfile begins to record if the settings, which all ranks share in this, ask for it.
func (r *Rank) startProfile() {
	if s := r.Settings; s.Stats || s.Trace != "" {
		r.Profile = profile.NewRecorder(s.Trace != "")
		r.Endpoint.Observe(r.Profile)
	}
}

// reportProfile has rank 0 ask each rank in turn for its record, once all have finished their work.
func (r *Rank) reportProfile() error {
	if r.Profile == nil {
		return nil
	}
	call := Call{Name: "the report of the profile"}
	mine, err := r.Profile.Encode()
	if err != nil {
		return err
	}
	if r.id == 0 {
		err = r.collectProfiles(call.Name, mine)
	} else if _, err = r.receiveAtEnd(call.Name, 0); err == nil {
		err = r.sendAtEnd(0, mine)
	}
	if err != nil {
		return err
	}
	return r.departure.Agree(call)
}

func (r *Rank) collectProfiles(call string, mine []byte) error {
	report := profile.NewReport(len(r.leaders), r.Settings.Stats, r.Settings.Trace)
	err := report.Add(0, mine)
	for rank := 1; rank < len(r.leaders) && err == nil; rank++ {
		var theirs []byte
		if err = r.sendAtEnd(rank, nil); err != nil {
			break
		}
		if theirs, err = r.receiveAtEnd(call, rank); err == nil {
			err = report.Add(rank, theirs)
		}
	}
	return errors.Join(err, report.Close(os.Stderr))
}

// receiveAtEnd receives a message of any length from a rank that may have left.
func (r *Rank) receiveAtEnd(call string, from int) ([]byte, error) {
	why := r.departure.reason(call)
	why.Ranks = []int{from}
	receive := r.postman.Box.Post(mail.Envelope{Context: profileContext, From: from})
	if err := r.guarded(func() error { return r.awaitMessage(why, receive) }); err != nil {
		return nil, err
	}
	return receive.Data, nil
}

func (r *Rank) sendAtEnd(to int, data []byte) error {
	return r.guarded(func() error { return r.send(to, mail.Envelope{Context: profileContext}, data) })
}

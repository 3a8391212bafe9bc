package pt2pt

// FinishLocally returns when the non-blocking operations issued to the peer have finished with
// their local memory. Unlike a fence it asks for no reply, so writes may still be on their way.
func (p *Peer) FinishLocally() error {
	s := p.stream.Load()
	if s == nil || !p.Pending() {
		return p.endpoint.waiter().Err()
	}
	s.runBacklog()
	err := s.lock()
	if err != nil {
		return err
	}
	last := s.answered
	if s.confirmed.Load() < last {
		err = s.push()
	}
	if s.sending.Unlock(); err != nil {
		return err
	}
	return s.endFence(last)
}

package guard

// Private reports whether the caller is known to be the only goroutine that has ever entered g.
func (g *Guard) Private() bool {
	return g.otherIn.Load() == 0 && (!biased || Caller() == g.owner)
}

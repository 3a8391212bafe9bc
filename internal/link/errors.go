package link

import "errors"

// Errors of the TCP link. A stream that was closed at this end gives net.ErrClosed.
var (
	// ErrUnreachable means that none of a rank's addresses led to it. It wraps each one's failure.
	ErrUnreachable = errors.New("cannot reach rank")
	// ErrIncompatible means that the peer has another wire version or data byte order.
	ErrIncompatible = errors.New("incompatible peer")
	// ErrSilent means that the peer's kernel has stopped acknowledging.
	ErrSilent = errors.New("the network has gone silent")
	// ErrConfig means that a setting, a rank or a card is not valid.
	ErrConfig = errors.New("invalid TCP link configuration")
)

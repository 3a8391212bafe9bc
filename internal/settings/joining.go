package settings

import "time"

// JoinTimeout reads a value of PGAS_JOIN_TIMEOUT, which is empty for the default. The bootstrap
// needs it even when other settings are wrong, since it is how the other ranks are told of that.
func JoinTimeout(text string) (timeout time.Duration, err error) {
	s, _ := new(Job).table().lookup("PGAS_JOIN_TIMEOUT")
	s.kind = duration(&timeout)
	_, err = s.apply(given{clean(text), FromEnvironment})
	return timeout, err
}

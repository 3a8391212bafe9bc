//go:build !race

package link

func raceBeforeWrite() {}
func raceAfterRead()   {}

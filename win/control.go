package win

// A window's state of synchronisation is itself a small window of words, which is always open and
// is made and freed with it. These are its parts on each rank. After the signals come the queue of
// the rank's lock, and then its latch.
const (
	doorbellWord  = 0
	directoryWord = lineWords
	signalWords   = 2 * lineWords

	wordBytes = 8
	lineWords = 8
)

func wholeLines(words int) int { return (words + lineWords - 1) / lineWords * lineWords }

// controlQueue returns the table of one lock that follows the signals.
func controlQueue(control *Window[int64]) lockTable {
	return newLockTable(control, signalWords+wholeLines(pairWords*len(control.targets)))
}

// addControl gives a window its words, to be exposed with it, and returns how many bytes they are.
func (w *window) addControl() int {
	w.control = new(Window[int64])
	w.control.join(w.group)
	w.control.config = config{name: w.name, engines: w.engines, alwaysOpen: true}
	w.home.Annex = &w.control.home
	queue := controlQueue(w.control)
	return (queue.at(1) + latchWords(len(w.targets))) * wordBytes
}

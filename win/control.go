package win

import (
	"strconv"

	"github.com/go-pgas/pgas/internal/job"
)

// A window's state of synchronisation is itself a small window of words, which is always open and
// is freed with it. These are its parts on each rank; after them come a count of posts from each
// rank, a count of completions from each, and the lock.
const (
	doorbellWord  = 0
	directoryWord = lineWords
	signalWords   = 2 * lineWords

	wordBytes = 8
	lineWords = 8
)

func wholeLines(words int) int { return (words + lineWords - 1) / lineWords * lineWords }

// addControl gives a window its words. It is collective.
func (w *window) addControl() error {
	ranks := len(w.targets)
	words := newWindow[int64](w.Comm(), Allocated, w.call.Name, nil)
	words.call, words.name, words.engines, words.alwaysOpen = w.call, w.name, w.engines, true
	locks := newLockTable(words, signalWords+2*wholeLines(ranks))
	if err := words.expose(job.Offer{Size: locks.at(1) * wordBytes, Annex: true}, nil); err != nil {
		return err
	}
	if w.home.Annex = &words.home; w.dynamic != nil {
		w.dynamic.words = words
	}
	if !w.alwaysOpen {
		w.epochs = &epochs{
			locks:     locks,
			held:      make([]word, ranks),
			posts:     signals{words: words, first: signalWords},
			completes: signals{words: words, first: signalWords + wholeLines(ranks)},
			detail:    "the group's allocation no. " + strconv.Itoa(w.home.Serial),
		}
	}
	return nil
}

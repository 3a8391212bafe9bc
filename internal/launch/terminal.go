package launch

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// backgroundPause is the wait before a launcher in the background looks again
// at input that was typed for another program.
const backgroundPause = 200 * time.Millisecond

func isTerminal(file *os.File) bool {
	_, err := unix.IoctlGetWinsize(int(file.Fd()), unix.TIOCGWINSZ)
	return err == nil
}

// relayTerminal copies typed input to rank 0, which may not read the terminal
// itself because it is not in the foreground process group. Call it once the
// ranks have started, or they would inherit the ignored signal.
func relayTerminal(terminal, pipe *os.File) {
	defer closeAll(pipe)
	signal.Ignore(syscall.SIGTTIN) // in the background, reading now fails rather than stops us
	buf := make([]byte, readSize)
	for {
		n, err := terminal.Read(buf)
		if errors.Is(err, syscall.EIO) && isTerminal(terminal) {
			time.Sleep(backgroundPause)
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(terminal.Fd()), Events: unix.POLLIN}}, -1) // the next read tells
			continue
		}
		if _, writeErr := pipe.Write(buf[:n]); err != nil || writeErr != nil {
			return
		}
	}
}

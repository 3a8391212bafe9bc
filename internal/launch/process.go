package launch

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/go-pgas/pgas/internal/boot"
)

// stragglerGrace is how long a rank's own children, such as a tee, may keep its
// output open after it has exited.
const stragglerGrace = 500 * time.Millisecond

// A process is a running rank. It leads a process group, so that a signal
// reaches its children too, and Ctrl-C reaches it once, through the launcher.
type process struct {
	cmd     *exec.Cmd
	pmi     *os.File      // the launcher's end of the PMI socket
	pipes   []*os.File    // the read ends of its stdout and stderr
	flushed chan struct{} // closed when all of its output has been forwarded
}

// environment returns the variables of one rank.
func (job Job) environment(rank int, terminal bool) []string {
	env := append(boot.Scrub(os.Environ()),
		"PMI_FD=3", // the first of exec.Cmd's ExtraFiles
		boot.OwnLauncherVar+"=1",
		fmt.Sprint("PMI_RANK=", rank),
		fmt.Sprint("PMI_SIZE=", job.Ranks))
	if job.Hosts > 0 {
		env = append(env, fmt.Sprint("PGAS_HOST=host", int64(rank)*int64(job.Hosts)/int64(job.Ranks)))
	}
	if _, chosen := os.LookupEnv("PGAS_TERMINAL"); terminal && !chosen {
		env = append(env, "PGAS_TERMINAL=1")
	}
	return env
}

// startProcess starts cmd with a PMI socket, and forwards its output.
func startProcess(cmd *exec.Cmd, stdout, stderr *stream) (_ *process, err error) {
	// Three connections: stdout, stderr and PMI.
	var ours, theirs []*os.File
	defer func() {
		closeAll(theirs...)
		if err != nil {
			closeAll(ours...)
		}
	}()
	for _, connect := range []func() (*os.File, *os.File, error){os.Pipe, os.Pipe, socketPair} {
		our, their, err := connect()
		if err != nil {
			return nil, err
		}
		ours, theirs = append(ours, our), append(theirs, their)
	}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = theirs[0], theirs[1], theirs[2:]
	cmd.SysProcAttr = childAttributes()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, pipes: ours[:2], pmi: ours[2], flushed: make(chan struct{})}
	go func() {
		var streams sync.WaitGroup
		streams.Go(func() { stdout.forward(p.pipes[0]) })
		stderr.forward(p.pipes[1])
		streams.Wait()
		close(p.flushed)
	}()
	return p, nil
}

// socketPair returns a non-blocking end for the launcher and a blocking one for a rank.
func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock() // macOS has no SOCK_CLOEXEC
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	err = syscall.SetNonblock(fds[0], true)
	ours, theirs = os.NewFile(uintptr(fds[0]), "PMI"), os.NewFile(uintptr(fds[1]), "PMI")
	if err != nil {
		closeAll(ours, theirs)
		return nil, nil, os.NewSyscallError("fcntl", err)
	}
	return ours, theirs, nil
}

// signal sends sig to the rank and its children.
func (p *process) signal(sig syscall.Signal) {
	pid := p.cmd.Process.Pid
	group, err := syscall.Getpgid(pid)
	// Either fails only if there is nobody left to signal.
	if err == nil && group != pid {
		_ = p.cmd.Process.Signal(sig) // it has moved to another group
	}
	_ = syscall.Kill(-pid, sig)
}

// wait waits for the rank to exit.
func (p *process) wait() syscall.WaitStatus {
	if _ = p.cmd.Wait(); p.cmd.ProcessState == nil { // the state says all that the error does
		return 1 << 8 // exit code 1: the status was lost
	}
	return p.cmd.ProcessState.Sys().(syscall.WaitStatus)
}

// finish kills what an exited rank left running, and waits for its output.
func (p *process) finish() {
	select {
	case <-p.flushed:
	case <-time.After(stragglerGrace):
	}
	p.signal(syscall.SIGKILL)
	for _, pipe := range p.pipes {
		// A daemon in another group may hold the pipe for ever.
		_ = pipe.SetReadDeadline(time.Now()) // fails if the pipe has already ended
	}
	<-p.flushed
	closeAll(p.pmi)
}

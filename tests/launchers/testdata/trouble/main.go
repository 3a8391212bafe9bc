// Trouble runs a job in which something goes wrong, as its arguments say: trouble HOW [WHERE].
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/win"
)

func main() {
	comm.Main(func(c *comm.Comm) error {
		switch how := os.Args[1]; how {
		case "all":
			return errors.New("no input file")
		case "size":
			fmt.Println("size", c.Size())
			return nil
		case "child":
			child := exec.Command(os.Args[0], "size")
			child.Stdout, child.Stderr = os.Stdout, os.Stderr
			return child.Run()
		case "signal", "await":
			return handleSignal(c, how == "signal")
		default:
			return loseRankTwo(c, how, os.Args[2])
		}
	})
}

// handleSignal waits for SIGUSR1, from itself or from the launcher, and then makes a collective call.
func handleSignal(c *comm.Comm, fromItself bool) error {
	warned := make(chan os.Signal, 1)
	signal.Notify(warned, syscall.SIGUSR1)
	if fromItself {
		if err := syscall.Kill(os.Getpid(), syscall.SIGUSR1); err != nil {
			return err
		}
	}
	<-warned
	saved, err := comm.Reduce(c, comm.Sum, 1)
	fmt.Println("saved", saved)
	return err
}

// dependOnRankTwo is collective. It returns what the other ranks wait in.
func dependOnRankTwo(c *comm.Comm, where string) (wait func() error, err error) {
	w, windowErr := win.Allocate[int64](c, 1)
	mutexes, mutexErr := win.NewMutexes(c, 1)
	if err := cmp.Or(windowErr, mutexErr); err != nil || where == "barrier" {
		return c.Barrier, err
	}
	if where == "get" {
		return func() (err error) {
			for err = w.LockAll(); err == nil; {
				err = w.Get([]int64{0}, 2, 0)
			}
			return err
		}, nil
	}
	lock := map[string]func() error{
		"lock":  func() error { return w.Lock(win.LockExclusive, 0) },
		"mutex": func() error { return mutexes.Lock(0, 0) },
	}[where]
	if c.Rank() == 2 {
		err = lock()
	}
	return func() error {
		if err := lock(); err != nil {
			return err
		}
		fmt.Println("took the lock")
		return nil
	}, err
}

func loseRankTwo(c *comm.Comm, how, where string) error {
	wait, err := dependOnRankTwo(c, where)
	if err := cmp.Or(err, c.Barrier()); err != nil {
		return err
	}
	if c.Rank() != 2 {
		return wait()
	}
	time.Sleep(50 * time.Millisecond) // for the others to fall asleep
	fmt.Println("failing now")
	switch how {
	case "exit3":
		os.Exit(3)
	case "exit0":
		os.Exit(0)
	case "panic":
		panic("out of luck")
	case "kill":
		return errors.Join(syscall.Kill(os.Getpid(), syscall.SIGKILL), c.Barrier())
	}
	return errors.New("out of luck")
}

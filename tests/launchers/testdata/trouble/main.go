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

func loseRankTwo(c *comm.Comm, how, where string) error {
	w, err := win.Allocate[int64](c, 1, win.AlwaysOpen())
	if err != nil {
		return err
	}
	if c.Rank() != 2 {
		for value := make([]int64, 1); where == "get" && err == nil; {
			err = w.Get(value, 2, 0)
		}
		return cmp.Or(err, c.Barrier())
	}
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

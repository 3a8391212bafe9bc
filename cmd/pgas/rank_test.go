package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-pgas/pgas/internal/boot"
)

// TestMain lets the test binary stand in for both pgas and the ranks.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == "as-pgas":
		os.Exit(dispatch(os.Args[2:]))
	case len(os.Args) > 2 && os.Args[1] == "as-rank":
		playRank(os.Args[2], os.Args[3:])
	case os.Getenv(boot.OwnLauncherVar) != "":
		panic("a rank without a role would run these tests again, without end")
	default:
		m.Run()
	}
}

const longLine = 300_000

// A testRank is one rank of a test program.
type testRank struct{ boot.Session }

func playRank(role string, args []string) {
	if role == "fail" && args[0] == "unjoined" && os.Getenv("PMI_RANK") == "2" {
		return
	}
	session, err := boot.Join(context.Background(), os.Getenv)
	check(err)
	r := testRank{session}
	switch role {
	case "hello":
		r.hello()
	case "parent":
		child := exec.Command(os.Args[0], args...)
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		check(child.Run())
		r.meet()
	case "lines":
		r.lines()
	case "stdin":
		input, err := io.ReadAll(os.Stdin)
		check(err)
		fmt.Printf("%d:%s\n", r.Rank(), input)
	case "fail":
		r.fail(args[0])
	case "wait":
		r.wait(args[0])
	}
	check(r.Close())
}

func check(err error) {
	if err == nil {
		return
	}
	fmt.Println("error:", err)
	if _, lost := errors.AsType[*boot.PeerError](err); lost {
		os.Exit(boot.ExitPeerFailed)
	}
	os.Exit(99)
}

func (r testRank) meet() {
	_, err := r.Allgather(context.Background(), nil)
	check(err)
}

func (r testRank) hello() {
	for _, n := range []int{0, 1, 500} {
		part := func(rank int) []byte { return bytes.Repeat(append(r.Secret(), byte(rank)), n) }
		all, err := r.Allgather(context.Background(), part(r.Rank()))
		check(err)
		for rank := range r.Size() {
			if !bytes.Equal(all[rank], part(rank)) {
				check(fmt.Errorf("wrong data or secret from rank %d", rank))
			}
		}
	}
	fmt.Printf("%d/%d,%s,%s\n", r.Rank(), r.Size(), r.Launcher(), os.Getenv("PGAS_HOST"))
}

// lines writes in step with the other ranks, so that the pieces interleave.
func (r testRank) lines() {
	for range 10 {
		fmt.Print(strings.Repeat(fmt.Sprint(r.Rank()), longLine/10))
		r.meet()
	}
	fmt.Print("\nend", r.Rank())
}

// fail has rank 2 fail while the others wait for it.
func (r testRank) fail(how string) {
	switch {
	case r.Rank() == 0 && how == "unnoticed":
		time.Sleep(time.Hour)
	case r.Rank() == 1 && how == "unnoticed":
		time.Sleep(4500 * time.Millisecond)
		r.meet()
	case r.Rank() != 2:
		r.meet()
	case how == "exit", how == "unnoticed":
		os.Exit(3)
	case how == "panic":
		panic("boom")
	case how == "kill":
		check(syscall.Kill(os.Getpid(), syscall.SIGKILL))
		time.Sleep(time.Hour)
	case how == "leave":
		os.Exit(0)
	case how == "abort":
		r.Abort(7)
		time.Sleep(300 * time.Millisecond) // the others exit first
		os.Exit(7)
	case how == "close":
		check(r.Close())
		time.Sleep(300 * time.Millisecond)
	}
}

// wait prints the process id and waits for a signal.
func (r testRank) wait(reaction string) {
	signals := make(chan os.Signal, 1)
	if reaction != "die" {
		signal.Notify(signals, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGINT, syscall.SIGTERM)
	}
	fmt.Println(os.Getpid())
	if reaction != "checkpoint" {
		time.Sleep(time.Hour)
	}
	sig := <-signals
	r.meet()
	fmt.Println("saved on", sig)
}

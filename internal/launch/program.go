package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// A program is an executable that is ready to start.
type program struct {
	path   string
	remove func() // deletes it if it was built for this job; may be called twice
}

// prepare finds the job's executable, or builds it.
func prepare(job Job) (program, error) {
	name := job.Program
	path, lookErr := exec.LookPath(name)
	info, statErr := os.Stat(name)
	firstElement, _, hasSlash := strings.Cut(name, "/")
	switch {
	case statErr == nil && !info.IsDir() && strings.HasSuffix(name, ".go"):
		return build(job, filepath.Dir(name), "./"+filepath.Base(name))
	case lookErr == nil && job.Tags != "":
		return program{}, fmt.Errorf("%w: build tags were given, but %s is an executable, not a Go package", ErrUsage, path)
	case lookErr == nil:
		return program{path, func() {}}, nil
	case statErr == nil && info.IsDir():
		// From inside, so that it may belong to any module.
		return build(job, name, ".")
	case statErr == nil && !hasSlash:
		return program{}, fmt.Errorf("%w: %q is not in PATH; write ./%s for the file in this directory", ErrNotFound, name, name)
	case statErr == nil:
		return program{}, fmt.Errorf("%s is not executable: %w", name, os.ErrPermission)
	case hasSlash && firstElement != "" && !strings.ContainsAny(firstElement[:1], ".-"):
		return build(job, "", name) // an import path
	}
	return program{}, fmt.Errorf("%w: %q is neither an executable nor a Go package", ErrNotFound, name)
}

// build compiles the main package that pattern names, seen from dir.
func build(job Job, dir, pattern string) (_ program, err error) {
	scratch, remove, err := newScratchDir()
	if err != nil {
		return program{}, fmt.Errorf("building %s: %w", job.Program, err)
	}
	defer func() {
		if err != nil {
			remove()
		}
	}()
	// Given a directory, go names the executable and refuses other packages than main.
	bin := filepath.Join(scratch, "bin")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", bin+"/")
	if job.Tags != "" {
		cmd.Args = append(cmd.Args, "-tags="+job.Tags)
	}
	cmd.Args = append(cmd.Args, pattern)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOTMPDIR="+scratch)
	cmd.Stdout, cmd.Stderr = job.Stderr, job.Stderr
	cmd.SysProcAttr = childAttributes()
	cmd.SysProcAttr.Setpgid = false // Ctrl-C must reach the compiler, and git may ask for a password
	if err := cmd.Run(); err != nil {
		return program{}, fmt.Errorf("building %s: %w", job.Program, err)
	}
	built, err := os.ReadDir(bin)
	if err != nil || len(built) != 1 {
		return program{}, fmt.Errorf("%w: %s holds %d main packages, not one", ErrUsage, job.Program, len(built))
	}
	return program{filepath.Join(bin, built[0].Name()), remove}, nil
}

// newScratchDir makes a directory that goes away even if the launcher is
// killed: a shell waits for the end of a pipe from us, and then removes it.
// It tries twice, since a compiler that outlives us may still be writing.
func newScratchDir() (dir string, remove func(), err error) {
	if dir, err = os.MkdirTemp(os.Getenv("GOTMPDIR"), "pgas-run-"); err != nil {
		return "", nil, err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", nil, errors.Join(err, os.Remove(dir))
	}
	janitor := exec.Command("/bin/sh", "-c", `read -r done || { rm -rf -- "$1"; sleep 2; rm -rf -- "$1"; }`, "pgas-run", absolute)
	janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := janitor.StdinPipe()
	guarded := err == nil && janitor.Start() == nil // without a shell, only a kill leaves the directory
	return absolute, sync.OnceFunc(func() {
		if err := os.RemoveAll(absolute); guarded {
			if err == nil {
				fmt.Fprintln(lifeline)
			}
			closeAll(lifeline)
			_ = janitor.Wait() // there is nothing more to try
		}
	}), nil
}

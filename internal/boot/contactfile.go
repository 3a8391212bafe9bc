package boot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	contactPrefix = ".pgas-join-"
	// sweepMargin allows for the clocks of hosts that share a directory.
	sweepMargin = time.Hour
)

// A site is where a launcher's ranks can leave word for each other.
type site struct {
	dirs    []string // rank 0 writes in the first that it can; the others look in all
	oneHost bool     // all ranks are on this host
	node    string   // the launcher's name for this host, if it has one
}

// directories returns the absolute paths that the named variables hold.
func directories(env environment, names ...string) []string {
	var dirs []string
	for _, name := range names {
		dir := env.get(name)
		if name == "TMPDIR" && dir == "" {
			dir = "/tmp"
		}
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// A filePlace is a private file, named for the job, in which rank 0 leaves its
// port and a new secret until all ranks have come.
type filePlace struct {
	site
	name string
}

// A contactFile is the content of that file.
type contactFile struct {
	Contact contact
	Expires time.Time // when rank 0 stops waiting
}

func (p *filePlace) open(ctx context.Context) (net.Listener, []byte, error) {
	bind, hosts := "127.0.0.1", []string{"127.0.0.1"}
	if !p.oneHost {
		hostname, err := os.Hostname()
		if err != nil {
			return nil, nil, err
		}
		bind, hosts = "", []string{hostname}
		if p.node != "" && p.node != hostname {
			hosts = []string{p.node, hostname}
		}
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(bind, "0"))
	if err != nil {
		return nil, nil, err
	}
	content := contactFile{Contact: contact{Secret: newSecret()}}
	content.Expires, _ = ctx.Deadline()
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	for _, host := range hosts {
		content.Contact.Addresses = append(content.Contact.Addresses, net.JoinHostPort(host, port))
	}
	var failures error
	for _, dir := range p.dirs {
		sweep(dir)
		path := filepath.Join(dir, p.name)
		err := writeContact(path, content)
		if err == nil {
			withdraw := sync.OnceValue(func() error { return os.Remove(path) })
			return &advertised{listener, withdraw}, content.Contact.Secret, nil
		}
		failures = errors.Join(failures, err)
	}
	closeQuietly(listener)
	return nil, nil, badEnvironment("set %s to a writable directory that all ranks share: %w", rendezvousVar, failures)
}

// An advertised listener removes its contact file when it closes.
type advertised struct {
	net.Listener
	withdraw func() error
}

func (a *advertised) Close() error { return errors.Join(a.withdraw(), a.Listener.Close()) }

// writeContact makes the file appear whole, readable only by this user.
func writeContact(path string, content contactFile) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	if err = errors.Join(json.NewEncoder(file).Encode(content), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

// readContact refuses a file that another user could have written or read.
func readContact(path string) (contactFile, error) {
	var content contactFile
	// In a directory such as /tmp, anyone can put a link or a FIFO in its place.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return content, err
	}
	defer closeQuietly(file)
	info, err := file.Stat()
	if err != nil {
		return content, err
	}
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	if !info.Mode().IsRegular() || info.Mode().Perm()&0o077 != 0 || owner != os.Geteuid() {
		return content, fmt.Errorf("%s is not a private file of user %d: it has mode %v and owner %d", path, os.Geteuid(), info.Mode(), owner)
	}
	text, err := readSmallFile(file)
	if err != nil {
		return content, err
	}
	if json.Unmarshal(text, &content) != nil || len(content.Contact.Addresses) == 0 || len(content.Contact.Secret) != secretLen {
		return content, fmt.Errorf("%s is not a contact file", path)
	}
	return content, nil
}

// sweep removes the files of jobs whose rank 0 was killed while it waited.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir) // tidying is optional
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), contactPrefix) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if content, err := readContact(path); err == nil && time.Since(content.Expires) > sweepMargin {
			_ = os.Remove(path)
		}
	}
}

func (p *filePlace) find() (contact, error) {
	problem := fmt.Errorf("it left no file %s in %s; if the hosts do not share that directory, set %s to one that they do",
		p.name, strings.Join(p.dirs, " or "), rendezvousVar)
	for _, dir := range p.dirs {
		// Opening the directory makes NFS forget that the file was missing.
		if d, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0); err == nil {
			closeQuietly(d)
		}
		content, err := readContact(filepath.Join(dir, p.name))
		if err == nil {
			return content.Contact, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			problem = err
		}
	}
	return contact{}, problem
}

package boot

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	// minSecretLen keeps a user's secret from being guessed from a recorded handshake.
	minSecretLen = 16
	// maxFileLen bounds the reading of a secret file or a contact file.
	maxFileLen = 64 << 10
)

// A contact is all that a rank needs to reach rank 0 and be let in.
type contact struct {
	Addresses []string
	Secret    []byte
}

// A meetingPlace is the way by which the other ranks find rank 0.
type meetingPlace interface {
	// open starts listening, on rank 0. Closing the listener withdraws the contact.
	open(ctx context.Context) (listener net.Listener, secret []byte, err error)
	// find returns the contact, on another rank. It fails until there is one.
	find() (contact, error)
}

// meetingPlace returns the place that the user chose, or else the launcher's.
func (l *launcher) meetingPlace(env environment) (meetingPlace, error) {
	var s site
	if l.site != nil {
		s = l.site(env)
	}
	chosen, job := env.get(rendezvousVar), l.jobKey(env)
	switch {
	case filepath.IsAbs(chosen):
		s.dirs = []string{chosen}
	case chosen != "":
		return newFixedPlace(env)
	}
	if job != "" && len(s.dirs) > 0 {
		return &filePlace{site: s, name: contactPrefix + job}, nil
	}
	advice := fmt.Sprintf("set %s on every rank to a host:port of rank 0, and %s or %s to a secret that they share",
		rendezvousVar, secretVar, secretFileVar)
	if job != "" {
		advice += fmt.Sprintf("; or set %s alone to the absolute path of a directory that all hosts share", rendezvousVar)
	}
	return nil, badEnvironment("the ranks have no place to meet: %s", advice)
}

// A fixedPlace is an address and a secret that the user gave to every rank.
type fixedPlace struct {
	host, port string
	secret     []byte
}

func newFixedPlace(env environment) (meetingPlace, error) {
	host, port, err := net.SplitHostPort(env.get(rendezvousVar))
	number, _ := strconv.Atoi(port)
	if err != nil || host == "" || number < 1 || number > 65535 {
		return nil, badEnvironment("%s is %q; set it to host:port, with a port from 1 to 65535, or to an absolute path",
			rendezvousVar, env.get(rendezvousVar))
	}
	secret, err := userSecret(env)
	if err != nil {
		return nil, err
	}
	return &fixedPlace{host, port, secret}, nil
}

func userSecret(env environment) ([]byte, error) {
	source, secret := secretVar, env.get(secretVar)
	switch path := env.get(secretFileVar); {
	case secret != "" && path != "":
		return nil, badEnvironment("set one of %s and %s, not both", secretVar, secretFileVar)
	case secret == "" && path == "":
		return nil, badEnvironment("%s is an address, so set %s or %s to a secret that all ranks share",
			rendezvousVar, secretVar, secretFileVar)
	case path != "":
		file, err := os.Open(path)
		if err != nil {
			return nil, badEnvironment("%s: %w", secretFileVar, err)
		}
		defer closeQuietly(file)
		content, err := readSmallFile(file)
		if err != nil {
			return nil, badEnvironment("%s: %w", secretFileVar, err)
		}
		source, secret = secretFileVar, strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	}
	if len(secret) < minSecretLen {
		return nil, badEnvironment("the secret in %s has %d bytes and needs at least %d; \"openssl rand -hex 32\" makes one",
			source, len(secret), minSecretLen)
	}
	return []byte(secret), nil
}

func readSmallFile(file *os.File) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(file, maxFileLen+1))
	if len(content) > maxFileLen {
		return nil, fmt.Errorf("%s is longer than %d bytes", file.Name(), maxFileLen)
	}
	return content, err
}

// open listens on the very address, if it is given as a number or is
// localhost. Any other name may resolve differently here than on the other
// hosts, or not yet, so it stands for all interfaces.
func (p *fixedPlace) open(context.Context) (net.Listener, []byte, error) {
	host := p.host
	if _, err := netip.ParseAddr(host); err != nil && !strings.EqualFold(host, "localhost") {
		host = ""
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, p.port))
	if err != nil {
		return nil, nil, badEnvironment("%s must be a free port on rank 0's host: %w", rendezvousVar, err)
	}
	return listener, p.secret, nil
}

func (p *fixedPlace) find() (contact, error) {
	return contact{[]string{net.JoinHostPort(p.host, p.port)}, p.secret}, nil
}

// closeQuietly closes something that holds no unwritten data.
func closeQuietly(c io.Closer) { _ = c.Close() }

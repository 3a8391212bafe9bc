package link

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// A localAddress is an address of this machine, with its subnet and its interface.
type localAddress struct {
	netip.Prefix
	name string
	mtu  int
}

// localAddresses lists the addresses that a peer could dial, best first: a cluster's fast network
// is usually the one with the largest packets.
func localAddresses() ([]localAddress, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("listing network interfaces: %w", err)
	}
	var found []localAddress
	for _, device := range interfaces {
		if device.Flags&net.FlagUp == 0 {
			continue
		}
		addresses, err := device.Addrs()
		if err != nil {
			return nil, fmt.Errorf("listing the addresses of %s: %w", device.Name, err)
		}
		for _, address := range addresses {
			// An IPv6 link-local address means nothing without the dialler's own interface name.
			prefix, err := netip.ParsePrefix(address.String())
			if err == nil && (prefix.Addr().Is4() || !prefix.Addr().IsLinkLocalUnicast()) {
				found = append(found, localAddress{prefix, device.Name, device.MTU})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b localAddress) int {
		return cmp.Or(cmp.Compare(b.mtu, a.mtu), cmp.Compare(a.Addr().BitLen(), b.Addr().BitLen()))
	})
	return found, nil
}

// offeredAddresses chooses what to advertise: the best address that the setting selects or, with
// no setting, all but loopback. A machine that has nothing else offers loopback.
func offeredAddresses(local []localAddress, setting string) ([]netip.Addr, error) {
	if setting = strings.TrimSpace(setting); setting != "" {
		address, err := selectAddress(local, setting)
		return []netip.Addr{address}, err
	}
	var offered []netip.Addr
	for _, address := range local {
		if !address.Addr().IsLoopback() {
			offered = append(offered, address.Addr())
		}
	}
	if offered == nil {
		return []netip.Addr{loopback()}, nil
	}
	return offered, nil
}

func loopback() netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, 1}) }

func selectAddress(local []localAddress, setting string) (netip.Addr, error) {
	subnet, _ := netip.ParsePrefix(setting) // contains nothing if the setting is a name
	var choices []string
	for _, address := range local {
		if strings.EqualFold(address.name, setting) || subnet.Contains(address.Addr()) {
			return address.Addr(), nil
		}
		choices = append(choices, fmt.Sprintf("%s %v", address.name, address.Prefix))
	}
	return netip.Addr{}, fmt.Errorf("%w: PGAS_INTERFACE=%q is not the name or the subnet (CIDR) of an interface that is up; there are: %s",
		ErrConfig, setting, strings.Join(choices, ", "))
}

// appendCard adds an address to a card: a byte of length, then its binary form.
func appendCard(card []byte, address netip.AddrPort) []byte {
	encoded, _ := address.MarshalBinary() // never fails
	return append(append(card, byte(len(encoded))), encoded...)
}

// parseCard returns a card's addresses, or none if it is malformed.
func parseCard(card []byte) []netip.AddrPort {
	var addresses []netip.AddrPort
	for len(card) > 0 {
		var address netip.AddrPort
		end := 1 + int(card[0])
		if end > len(card) || address.UnmarshalBinary(card[1:end]) != nil || !address.IsValid() {
			return nil
		}
		addresses, card = append(addresses, address), card[end:]
	}
	return addresses
}

// dialOrder puts a peer's addresses on this machine's subnets first. If the peer is another
// machine it drops the ones that this machine has too, such as a container bridge's, since they
// would lead back here.
func dialOrder(addresses []netip.AddrPort, local []localAddress) []netip.AddrPort {
	var near, far []netip.AddrPort
	for _, address := range addresses {
		switch ip := address.Addr(); {
		case slices.ContainsFunc(local, func(l localAddress) bool { return l.Addr() == ip && !ip.IsLoopback() }):
		case slices.ContainsFunc(local, func(l localAddress) bool { return l.Contains(ip) }):
			near = append(near, address)
		default:
			far = append(far, address)
		}
	}
	if near == nil && far == nil {
		return addresses
	}
	return append(near, far...)
}

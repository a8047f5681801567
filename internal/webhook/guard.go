package webhook

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"syscall"
)

// Networks are the ranges of addresses, besides the public ones, that webhooks may reach.
type Networks []netip.Prefix

// ParseNetworks reads ranges in CIDR notation. A bare address is a range of one.
func ParseNetworks(typed []string) (networks Networks, err error) {
	for _, text := range typed {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		prefix, err := netip.ParsePrefix(text)
		if addr, notBare := netip.ParseAddr(text); notBare == nil {
			prefix, err = addr.Unmap().Prefix(addr.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not a range of addresses such as 10.20.0.0/16", text)
		}
		networks = append(networks, prefix)
	}
	return networks, nil
}

func prefixes(list string) Networks {
	networks, _ := ParseNetworks(strings.Fields(list)) // a test covers each entry
	return networks
}

var (
	// reserved has what IANA's special-purpose registries do not call globally reachable, the
	// multicast and tunnel ranges, and the one public address at which Azure serves its machines' metadata.
	reserved = prefixes(`
		0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
		192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
		2001::/23 2001:db8::/32 2002::/16 3fff::/20`)
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// An address in this range stands for the IPv4 address in its last four bytes.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

func (n Networks) contain(addr netip.Addr) bool {
	return slices.ContainsFunc(n, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// Allow reports whether a webhook may reach an address.
func (n Networks) Allow(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if nat64.Contains(addr) {
		bytes := addr.As16()
		addr = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return n.contain(addr) || (addr.Is4() || globalIPv6.Contains(addr)) && !reserved.contain(addr)
}

// guard is a net.Dialer's Control. It sees the very address that is about to be
// dialled, so a name cannot resolve to one address when checked and another when used.
func (n Networks) guard(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err == nil && !n.Allow(target.Addr()) {
		return fmt.Errorf("%s is not a public address, and ORDERLOCK_WEBHOOK_NETWORKS does not list it", target.Addr())
	}
	return err
}

package webhook

import (
	"net/netip"
	"strings"
	"testing"
)

// These tests dial nothing.

func wantAllowed(t *testing.T, n Networks, want bool, addresses string) {
	t.Helper()
	for text := range strings.FieldsSeq(addresses) {
		if got := n.Allow(netip.MustParseAddr(text)); got != want {
			t.Errorf("Allow(%s) with %v is %t", text, n, got)
		}
	}
}

func TestOnlyPublicAddressesAreAllowedByDefault(t *testing.T) {
	wantAllowed(t, nil, false, `
		0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.255.255.254 168.63.129.16 169.254.169.254 172.16.0.0 172.31.255.255
		192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
		:: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 100::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1
		2001::1 2001:db8::1 2001:db8::1%eth0 2002:7f00:1::1 3fff::1 5f00::1`)
	wantAllowed(t, nil, true, `
		1.0.0.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 168.63.129.17 172.15.255.255 172.32.0.0 198.20.0.0 223.255.255.255
		::ffff:11.0.0.1 64:ff9b::11.0.0.1 2001:200::1 2600::1`)
}

func TestListedNetworksAreAllowedToo(t *testing.T) {
	n, err := ParseNetworks([]string{"10.20.0.0/16", " 127.0.0.1", "", "fd12::/32 "})
	if err != nil {
		t.Fatal(err)
	}
	wantAllowed(t, n, true, "10.20.3.4 ::ffff:10.20.3.4 127.0.0.1 fd12::5 11.0.0.1")
	wantAllowed(t, n, false, "10.21.0.1 127.0.0.2 ::1 fd13::5 169.254.169.254")
	for _, text := range []string{"localhost", "10.0.0.0/33", "10.0.0/8"} {
		if _, err := ParseNetworks([]string{text}); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

package server

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Proxies are the networks whose X-Forwarded-For is believed.
type Proxies []netip.Prefix

// LoopbackProxies is the default: other hosts reach the default listen address only through a local proxy.
var LoopbackProxies = Proxies{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}

func (p Proxies) clientOf(r *http.Request) netip.Addr {
	client, _ := p.resolveClient(r)
	return client
}

// resolveClient returns the nearest address that is not a trusted proxy's, and the address that this client
// claims to forward for, if any. Each proxy appends its peer, so that second address may be forged.
func (p Proxies) resolveClient(r *http.Request) (client, forwardedFor netip.Addr) {
	client = parseAddress(r.RemoteAddr)
	for _, hops := range slices.Backward(r.Header["X-Forwarded-For"]) {
		for hops != "" {
			comma := strings.LastIndexByte(hops, ',')
			hop := parseAddress(strings.TrimSpace(hops[comma+1:]))
			if !hop.IsValid() || !slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(client) }) {
				return client, hop
			}
			client, hops = hop, hops[:max(comma, 0)]
		}
	}
	return client, netip.Addr{}
}

// parseAddress reads an address with or without a port, and returns the zero Addr for anything else.
func parseAddress(text string) netip.Addr {
	var address netip.Addr
	if strings.Count(text, ":") == 1 || strings.HasPrefix(text, "[") {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	} else {
		address, _ = netip.ParseAddr(text)
	}
	return address.Unmap().WithZone("")
}

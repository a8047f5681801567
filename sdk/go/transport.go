package orderlock

import (
	"net/http"
	"sync"
)

// maxIdleConnections is enough for a crowd of calls that go alone.
// http.DefaultTransport keeps two, and would open a connection for most of them.
const maxIdleConnections = 256

var standardTransport, _ = http.DefaultTransport.(*http.Transport)

// pooledTransport is shared, so a program that makes many clients leaves no connections behind.
var pooledTransport = sync.OnceValue(func() *http.Transport {
	transport := standardTransport.Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = maxIdleConnections, maxIdleConnections
	return transport
})

// defaultTransport respects a program's own replacement of http.DefaultTransport.
func defaultTransport() http.RoundTripper {
	if http.DefaultTransport != http.RoundTripper(standardTransport) {
		return http.DefaultTransport
	}
	return pooledTransport()
}

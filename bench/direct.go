package main

import (
	"bufio"
	"cmp"
	"net"
	"net/http"
)

// direct gives each client a connection that it writes and reads itself, as
// load generators do. The standard transport passes each request through two
// more goroutines, and on a small machine that time is taken from the server.
type direct [crowd]*bufio.ReadWriter

func (d *direct) roundTrip(c *client, request *http.Request) (*http.Response, error) {
	if d[c.index] == nil {
		conn, err := new(net.Dialer).DialContext(c.ctx, "tcp", request.URL.Host)
		if err != nil {
			return nil, err
		}
		d[c.index] = bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn))
	}
	conn := d[c.index]
	if err := cmp.Or(request.Write(conn.Writer), conn.Flush()); err != nil {
		return nil, err
	}
	return http.ReadResponse(conn.Reader, request)
}

// withDirectClient returns a trial of the same server and records, without the standard transport.
func (o *orderlock) withDirectClient(workload string, op func(*client) error) *trial {
	return &trial{workload: workload, contender: "Orderlock, direct client", clients: crowd, op: op, around: func() (func(), error) {
		o.direct = new(direct) // the collector closes the last round's connections
		return func() { o.direct = nil }, nil
	}}
}

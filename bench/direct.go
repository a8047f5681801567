package main

import (
	"bufio"
	"cmp"
	"net"
	"net/http"
)

// direct is the connection of a light client, which writes and reads it itself,
// as load generators do. The standard transport passes each request through two
// more goroutines, and on a small machine that time is taken from the server.
type direct struct {
	conn   net.Conn
	buffer *bufio.ReadWriter
}

func (d *direct) roundTrip(request *http.Request) (_ *http.Response, err error) {
	if d.conn == nil {
		if d.conn, err = new(net.Dialer).DialContext(request.Context(), "tcp", request.URL.Host); err != nil {
			return nil, err
		}
		d.buffer = bufio.NewReadWriter(bufio.NewReader(d.conn), bufio.NewWriter(d.conn))
	}
	if err := cmp.Or(request.Write(d.buffer.Writer), d.buffer.Flush()); err != nil {
		return nil, err
	}
	return http.ReadResponse(d.buffer.Reader, request)
}

func (d *direct) close() {
	if d.conn != nil {
		_ = d.conn.Close()
	}
}

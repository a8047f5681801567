package apitest

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// Client sends one actor's requests to one server. It is safe for concurrent use.
//
// A body may be nil, a string, []byte or io.Reader that is sent as it is, or
// any other value, which is encoded as JSON.
type Client struct {
	t       testing.TB
	server  *Server
	options []Option
}

// M is a JSON object, for bodies that are built from values.
type M = map[string]any

// As returns a client for the writer with this name.
func (s *Server) As(name string) *Client { return s.Bearer(s.Token(name, "writer")) }

// Admin returns a client for the admin key called "admin".
func (s *Server) Admin() *Client { return s.Bearer(s.Token("admin", "admin")) }

// Reader returns a client for the read-only key called "reader".
func (s *Server) Reader() *Client { return s.Bearer(s.Token("reader", "reader")) }

// Delegate returns a client for a writer that may send On-Behalf-Of.
func (s *Server) Delegate(name string) *Client {
	return s.Bearer(s.Token(name, "writer", "--delegate"))
}

// Bearer returns a client that presents this token.
func (s *Server) Bearer(token string) *Client {
	return s.Anonymous().With(Header("Authorization", "Bearer "+token))
}

// Anonymous returns a client that presents no token.
func (s *Server) Anonymous() *Client { return &Client{t: s.t, server: s} }

// With returns a copy that adds the options to every request.
func (c *Client) With(options ...Option) *Client {
	return &Client{t: c.t, server: c.server, options: slices.Concat(c.options, options)}
}

// For returns a copy that reports its failures to a subtest.
func (c *Client) For(t testing.TB) *Client {
	t.Helper()
	return &Client{t: t, server: c.server, options: c.options}
}

// Get sends a GET.
func (c *Client) Get(path string, options ...Option) *Response {
	c.t.Helper()
	return c.Do(http.MethodGet, path, nil, options...)
}

// Post sends a POST.
func (c *Client) Post(path string, body any, options ...Option) *Response {
	c.t.Helper()
	return c.Do(http.MethodPost, path, body, options...)
}

// Put sends a PUT.
func (c *Client) Put(path string, body any, options ...Option) *Response {
	c.t.Helper()
	return c.Do(http.MethodPut, path, body, options...)
}

// Patch sends a PATCH.
func (c *Client) Patch(path string, body any, options ...Option) *Response {
	c.t.Helper()
	return c.Do(http.MethodPatch, path, body, options...)
}

// Delete sends a DELETE.
func (c *Client) Delete(path string, options ...Option) *Response {
	c.t.Helper()
	return c.Do(http.MethodDelete, path, nil, options...)
}

// Do sends a request, which must get a response.
func (c *Client) Do(method, path string, body any, options ...Option) *Response {
	c.t.Helper()
	response, err := c.Try(c.t.Context(), method, path, body, options...)
	must(c.t, err)
	return response
}

// Try sends a request that may be cancelled or cut off. If a response comes, it
// fails the test by being a 500 or by departing from the OpenAPI document.
func (c *Client) Try(ctx context.Context, method, path string, body any, options ...Option) (*Response, error) {
	c.t.Helper()
	request, err := http.NewRequestWithContext(ctx, method, c.server.URL+path, c.reader(body))
	must(c.t, err)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for _, option := range slices.Concat(c.options, options) {
		option(request)
	}
	raw, err := c.server.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = raw.Body.Close() }()
	response := &Response{Status: raw.StatusCode, Header: raw.Header, t: c.t, request: request}
	if response.Body, err = io.ReadAll(raw.Body); err != nil {
		return nil, err
	}
	if err := conform(response); err != nil && (!c.server.foreign || raw.StatusCode == http.StatusInternalServerError) {
		c.t.Errorf("%v\n%v", err, response)
	}
	return response, nil
}

func (c *Client) reader(body any) io.Reader {
	switch body := body.(type) {
	case nil:
		return nil
	case string:
		return strings.NewReader(body)
	case []byte:
		return bytes.NewReader(body)
	case io.Reader:
		return body
	default:
		return bytes.NewReader(encode(c.t, body))
	}
}

func encode(t testing.TB, value any) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return text
}

func newHTTPClient() *http.Client {
	return &http.Client{
		Timeout:       patience,
		Transport:     &http.Transport{MaxIdleConnsPerHost: 256},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

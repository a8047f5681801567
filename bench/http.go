package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// transport serves the clients that are not light.
var transport = &http.Transport{MaxIdleConnsPerHost: 10_000, DisableCompression: true}

// service is an HTTP server, and how to be let in.
type service struct {
	url, authorization string
	pid                int
	// refused counts the answers that said "overloaded".
	refused atomic.Int64
}

// send returns the answer's ETag, and leaves its body in the client. Headers
// come as names and values. A refused precondition is errConflict.
func (s *service) send(c *client, method, path, body string, headers ...string) (string, error) {
	for {
		tag, err := s.sendOnce(c, method, path, body, headers)
		if !errors.Is(err, errOverloaded) {
			return tag, err
		}
		s.refused.Add(1)
		time.Sleep(time.Second) // as Retry-After asks
	}
}

func (s *service) sendOnce(c *client, method, path, body string, headers []string) (string, error) {
	request, err := http.NewRequestWithContext(c.ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header["Authorization"] = []string{s.authorization}
	if body != "" {
		request.Header["Content-Type"] = []string{"application/json"}
	}
	if c.minimal {
		request.Header["Prefer"] = []string{"return=minimal"}
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header[headers[i]] = headers[i+1 : i+2]
	}
	response, err := c.roundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	c.answer.Reset()
	switch _, err := c.answer.ReadFrom(response.Body); {
	case err != nil:
		return "", err
	case response.StatusCode == http.StatusPreconditionFailed:
		return "", errConflict
	case response.StatusCode == http.StatusServiceUnavailable && bytes.Contains(c.answer.Bytes(), []byte("Nothing was written")):
		return "", errOverloaded
	case response.StatusCode >= 400:
		return "", fmt.Errorf("%s %s: %s %.300s", method, path, response.Status, c.answer.Bytes())
	}
	return response.Header.Get("Etag"), nil
}

func (c *client) roundTrip(request *http.Request) (*http.Response, error) {
	if c.light {
		return c.direct.roundTrip(request)
	}
	return transport.RoundTrip(request)
}

// ordersAPI is the store behind GET and PATCH /orders/{id}. Record 0 is order 1.
type ordersAPI struct{ *service }

func orderPath(record int) string { return "/orders/" + strconv.Itoa(record+1) }

func (s ordersAPI) put(c *client, record int, tag string, counter int64) (string, error) {
	return s.send(c, http.MethodPatch, orderPath(record), noteBody(counter), "If-Match", tag)
}

func noteBody(counter int64) string { return `{"note":"` + strconv.FormatInt(counter, 10) + `"}` }

func (s ordersAPI) get(c *client, record int) (string, error) {
	return s.send(c, http.MethodGet, orderPath(record), "")
}

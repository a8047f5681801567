package api_test

import (
	"os"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

type M = apitest.M

// start gives a parallel test a server of its own, and clerk-a's client.
func start(t *testing.T, options ...apitest.ServeOption) (*apitest.Server, *apitest.Client) {
	t.Helper()
	t.Parallel()
	s := apitest.Start(t, options...)
	return s, s.As("clerk-a")
}

// create makes an order of two lines, which come to 2000.
func create(c *apitest.Client, more ...M) *apitest.Response {
	return c.Post("/orders", apitest.Order(2, more...)).Want(201)
}

// at makes a write conditional on the version in an earlier answer.
func at(loaded *apitest.Response) apitest.Option { return apitest.IfMatch(loaded.ETag()) }

// unchanged fails unless a created aggregate still reads as it did.
func unchanged(c *apitest.Client, created *apitest.Response) {
	c.Get(created.Location()).Want(200).Has("", created.Object())
}

func TestSQLPage(t *testing.T) {
	s, _ := start(t)
	s.RunPage("docs/sql.md")
}

func TestAPIPage(t *testing.T) {
	s, _ := start(t)
	s.RunPage("docs/api.md")
}

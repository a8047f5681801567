package extended

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// change is an item of the feed or of a list of revisions.
type change struct {
	Kind    string   `json:"kind"`
	ID      int64    `json:"id"`
	Version int64    `json:"version"`
	ETag    string   `json:"etag"`
	Action  string   `json:"action"`
	Paths   []string `json:"paths"`
}

func (s *shop) feedEnd() string {
	return s.first.Get("/changes?after=now").Want(200).Str("next_cursor")
}

// feed returns every change since the test or subtest began.
func (s *shop) feed() []change {
	s.t.Helper()
	var all []change
	for cursor := s.cursor; ; {
		page := s.second.Get("/changes?after=" + cursor).Want(200)
		if page.Len("items") == 0 {
			return all
		}
		all, cursor = append(all, apitest.At[[]change](page, "items")...), page.Str("next_cursor")
	}
}

// history returns an aggregate's revisions, which must have no gap and be the same in the feed.
func (s *shop) history(path string) []change {
	s.t.Helper()
	revisions := apitest.At[[]change](s.first.Get(path+"/revisions").Want(200), "items")
	announced := slices.DeleteFunc(s.feed(), func(c change) bool { return fmt.Sprintf("/%ss/%d", c.Kind, c.ID) != path })
	if len(announced) != len(revisions) {
		s.t.Fatalf("%s has the revisions %v, but the feed has %v", path, revisions, announced)
	}
	for i, revision := range revisions {
		revision.Kind, revision.ID = announced[i].Kind, announced[i].ID
		if revision.Version != int64(i+1) || !reflect.DeepEqual(revision, announced[i]) {
			s.t.Errorf("revision %d of %s is %v, and in the feed it is %v", i+1, path, revision, announced[i])
		}
	}
	return revisions
}

// tableQueries read the members that these tests change, keyed by their paths in an answer.
var tableQueries = map[string]string{
	"orders": `SELECT jsonb_build_object('etag', format('"%s.%s"', version, tag), 'status', status, 'note', note,
			'metadata', metadata, 'shipping', shipping, 'discount', discount,
			'payments.*.id', ARRAY(SELECT id FROM payments WHERE order_id = o.id ORDER BY position, id),
			'lines.*.id', ARRAY(SELECT id FROM order_lines WHERE order_id = o.id ORDER BY position, id),
			'lines.*.name', ARRAY(SELECT name FROM order_lines WHERE order_id = o.id ORDER BY position, id),
			'lines.*.quantity', ARRAY(SELECT quantity FROM order_lines WHERE order_id = o.id ORDER BY position, id))
		FROM orders o WHERE id = $1`,
	"customers": `SELECT jsonb_build_object('etag', format('"%s.%s"', version, tag), 'name', name, 'email', email,
			'metadata', metadata, 'tax_rate_ppm', tax_rate_ppm,
			'addresses.*.city', ARRAY(SELECT city FROM customer_addresses WHERE customer_id = c.id ORDER BY position, id))
		FROM customers c WHERE id = $1`,
}

// current returns an aggregate, on which both servers, the tables, the latest
// revision and the feed must agree.
func (s *shop) current(path string) *response {
	s.t.Helper()
	got := s.first.Get(path).Want(200)
	s.second.Get(path).Want(200).Has("", got.Get("")).Has("etag", got.ETag())
	s.second.Get(fmt.Sprint(path, "/revisions/", got.Int("version"))).Want(200).Has("", got.Get(""))
	for member, stored := range apitest.Scalar[M](s.Env, tableQueries[strings.Split(path, "/")[1]], got.Int("id")) {
		got.Has(member, stored)
	}
	history := s.history(path)
	return got.Has("etag", history[len(history)-1].ETag)
}

// wantCurrent fails the test unless an answer shows its aggregate as it is now.
func (s *shop) wantCurrent(answer *response) *response {
	s.t.Helper()
	return s.current(pathOf(answer)).Has("", answer.Get("")).Has("etag", answer.ETag())
}

// wantPaths fails the test unless the latest revision changed just these paths.
func (s *shop) wantPaths(path string, want ...string) {
	s.t.Helper()
	history := s.history(path)
	got := history[len(history)-1].Paths
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		s.t.Errorf("the latest revision of %s changed %v, want %v", path, got, want)
	}
}

// wantDeleted fails the test unless the aggregate is gone, and its history ends by saying so.
func (s *shop) wantDeleted(path string) {
	s.t.Helper()
	s.first.Get(path).Want(410, "deleted")
	s.second.Get(path).Want(410, "deleted")
	if history := s.history(path); history[len(history)-1].Action != "deleted" {
		s.t.Errorf("the history of %s ends with no deletion: %v", path, history)
	}
}

// wantSame fails the test if a query's result is not what it was before.
func (s *shop) wantSame(query, before string) {
	s.t.Helper()
	if now := apitest.Scalar[string](s.Env, query); now != before {
		s.t.Errorf("the tables held\n%s\nand now hold\n%s", before, now)
	}
}

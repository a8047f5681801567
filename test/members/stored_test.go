package members

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// subject is one member under test.
type subject struct {
	holder
	member    *aggregate.Declaration
	tableName string

	t    *testing.T
	conn *pgx.Conn
	// reader's server takes no writes, so it loads each version from the tables.
	writer, reader *apitest.Client
}

// The members take turns, so that a lone write shares its UPDATE with no other.
func TestEveryStoredMember(t *testing.T) {
	t.Parallel()
	env := apitest.New(t)
	conn, writer, reader := env.Conn(), env.Serve().As("clerk-a"), env.Serve().As("clerk-b")
	for _, kind := range kinds {
		for _, h := range holdersOf(kind) {
			table, _ := h.table(t, env)
			for _, member := range h.columns() {
				step := func(name string, run func(*subject)) {
					t.Run(h.name()+"."+member.Name+"/"+name, func(t *testing.T) {
						run(&subject{h, member, table, t, conn, writer.For(t), reader.For(t)})
					})
				}
				step("create", (*subject).testCreate)
				step("script", (*subject).testScript)
				if member.Writable() {
					step("lone write", (*subject).testLoneWrite)
					step("transaction", (*subject).testTransaction)
				}
				if member.Writable() && !h.has(aggregate.ByRouteOnly) {
					step("replace", (*subject).testReplace)
				}
			}
		}
	}
}

func (s *subject) testCreate() {
	for _, v := range []variant{before, after} {
		value := s.value(v)
		created := s.create(value)
		if !s.member.Writable() {
			value = created.Get(s.at(created, s.member.Name))
		}
		s.wantStored(created, value)
	}
}

func (s *subject) testLoneWrite() {
	values := []any{s.value(after)}
	if property := s.readSchema().Properties[s.member.Name]; property != nil && property.Value.Nullable {
		values = append(values, nil)
	}
	for _, value := range values {
		old := s.create(s.value(before))
		method, path, body := s.write(old, value)
		answer := s.writer.Do(method, path, body, apitest.IfMatch(old.ETag())).Want(200)
		s.wantChanged(old, value).Has("", answer.Get(""))
	}
}

func (s *subject) testTransaction() {
	var olds []*response
	var values []any
	var writes []M
	for range 2 {
		old, value := s.create(s.value(before)), s.value(after)
		method, path, body := s.write(old, value)
		olds, values = append(olds, old), append(values, value)
		writes = append(writes, M{"method": method, "path": path, "if_match": old.ETag(), "body": body})
	}
	answer := s.writer.Post("/transactions", M{"writes": writes}).Want(200)
	for i, old := range olds {
		s.wantChanged(old, values[i]).Has("", answer.Get(fmt.Sprintf("results.%d.body", i)))
	}
}

func (s *subject) testReplace() {
	old, value := s.create(s.value(before)), s.value(after)
	body := old.Object()
	if s.list == nil {
		body[s.member.Name] = value
	} else {
		body[s.listName()] = s.editedRows(old, value)
	}
	answer := s.writer.Put(old.Location(), body, apitest.IfMatch(old.ETag())).Want(200)
	s.wantChanged(old, value).Has("", answer.Get(""))
}

func (s *subject) testScript() {
	old, value := s.create(s.value(before)), s.value(after)
	if !s.onRow("UPDATE %[1]s t SET %[2]q = %[3]s WHERE id::text = $1 RETURNING true", old, value) {
		s.t.Fatal("the script changed no row")
	}
	s.writer.Get(old.Location()).Has("", s.wantChanged(old, value).Get(""))
}

func (s *subject) value(v variant) any {
	if s.member.Writable() {
		return s.sample(s.name(), s.member.Name, s.createSchema(), v)
	}
	return s.sample(s.name(), s.member.Name, s.readSchema(), v)
}

func (s *subject) create(value any) *response {
	return s.writer.Post(s.kind.Path(), s.body(value)).Want(201)
}

// write returns the narrowest request that gives the member a value. Where rows are never edited, it adds one.
func (s *subject) write(old *response, value any) (method, path string, body M) {
	switch {
	case s.list == nil:
		return "PATCH", old.Location(), M{s.member.Name: value}
	case s.has(aggregate.ByRouteOnly):
		return "POST", old.Location() + "/" + s.listName(), s.row(value)
	case s.has(aggregate.Routed):
		return "PATCH", old.Location() + "/" + s.listName() + "/" + s.id(old), M{s.member.Name: value}
	default:
		return "PATCH", old.Location(), M{s.listName(): s.editedRows(old, value)}
	}
}

func (s *subject) editedRows(old *response, value any) []M {
	rows := apitest.At[[]M](old, s.listName())
	rows[len(rows)-1][s.member.Name] = value
	return rows
}

// at returns where an answer has a member of the root, or of the last row.
func (s *subject) at(answer *response, member string) string {
	if s.list == nil {
		return member
	}
	return fmt.Sprint(s.listName(), ".", answer.Len(s.listName())-1, ".", member)
}

func (s *subject) id(answer *response) string { return fmt.Sprint(answer.Get(s.at(answer, "id"))) }

// onRow runs SQL that yields a boolean. The format gets the table, the column and
// the value as that column's type, and $1 is the id of the member's row.
func (s *subject) onRow(format string, answer *response, value any) (result bool) {
	s.t.Helper()
	sql := fmt.Sprintf(format, s.tableName, s.member.Name, fmt.Sprintf("(jsonb_populate_record(t, $2)).%q", s.member.Name))
	if err := s.conn.QueryRow(s.t.Context(), sql, s.id(answer), M{s.member.Name: value}).Scan(&result); err != nil {
		s.t.Fatal(err)
	}
	return result
}

// wantStored checks that an answer, the column, the other server and the history all have the value.
func (s *subject) wantStored(answer *response, value any) {
	s.t.Helper()
	answer.Has(s.at(answer, s.member.Name), value)
	if !s.onRow("SELECT t.%[2]q IS NOT DISTINCT FROM %[3]s FROM %[1]s t WHERE id::text = $1", answer, value) {
		s.t.Errorf("the column %s.%s does not hold %v", s.tableName, s.member.Name, value)
	}
	path := fmt.Sprint(s.kind.Path(), "/", answer.Int("id"))
	s.reader.Get(path).Want(200).Has("", answer.Get(""))
	s.reader.Get(fmt.Sprint(path, "/revisions/", answer.Int("version"))).Want(200).Has("", answer.Get(""))
}

// wantChanged checks that one new version has changed the member and nothing else, and returns that version.
func (s *subject) wantChanged(old *response, value any) *response {
	s.t.Helper()
	now := s.reader.Get(old.Location()).Want(200).Has("version", 2)
	s.wantStored(now, value)
	s.reader.Get(old.Location()+"/revisions/1").Want(200).Has("", old.Get(""))

	path := "/" + s.member.Name
	if object, ok := value.(M); ok && object[mapKey] != nil {
		path += "/" + mapKey
	}
	if s.list != nil {
		if s.has(aggregate.WholeRows) || s.id(now) != s.id(old) {
			path = ""
		}
		path = "/" + s.listName() + "/" + s.id(now) + path
	}
	s.reader.Get(old.Location()+"/revisions").Want(200).Has("items.1.paths", []string{path})
	return now
}

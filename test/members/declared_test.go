package members

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// What roots and rows have without declaring it.
var (
	rootProperties = []string{"id", "version", "etag", "created_by", "created_at", "modified_by", "modified_via", "modified_at"}
	rootColumns    = []string{"id", "version", "tag", "created_by", "created_at", "modified_by", "modified_via", "modified_at", "leased_until"}
)

func TestTheSpecHasJustTheDeclaredMembers(t *testing.T) {
	t.Parallel()
	for _, kind := range kinds {
		for _, h := range holdersOf(kind) {
			t.Run(h.name(), func(t *testing.T) {
				shown, summary := []string{"id"}, slices.Clone(rootProperties)
				if h.list == nil {
					shown = slices.Clone(rootProperties)
				}
				for _, m := range h.members() {
					if shown = append(shown, m.Declared().Name); m.Declared().Has(aggregate.InSummary) {
						summary = append(summary, m.Declared().Name)
					}
				}
				wantSame(t, "the schema for reading", slices.Collect(maps.Keys(h.readSchema().Properties)), shown)
				if h.list == nil {
					item := answerSchema(kind.Path()).Properties["items"].Value.Items.Value
					wantSame(t, "the schema for lists, with include=full", slices.Collect(maps.Keys(item.Properties)), shown)
					wantSame(t, "what the schema for lists requires", append(slices.Clone(item.Required), "modified_via"), summary)
				}
				for route, body := range h.writeSchemas() {
					checkBody(t, h, route, body, shown)
				}
			})
		}
	}
}

// checkBody wants every writable member in a body's schema, and nothing that an answer does not show.
func checkBody(t *testing.T, h holder, route string, body *schema, shown []string) {
	t.Helper()
	for _, m := range h.members() {
		d := m.Declared()
		patchable := !d.Has(aggregate.ByRouteOnly) || route != "PATCH "+h.kind.Path()+"/{id}"
		if d.Writable() && patchable && body.Properties[d.Name] == nil {
			t.Errorf("the body of %s lacks %s", route, d.Name)
		}
	}
	for name := range body.Properties {
		if !slices.Contains(shown, name) {
			t.Errorf("the body of %s has %s, which is not declared", route, name)
		}
	}
}

func TestTheTablesHaveJustTheDeclaredMembers(t *testing.T) {
	t.Parallel()
	env := apitest.New(t)
	var tables []string
	for _, kind := range kinds {
		for _, h := range holdersOf(kind) {
			table, parent := h.table(t, env)
			tables = append(tables, table)
			var members []string
			for _, d := range h.columns() {
				members = append(members, d.Name)
			}
			bookkeeping := rootColumns
			if h.list != nil {
				members, bookkeeping = append(members, "id"), []string{parent, "position"}
			}
			wantSame(t, "the table "+table, apitest.Scalar[[]string](env,
				"SELECT array_agg(attname::text) FROM pg_attribute WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped", table),
				slices.Concat(members, bookkeeping))
			wantSame(t, "version_aggregate's list for "+table,
				apitest.Scalar[[]string](env, "SELECT ARRAY(SELECT jsonb_object_keys(stored_members(NULL::"+table+")))"), members)
		}
	}
	wantSame(t, "the list of versioned tables", apitest.Scalar[[]string](env, "SELECT versioned_tables()::text[]"), tables)
}

func wantSame(t *testing.T, place string, got, declared []string) {
	t.Helper()
	for _, name := range declared {
		if !slices.Contains(got, name) {
			t.Errorf("%s lacks %s", place, name)
		}
	}
	for _, name := range got {
		if !slices.Contains(declared, name) {
			t.Errorf("%s has %s, which is not declared", place, name)
		}
	}
}

// Old rows take a new column's default, and old revisions the declared one. So the two must be the same.
func TestEachColumnHasTheDeclaredDefault(t *testing.T) {
	t.Parallel()
	env := apitest.New(t)
	client := env.Serve().As("clerk-a")
	for _, kind := range kinds {
		for _, h := range holdersOf(kind) {
			table, _ := h.table(t, env)
			for _, member := range h.columns() {
				column := apitest.Scalar[string](env, `SELECT coalesce(column_default, 'NULL') FROM information_schema.columns
					WHERE table_schema = current_schema() AND table_name = $1 AND column_name = $2`, table, member.Name)
				s := &subject{h, member, table, t, nil, client, client}
				_, given := s.least(h)[member.Name]
				if given || !member.Writable() || strings.HasSuffix(column, "()") {
					continue
				}
				body := s.body(nil)
				if delete(body, member.Name); h.list != nil {
					body = s.body(nil)
					body[h.listName()] = []M{s.least(h)}
				}
				created := client.Post(kind.Path(), body).Want(201)
				created.Has(s.at(created, member.Name), apitest.Scalar[any](env, "SELECT jsonb_build_array("+column+") -> 0"))
			}
		}
	}
}

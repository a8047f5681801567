// Package members takes every declared member of every kind through all the places that
// must know it. It keeps no list of members, so a new one is tested once it is declared.
package members

import (
	"os"
	"regexp"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/customers"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

type (
	M        = apitest.M
	response = apitest.Response
	schema   = openapi3.Schema
)

var kinds = aggregate.Kinds{customers.Kind, orders.Kind}

// holder is what has members: a kind's root, or the rows of one of its lists.
type holder struct {
	kind *aggregate.Kind
	// list is nil for the root.
	list aggregate.List
}

func holdersOf(kind *aggregate.Kind) []holder {
	holders := []holder{{kind: kind}}
	for _, list := range kind.Lists {
		holders = append(holders, holder{kind, list})
	}
	return holders
}

func (h holder) name() string {
	if h.list == nil {
		return h.kind.Name
	}
	return h.list.RowName()
}

func (h holder) listName() string { return h.list.Declared().Name }

func (h holder) has(traits aggregate.Traits) bool {
	return h.list != nil && h.list.Declared().Has(traits)
}

func (h holder) members() []aggregate.Member {
	if h.list == nil {
		return h.kind.Members()
	}
	return h.list.RowMembers()
}

// columns returns the members that have a column in the holder's table.
func (h holder) columns() (columns []*aggregate.Declaration) {
	for _, m := range h.members() {
		if _, isList := m.(aggregate.List); !isList && m.Declared().Stored() {
			columns = append(columns, m.Declared())
		}
	}
	return columns
}

// table returns the holder's table and, for rows, the column that names their root.
// It learns them from what version_aggregate has set up.
func (h holder) table(t *testing.T, env *apitest.Env) (table, parent string) {
	t.Helper()
	if h.list == nil {
		return apitest.Scalar[string](env, "SELECT root::text FROM versioned_roots() WHERE kind::text = $1", h.kind.Name), ""
	}
	source := apitest.Scalar[string](env, "SELECT prosrc FROM pg_proc WHERE proname = $1", h.kind.Name+"_document")
	found := regexp.MustCompile(`'` + h.listName() + `', ARRAY\(.*? FROM (\S+) c WHERE c\.(\S+) `).FindStringSubmatch(source)
	if found == nil {
		t.Fatalf("no call of version_aggregate names the list %s", h.listName())
	}
	return found[1], found[2]
}

// within returns the part of an aggregate's schema that describes the holder. It is empty if there is none.
func (h holder) within(root *schema) *schema {
	if h.list == nil {
		return root
	}
	if list := root.Properties[h.listName()]; list != nil && list.Value.Items != nil {
		return list.Value.Items.Value
	}
	return &schema{}
}

func (h holder) readSchema() *schema { return h.within(answerSchema(h.kind.Path() + "/{id}")) }

func (h holder) createSchema() *schema { return h.within(bodySchema("POST", h.kind.Path())) }

// writeSchemas returns the schema of each body that can hold the holder's members, by its route.
func (h holder) writeSchemas() map[string]*schema {
	root := h.kind.Path() + "/{id}"
	schemas := map[string]*schema{"POST " + h.kind.Path(): h.createSchema(), "PUT " + root: h.within(bodySchema("PUT", root))}
	if !h.has(aggregate.ByRouteOnly) {
		schemas["PATCH "+root] = h.within(bodySchema("PATCH", root))
	}
	if h.has(aggregate.Routed) {
		rows := root + "/" + h.listName()
		schemas["POST "+rows] = bodySchema("POST", rows)
		if !h.has(aggregate.ByRouteOnly) {
			schemas["PATCH "+rows+"/{row}"] = bodySchema("PATCH", rows+"/{row}")
		}
	}
	return schemas
}

func answerSchema(path string) *schema {
	return apitest.Spec().Paths.Find(path).Get.Responses.Status(200).Value.Content.Get("application/json").Schema.Value
}

// bodySchema is empty for a route that the document lacks.
func bodySchema(method, path string) *schema {
	item := apitest.Spec().Paths.Find(path)
	if item == nil || item.GetOperation(method) == nil {
		return &schema{}
	}
	return item.GetOperation(method).RequestBody.Value.Content.Get("application/json").Schema.Value
}

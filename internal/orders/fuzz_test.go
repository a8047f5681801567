package orders_test

import (
	"regexp"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/problem"
)

// mergePatch is the algorithm as RFC 7396 gives it.
func mergePatch(target, patch any) any {
	members, ok := patch.(map[string]any)
	if !ok {
		return patch
	}
	result, ok := target.(map[string]any)
	if !ok {
		result = map[string]any{}
	}
	for name, value := range members {
		if value == nil {
			delete(result, name)
		} else {
			result[name] = mergePatch(result[name], value)
		}
	}
	return result
}

// FuzzPatch holds PATCH to its definition: whatever it accepts has the effect of
// merging it into the order's JSON, and sending that by PUT.
func FuzzPatch(f *testing.F) {
	for _, seed := range []string{
		`{"note":"x","discount":1.0}`, `{"metadata":{"a":null,"c/~":"d"}}`, `{"shipping_address":{"city":null,"country":"US"}}`,
		`{"billing_address":{},"customer_id":3,"status":"confirmed"}`, `{"lines":[{"sku":"B","quantity":1,"unit_price":0}]}`,
		`{"metadata":null,"reference":"\u0000"}`, `[{"note":1}]`, `{"note":"a","note":"b"}`, `{"shipping":1e400}`,
	} {
		f.Add([]byte(seed))
	}
	base, err := aggregate.Create(jsonbody.Body(`{"currency":"USD","note":"n","metadata":{"a":"b"},"shipping_address":{"city":"c"},
		"lines":[{"sku":"A","quantity":2,"unit_price":5}],"placed_at":"2020-01-02T03:04:05Z"}`)).On(orders.Kind.New(), aggregate.Author{})
	if err != nil {
		f.Fatal(err)
	}
	*aggregate.MetaOf(base) = aggregate.Meta{ID: 1, Tag: etag.Tag{Version: 1, Nonce: "a"}}
	stored := aggregate.NewSnapshot(base)

	f.Fuzz(func(t *testing.T, data []byte) {
		var patched aggregate.Aggregate
		body, err := jsonbody.Check(data)
		if err == nil {
			patched, err = aggregate.Patch(body).On(base, aggregate.Author{})
		}
		var target, patch any
		if problem.From(err) != nil || json.Unmarshal(data, &patch) != nil { // the last for a number past any float, in an ignored member
			return
		}
		_ = json.Unmarshal(stored.JSON(), &target)
		whole, _ := json.Marshal(mergePatch(target, patch))
		replaced, err := aggregate.Replace(whole).On(base, aggregate.Author{})
		if err != nil {
			t.Fatalf("PATCH takes %s, but PUT refuses %s: %v", data, whole, err)
		}
		// The result also goes through the JSON that the history stores.
		recorded := orders.Kind.New()
		if err := aggregate.SetStored(recorded, aggregate.StoredJSON(patched)); err != nil {
			t.Fatal(err)
		}
		if changes := aggregate.Diff(recorded, replaced); len(changes) > 0 && !emptyList.Match(data) {
			t.Fatalf("after %s, PATCH and PUT differ in %v", data, aggregate.Paths(changes))
		}
	})
}

// Where an object belongs, this is read as {} and not as the RFC has it.
var emptyList = regexp.MustCompile(`\[\s*\]`)

package api_test

import (
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/orderlock/orderlock/api"
)

func load(t *testing.T) *openapi3.T {
	t.Helper()
	spec, err := openapi3.NewLoader().LoadFromData(api.Spec)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestSpecAndItsExamplesAreValid(t *testing.T) {
	if err := load(t).Validate(t.Context(), openapi3.EnableExamplesValidation()); err != nil {
		t.Fatal(err)
	}
}

// A generated client would send a default, and so overwrite what its caller left alone.
func TestPatchesNeitherRequireNorDefaultAMember(t *testing.T) {
	for path, item := range load(t).Paths.Map() {
		if item.Patch != nil {
			checkPatch(t, path, item.Patch.RequestBody.Value.Content.Get("application/merge-patch+json").Schema.Value)
		}
	}
}

func checkPatch(t *testing.T, place string, schema *openapi3.Schema) {
	t.Helper()
	if schema.Default != nil || len(schema.Required) > 0 {
		t.Errorf("%s has the default %v and requires %v", place, schema.Default, schema.Required)
	}
	for name, member := range schema.Properties {
		checkPatch(t, place+" "+name, member.Value)
	}
}

func TestWhatWasReadCanBeSentBack(t *testing.T) {
	components := load(t).Components
	for _, kind := range []string{"Order", "Customer"} {
		read := components.Examples[kind].Value.Value
		if err := components.Schemas[kind+"Replace"].Value.VisitJSON(read); err != nil {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

// swagger-typescript-api reads no body from a response that is a $ref.
func TestSuccessesAreWrittenOutInTheirOperations(t *testing.T) {
	for path, item := range load(t).Paths.Map() {
		for method, operation := range item.Operations() {
			for status, response := range operation.Responses.Map() {
				if status[0] == '2' && response.Ref != "" {
					t.Errorf("the %s of %s %s refers to %s", status, method, path, response.Ref)
				}
			}
		}
	}
}

func TestAListsItemMayBeASummaryOrWhole(t *testing.T) {
	schemas := load(t).Components.Schemas
	for _, kind := range []string{"Order", "Customer"} {
		for member := range schemas[kind].Value.Properties {
			if schemas[kind+"Summary"].Value.Properties[member] == nil {
				t.Errorf("%sSummary lacks %s, which include=full adds", kind, member)
			}
		}
	}
}

func TestAFeedItemsDocumentIsEitherKindOrNull(t *testing.T) {
	components := load(t).Components
	for _, document := range []any{components.Examples["Order"].Value.Value, components.Examples["Customer"].Value.Value, nil} {
		if err := components.Schemas["FeedDocument"].Value.VisitJSON(document); err != nil {
			t.Error(err)
		}
	}
}

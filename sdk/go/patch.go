package orderlock

import (
	"maps"

	"github.com/oapi-codegen/nullable"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// Set gives a member of a patch this value. A member that is left alone is not sent.
func Set[T any](value T) nullable.Nullable[T] { return nullable.NewNullableWithValue(value) }

// Null empties a member of a patch.
func Null[T any]() nullable.Nullable[T] { return nullable.NewNullNullable[T]() }

// EditableLines copies lines that were read, with every writable member, into
// the form that a patch takes. A patch replaces the whole list, so edit this copy.
func EditableLines(lines []api.Line) []api.LineCreate {
	editable := make([]api.LineCreate, len(lines))
	for i, line := range lines {
		metadata := make(api.MetadataInput, len(line.Metadata))
		for key, value := range line.Metadata {
			metadata[key] = &value
		}
		editable[i] = api.LineCreate{
			ID:         &line.ID,
			Sku:        &line.Sku,
			Name:       Set(line.Name),
			Quantity:   line.Quantity,
			Unit:       Set(line.Unit),
			UnitPrice:  line.UnitPrice,
			PricePer:   Set(line.PricePer),
			Discount:   Set(line.Discount),
			TaxRatePpm: maps.Clone(line.TaxRatePpm),
			Metadata:   Set(metadata),
		}
	}
	return editable
}

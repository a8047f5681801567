package orderlock

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// OrderFilter chooses orders. Its fields combine, and one that is left alone chooses all.
type OrderFilter struct {
	// Status and PaymentStatus each match any of their values. An empty list that is not nil is refused.
	Status        []api.OrderStatus
	PaymentStatus []api.PaymentStatus
	CustomerID    *int64
	Reference     *string
	// SKU matches an order that has a line with it.
	SKU *string
	// MetadataKey and MetadataValue are given together.
	MetadataKey, MetadataValue *string
	// PlacedFrom and ModifiedFrom include their instant, and PlacedBefore does not.
	PlacedFrom, PlacedBefore, ModifiedFrom time.Time
	// Prefix is the start of the order's reference or email, or of its customer's
	// name or email, in any letter case.
	Prefix *string
	// ByPlacedAt sorts by that time in place of the id.
	ByPlacedAt bool
	Descending bool
	// PageSize is the most orders that one request of a list fetches.
	PageSize int
}

// CustomerFilter chooses customers. Its fields combine, and one that is left alone chooses all.
type CustomerFilter struct {
	// Email is a whole email, in any letter case.
	Email *string
	// Prefix is the start of a name or an email, in any letter case.
	Prefix     *string
	Descending bool
	// PageSize is the most customers that one request fetches.
	PageSize int
}

func (f OrderFilter) query() url.Values {
	query := pageQuery(f.Descending, f.PageSize)
	setList(query, "status", f.Status)
	setList(query, "payment_status", f.PaymentStatus)
	setGiven(query, "customer_id", f.CustomerID)
	setGiven(query, "reference", f.Reference)
	setGiven(query, "sku", f.SKU)
	setGiven(query, "metadata_key", f.MetadataKey)
	setGiven(query, "metadata_value", f.MetadataValue)
	setTime(query, "placed_from", f.PlacedFrom)
	setTime(query, "placed_before", f.PlacedBefore)
	setTime(query, "modified_from", f.ModifiedFrom)
	setGiven(query, "q", f.Prefix)
	if f.ByPlacedAt {
		query.Set("order_by", "placed_at")
	}
	return query
}

func (f CustomerFilter) query() url.Values {
	query := pageQuery(f.Descending, f.PageSize)
	setGiven(query, "email", f.Email)
	setGiven(query, "q", f.Prefix)
	return query
}

func pageQuery(descending bool, size int) url.Values {
	query := url.Values{}
	if descending {
		query.Set("sort", "desc")
	}
	if size != 0 {
		query.Set("limit", strconv.Itoa(size))
	}
	return query
}

func setGiven[T string | int64](query url.Values, name string, value *T) {
	if value != nil {
		query.Set(name, fmt.Sprint(*value))
	}
}

func setList[T ~string](query url.Values, name string, values []T) {
	if values == nil {
		return
	}
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	query.Set(name, strings.Join(words, ","))
}

func setTime(query url.Values, name string, value time.Time) {
	if !value.IsZero() {
		query.Set(name, value.UTC().Format(time.RFC3339Nano))
	}
}

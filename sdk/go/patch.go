package orderlock

import "github.com/oapi-codegen/nullable"

// Set gives a member of a patch this value. A member that is left alone is not sent.
func Set[T any](value T) nullable.Nullable[T] { return nullable.NewNullableWithValue(value) }

// Null empties a member of a patch.
func Null[T any]() nullable.Nullable[T] { return nullable.NewNullNullable[T]() }

// Package lists has what the standard slices package lacks.
package lists

// Map returns the value of f for each item.
func Map[T, V any](items []T, f func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = f(item)
	}
	return values
}

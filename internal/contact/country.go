package contact

import (
	"slices"

	"golang.org/x/text/language"
)

// These countries split up, so the library knows no one successor to replace them with.
var withdrawnCountries = []string{"AN", "CS", "NT", "SU", "YU"}

// isCountry reports whether code is an assigned ISO 3166-1 alpha-2 code, or XK,
// which carriers use for Kosovo. Codes that are only reserved have no UN number.
func isCountry(code string) bool {
	region, err := language.ParseRegion(code)
	return err == nil && region.IsCountry() && region.Canonicalize().String() == code && region.M49() != 0 &&
		!slices.Contains(withdrawnCountries, code)
}

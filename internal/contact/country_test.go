package contact

import "testing"

func TestCountriesAreThoseOfISO3166(t *testing.T) {
	count := 0
	for first := 'A'; first <= 'Z'; first++ {
		for second := 'A'; second <= 'Z'; second++ {
			if isCountry(string([]rune{first, second})) {
				count++
			}
		}
	}
	if count != 249+1 {
		t.Errorf("%d codes are countries, want the 249 assigned ones and XK", count)
	}
	for code, want := range map[string]bool{
		"US": true, "GB": true, "SS": true, "XK": true, "UK": false, "ZZ": false, "EU": false, "DD": false, "us": false, "USA": false, "840": false,
	} {
		if isCountry(code) != want {
			t.Errorf("isCountry(%q) is %t", code, !want)
		}
	}
}

package signin

import "testing"

func TestOnlyWholeAndSecureSettingsPass(t *testing.T) {
	for config, valid := range map[Config]bool{
		{}: true,
		{Issuer: "https://id.example/realm", Audience: "orders"}: true,
		{Issuer: "http://127.0.0.1:9000", Audience: "orders"}:    true,
		{Issuer: "http://localhost:9000", Audience: "orders"}:    true,
		{Issuer: "http://id.example", Audience: "orders"}:        false,
		{Issuer: "id.example", Audience: "orders"}:               false,
		{Issuer: "https://id.example"}:                           false,
		{Audience: "orders"}:                                     false,
		{ClientID: "console"}:                                    false,
	} {
		if err := config.Check(); (err == nil) != valid {
			t.Errorf("%+v: %v", config, err)
		}
	}
}

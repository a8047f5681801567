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

func TestTheActorIsTheFirstClaimThatATokenHas(t *testing.T) {
	for _, c := range []struct {
		claims map[string]any
		want   string
	}{
		{map[string]any{"sub": "7", "email": "clerk-a@example.com"}, "clerk-a@example.com"},
		{map[string]any{"sub": "warehouse"}, "warehouse"},
		{map[string]any{"sub": "7", "email": "clerk-a@example.com", "email_verified": false}, ""},
		{map[string]any{"sub": 7.0}, ""},
	} {
		if got, err := actorOf(c.claims, "email, sub"); got != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%v gives %q, %v", c.claims, got, err)
		}
	}
}

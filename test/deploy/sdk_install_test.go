//go:build deploy

package deploy

import (
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestTheSDKsInstallAsTheManualSays(t *testing.T) {
	t.Parallel()
	for _, language := range []string{"Go", "TypeScript"} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			s := apitest.Start(t)
			apitest.RunSection(t, "docs/sdks.md", "### "+language, s.URL, "CHECKOUT="+freshClone(t), "CLERK_A="+s.Token("clerk-a", "writer"),
				"npm_config_prefer_offline=true", "npm_config_audit=false")
			s.As("clerk-a").Get("/orders").Want(200).Has("items.0.modified_by", "clerk-a")
		})
	}
}

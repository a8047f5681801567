package http

import (
	"net/http"

	"github.com/swaggest/swgui"
	"github.com/swaggest/swgui/v5emb"

	"github.com/orderlock/orderlock/api"
)

// routeDocs serves the specification, and a viewer for it that needs no other host.
func (a *API) routeDocs() {
	a.router.Get("/openapi.yaml", a.handle(func(x *request) error {
		x.Header().Set("Content-Type", "application/yaml")
		x.Header()["Cache-Control"] = revalidate
		x.put(api.Spec)
		return nil
	}))

	viewer := v5emb.NewHandlerWithConfig(swgui.Config{
		Title: "Orderlock API", SwaggerJSON: "/openapi.yaml", BasePath: "/docs",
		SettingsUI: map[string]string{"validatorUrl": "null", "defaultModelsExpandDepth": "0"},
	})
	a.router.Get("/docs", a.static(viewer))
	a.router.Get("/docs/*", a.static(viewer))
}

func (a *API) static(files http.Handler) http.HandlerFunc {
	return a.handle(func(x *request) error {
		files.ServeHTTP(x, x.Request)
		return nil
	})
}

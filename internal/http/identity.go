package http

import (
	"net/http"
	"strings"

	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/problem"
)

// authenticate settles who is calling, and whether their role allows the method.
func (a *API) authenticate(x *request) (err error) {
	r := x.Request
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") || token == "" {
		return problem.New(problem.Unauthenticated, "Send an API key in the header Authorization: Bearer TOKEN.")
	}
	via := ""
	if a.Issuer != nil && !auth.IsKey(token) {
		via = auth.ViaOIDC
		x.key, err = a.Issuer.Authenticate(x.ctx(), token)
	} else {
		x.key, err = a.Auth.Authenticate(token)
	}
	if err != nil {
		return err
	}
	x.caller = auth.Caller{Actor: x.key.Name, Via: via, Admin: x.key.Role == auth.Admin}
	if !x.isRead() && x.route != bulkPath { // whose entries are each asked
		if err := x.mayWrite(); err != nil {
			return err
		}
	}

	names := r.Header["On-Behalf-Of"]
	switch {
	case len(names) == 0:
		return nil
	case !x.key.Delegate:
		return problem.New(problem.Forbidden, "%s cannot send On-Behalf-Of; only a key made with --delegate can.", x.key.Name)
	case a.Issuer != nil && x.key.Name == auth.ViaOIDC:
		return problem.New(problem.Forbidden, "A key named %s cannot send On-Behalf-Of, since its actors would pass for people who have signed in.", x.key.Name)
	case len(names) > 1:
		return badHeader("On-Behalf-Of", "must be sent once")
	}
	if fault := auth.NameFault(names[0]); fault != "" {
		return badHeader("On-Behalf-Of", fault)
	}
	x.caller.Actor, x.caller.Via = names[0], x.key.Name
	return nil
}

func (x *request) mayWrite() error {
	if x.key.Role == auth.Reader {
		return problem.New(problem.Forbidden, "%s is a reader, and can only GET.", x.key.Name)
	}
	return nil
}

func me(x *request) error {
	return x.sendJSON(http.StatusOK, struct {
		Actor string    `json:"actor"`
		Role  auth.Role `json:"role"`
		Via   string    `json:"via,omitzero"`
	}{x.caller.Actor, x.key.Role, x.caller.Via})
}

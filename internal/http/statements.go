package http

import (
	"net/http"
	"strconv"

	"github.com/orderlock/orderlock/internal/aggregate"
)

func (a *API) requestStatement(x *exchange, customer aggregate.Key) error {
	if err := x.envelope(maxBody, noMembers); err != nil {
		return err
	}
	conditions, err := x.conditions()
	if err != nil {
		return err
	}
	receipt, err := x.settled(a.Service.RequestStatement(x.ctx(), x.caller, customer.ID, conditions))
	if err != nil {
		return err
	}
	x.Header().Set("Location", "/statements/"+strconv.FormatInt(receipt.Statement.ID, 10))
	return x.sendJSON(http.StatusAccepted, receipt.Statement)
}

func (a *API) getStatement(x *exchange) error {
	id, err := parseID("statement", x.param("id"))
	if err != nil {
		return err
	}
	statement, err := a.Service.Statement(x.ctx(), id)
	if err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, statement)
}

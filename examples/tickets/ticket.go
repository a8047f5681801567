package main

import (
	"github.com/orderlock/orderlock/examples/tickets/ticketsql"
	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/store"
)

// Ticket is a request for help. Its comments share its version.
type Ticket struct {
	aggregate.Meta
	aggregate.NoRules
	Title, Status string
	Comments      []Comment
}

// Comment is one message on a ticket.
type Comment struct {
	aggregate.Row
	Body string
}

var kind = aggregate.Define[Ticket]("ticket",
	aggregate.Field("title", func(t *Ticket) *string { return &t.Title }, aggregate.NonBlankText(200), aggregate.Required, aggregate.InSummary),
	aggregate.Field("status", func(t *Ticket) *string { return &t.Status }, aggregate.Choice("open", "closed"), aggregate.InSummary),
	aggregate.Children("comments", func(t *Ticket) *[]Comment { return &t.Comments },
		aggregate.ListOptions[Comment]{RowName: "comment", Limit: 1000, Traits: aggregate.Routed | aggregate.Additive},
		aggregate.Field("body", func(c *Comment) *string { return &c.Body }, aggregate.NonBlankText(1000), aggregate.Required)),
)

// Kind implements aggregate.Aggregate.
func (*Ticket) Kind() *aggregate.Kind { return kind }

// Decisions keeps a merge from closing a ticket over a comment that its author has not seen.
func (*Ticket) Decisions(c aggregate.Change) []aggregate.Decision {
	if c.Member == "title" {
		return nil
	}
	return []aggregate.Decision{{Name: "status", Decides: c.Member == "status", Reason: "one side changed the status, and the other a comment"}}
}

var table = &store.Table{Kind: kind, Queries: func(conn postgres.Conn) store.Queries {
	q := ticketsql.New(conn)
	return store.Queries{
		UpdateOne: q.UpdateTicket, Insert: q.InsertTickets, Delete: q.DeleteTickets,
		Load: q.LoadTickets, List: q.ListTickets, Lock: q.LockTickets, MarkLeased: q.MarkTicketsLeased,
		Rows: map[string]store.RowQueries{"comments": {Insert: q.InsertComments, Update: q.UpdateComments, Delete: q.DeleteComments}},
	}
}}

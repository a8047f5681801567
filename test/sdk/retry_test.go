package sdk_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	orderlock "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

func TestPassingFailuresAreResentUnchangedAndAppliedOnce(t *testing.T) {
	d := newDesk(t)
	quantity := 2.0
	for name, faults := range map[string][]fault{
		"a dropped response":        {dropped},
		"a body cut short":          {cutShort},
		"half of a body":            {halved},
		"503":                       {refused(503, "unavailable")},
		"a gateway's 502":           {refused(502, "")},
		"a serialization failure":   {refused(412, "serialization_failure")},
		"busy after a lost attempt": {dropped, refused(423, "busy")},
	} {
		t.Run(name, func(t *testing.T) {
			*d.wire = wire{faults: faults}
			saved := must(d.a.Orders.Adjust(t.Context(), d.order.Value.ID, d.order.Value.Lines[0].ID, 1))
			quantity++
			equal(t, saved.Value.Lines[0].Quantity, quantity)
			equal(t, d.current(t).ETag(), saved.ETag())
			equal(t, d.wire.sent, slices.Repeat(d.wire.sent[:1], len(faults)+1))
		})
	}
}

func TestReadsAndRefusalsThatAreCutShortAreResent(t *testing.T) {
	d := newDesk(t)
	saved := must(d.order.Save(t.Context(), note("first")))
	for name, cut := range map[string]fault{"a body cut short": cutShort, "half of a body": halved} {
		t.Run(name, func(t *testing.T) {
			*d.wire = wire{faults: []fault{cut, passed, cut, passed, cut}}
			equal(t, must(d.a.Orders.Get(t.Context(), saved.Value.ID)).Value, saved.Value)
			equal(t, orderlock.Code(errorOf(d.a.Orders.Get(t.Context(), 999_999))), api.ProblemCodeNotFound)
			conflict := as[*orderlock.OrderConflict](t, errorOf(d.order.Save(t.Context(), note("late"))))
			equal(t, orderlock.Code(conflict), api.ProblemCodeVersionConflict)
			equal(t, len(d.wire.faults), 0)
		})
	}
}

func TestA304DoesNotPassForADelete(t *testing.T) {
	d := newDesk(t)
	d.wire.faults = []fault{func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusNotModified, Body: http.NoBody}, nil
	}}
	equal(t, d.order.Delete(t.Context()), nil)
	equal(t, orderlock.Code(errorOf(d.a.Orders.Get(t.Context(), d.order.Value.ID))), api.ProblemCodeDeleted)
}

func TestSaveWhoseAnswerIsLostDoesNotConflictWithItself(t *testing.T) {
	d := newDesk(t)
	d.wire.faults = []fault{dropped}
	equal(t, must(d.order.Save(t.Context(), note("once"))).Value.Version, 2)
	want := sent{d.wire.sent[0].key, d.order.ETag(), `{"note":"once"}`}
	equal(t, d.wire.sent, []sent{want, want})
}

func TestAKeyThatCannotBeSentIsRefused(t *testing.T) {
	d := newDesk(t)
	for _, key := range []string{"", " ", "event\n"} {
		_, err := d.order.Save(t.Context(), note("x"), orderlock.Key(key))
		if _, unknown := errors.AsType[*orderlock.UnknownOutcomeError](err); err == nil || unknown {
			t.Errorf("the key %q gives %v, want a plain error", key, err)
		}
	}
	equal(t, len(d.wire.sent), 0)
}

func TestCommitThatTheServerLostIsAppliedOnce(t *testing.T) {
	d := newDesk(t)
	database := d.Proxy()
	s := d.Serve(apitest.DatabaseURL(database.URL))
	client := must(orderlock.New(orderlock.Config{URL: s.URL, Token: d.Token("clerk-a", "writer"), MaxDelay: 1}))
	cut := database.CutAtCommit("lost-sku")
	must(client.Orders.AddLine(t.Context(), d.order.Value.ID, api.LineCreate{Sku: new("lost-sku"), Quantity: 1}))
	<-cut
	equal(t, len(d.current(t).Value.Lines), 2)
}

func TestOtherRefusalsAreNotResent(t *testing.T) {
	d := newDesk(t)
	for status, code := range map[int]api.ProblemCode{302: "", 423: "busy", 500: "internal"} {
		*d.wire = wire{faults: []fault{refused(status, code)}}
		equal(t, as[*orderlock.Error](t, errorOf(d.order.Save(t.Context(), note("x")))).Status, status)
		equal(t, len(d.wire.sent), 1)
	}
}

func TestUnknownOutcomeIsSettledByItsKey(t *testing.T) {
	d := newDesk(t)
	d.wire.faults = slices.Repeat([]fault{dropped}, 5)
	unknown := as[*orderlock.UnknownOutcomeError](t, errorOf(d.order.Save(t.Context(), note("once"))))
	equal(t, len(d.wire.sent), 5)
	equal(t, must(d.order.Save(t.Context(), note("once"), orderlock.Key(unknown.Key))).Value.Version, 2)
}

func TestCancellingLeavesTheOutcomeUnknown(t *testing.T) {
	d := newDesk(t)
	ctx, cancel := context.WithCancel(t.Context())
	d.wire.faults = []fault{func(request *http.Request) (*http.Response, error) {
		defer cancel()
		return dropped(request)
	}}
	unknown := as[*orderlock.UnknownOutcomeError](t, errorOf(d.order.Save(ctx, note("once"))))
	equal(t, errors.Is(unknown, context.Canceled), true)
}

func TestMinimalAnswerToACreateIsNotTakenForALostOne(t *testing.T) {
	d := newDesk(t)
	response, err := d.a.API.CreateOrder(t.Context(), &api.CreateOrderParams{Prefer: new("return=minimal")}, draft(1))
	equal(t, err, nil)
	defer response.Body.Close()
	equal(t, response.StatusCode, http.StatusCreated)
	equal(t, response.ContentLength, 0)
	equal(t, len(d.wire.sent), 1)
}

func TestTheCallersOwnBulkHasNoKeyAndIsNotRepeated(t *testing.T) {
	d := newDesk(t)
	bulk := api.Bulk{Requests: []api.BulkEntry{{Method: http.MethodGet, Path: "/orders/1"}}}
	equal(t, must(orderlock.Decode[api.BulkOutcome](d.a.API.SendBulk(t.Context(), nil, bulk))).Results[0].Status, http.StatusOK) //nolint:bodyclose // Decode closes it.

	*d.wire = wire{faults: []fault{dropped}}
	equal(t, wantUnknown(t, errorOf(orderlock.Decode[api.BulkOutcome](d.a.API.SendBulk(t.Context(), nil, bulk)))), "") //nolint:bodyclose // Decode closes it.
	equal(t, len(d.wire.sent), 1)
}

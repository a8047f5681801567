package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// hotOrder is an order that the whole crowd writes at once, with each client's count of its successes.
type hotOrder struct {
	server *orderlock
	id     int64
	path   string
	writes []int
	// tags holds the tag of each client's last answer, which is the base of its next merge.
	tags []string
}

// hotTrials returns the trials of each workload, each on an order of its own.
func (o *orderlock) hotTrials(l *lab, sdk sdkStore) (map[string][]*trial, error) {
	trials := map[string][]*trial{}
	for _, setup := range []struct {
		workload, contender string
		write               func(*hotOrder, *client) error
	}{
		{adjusting, viaSDK, sdk.adjust}, {adjusting, viaLight, (*hotOrder).adjust},
		{merging, viaSDK, sdk.merge}, {merging, viaLight, (*hotOrder).merge},
	} {
		var created api.Order
		if err := o.call(&client{ctx: l.ctx}, "/orders", orderBody(5, ""), &created); err != nil {
			return nil, err
		}
		hot := &hotOrder{o, created.ID, orderPath(int(created.ID) - 1), make([]int, crowd), slices.Repeat([]string{created.Etag}, crowd)}
		t := o.trial(setup.workload, setup.contender, light, func(c *client) error {
			hot.writes[c.index]++
			return setup.write(hot, c)
		})
		t.audit = func() error { return hot.audit(l, setup.workload) }
		trials[setup.workload] = append(trials[setup.workload], t)
	}
	return trials, nil
}

// adjust adds one to a quantity. It has a key and no tag.
func (h *hotOrder) adjust(c *client) error {
	_, err := h.server.send(c, http.MethodPost, h.path+editedLinePath+"/adjustments", `{"delta":1}`, "Idempotency-Key", key())
	return err
}

// merge sets the client's own metadata key, on a base that the others have since overtaken.
func (h *hotOrder) merge(c *client) (err error) {
	name, value := h.metadataOf(c.index)
	body := `{"base_etag":` + strconv.Quote(h.tags[c.index]) + `,"patch":{"metadata":{"` + name + `":"` + value + `"}}}`
	h.tags[c.index], err = h.server.send(c, http.MethodPost, h.path+"/merge", body)
	return err
}

func (h *hotOrder) metadataOf(client int) (name, value string) {
	return "k" + strconv.Itoa(client), strconv.Itoa(h.writes[client])
}

// audit checks that every acknowledged write is there, and made a version of its own.
func (h *hotOrder) audit(l *lab, workload string) error {
	c := &client{ctx: l.ctx}
	if _, err := h.server.send(c, http.MethodGet, h.path, ""); err != nil {
		return err
	}
	var order api.Order
	if err := json.Unmarshal(c.answer.Bytes(), &order); err != nil {
		return err
	}
	total := 0
	for client, writes := range h.writes {
		total += writes
		if name, value := h.metadataOf(client); workload == merging && order.Metadata[name] != value {
			return fmt.Errorf("an update was lost: %s holds %q after %d writes", name, order.Metadata[name], writes)
		}
	}
	if quantity := order.Lines[editedLine].Quantity; workload == adjusting && quantity != float64(firstQuantity+total) {
		return fmt.Errorf("an update was lost: the quantity is %v after %d were added to %d", quantity, total, firstQuantity)
	}
	if order.Version != int64(1+total) {
		return fmt.Errorf("the order is at version %d after %d writes", order.Version, total)
	}
	return nil
}
